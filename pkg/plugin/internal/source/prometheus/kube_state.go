package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// detailSteps is the number of steps for querying values that seldom change during a pod's life.
const detailSteps = 240

// maxOverStep returns a query for the maximum of a series during each step, grouped by the labels. Unlike a plain
// selector, it also finds a pod that existed only between two steps.
func maxOverStep(series, labels string, over queryRange) string {
	return fmt.Sprintf("max by (cluster, %s) (max_over_time(%s[%s]))", labels, series, model.Duration(over.Step))
}

// unscaled is a scale function for readGauges that leaves all values as they are.
func unscaled(model.Metric) float64 { return 1 }

// These are the parts of the query for requests and limits.
const (
	requestsPart = "requests"
	limitsPart   = "limits"
)

// readPodDetails sets the start times, the request and the limit of each run. It takes one query for them all, unless
// the pods' selector is too long for that.
func (r *historyReader) readPodDetails(ctx context.Context) (warnings []string, err error) {
	over := r.queryRange.coarser(detailSteps)
	scale := func(labels model.Metric) float64 {
		if part := partOf(labels); part == requestsPart || part == limitsPart {
			return cpu.Core
		}
		return 1
	}
	starts, resources := r.startParts(over), r.resourceParts(over)
	queries := []string{joinParts(slices.Concat(starts, resources)...)}
	if len(url.QueryEscape(queries[0])) > maxQueryBytes {
		queries = []string{joinParts(starts...), joinParts(resources...)}
	}
	var all []gauge
	for _, query := range queries {
		gauges, given, failure := r.readGauges(ctx, query, over, scale)
		all = append(all, gauges...)
		warnings = append(warnings, given...)
		err = cmp.Or(err, failure)
	}
	r.setStarts(all)
	r.setResources(all, over)
	return warnings, err
}

// resourceParts returns the query for the CPU requests and limits that kube-state-metrics recorded.
func (r *historyReader) resourceParts(over queryRange) []part {
	resource := func(kind string) part {
		of := func(metric string) string {
			return maxOverStep(r.pods.and(equals("resource", "cpu")).of(metric+kind), "pod, container", over)
		}
		// Native sidecars are among the init containers.
		return part{kind, of("kube_pod_container_resource_") + " or " + of("kube_pod_init_container_resource_")}
	}
	return []part{resource(requestsPart), resource(limitsPart)}
}

// setResources sets the request and the limit of each run from the result of resourceParts.
func (r *historyReader) setResources(gauges []gauge, over queryRange) {
	requests, limits := map[containerKey]snapshot.GaugeSeries{}, map[containerKey]snapshot.GaugeSeries{}
	for _, g := range gauges {
		switch partOf(g.labels) {
		case requestsPart:
			requests[containerOf(g.labels)] = g.values
		case limitsPart:
			limits[containerOf(g.labels)] = g.values
		}
	}
	for i := range r.Runs {
		run := &r.Runs[i]
		key := containerKey{run.Pod, run.Container}
		run.Request, run.Limit = overlapping(run, requests[key], over), overlapping(run, limits[key], over)
	}
}

// overlapping returns the values that overlap a run in time. The others belong to another pod with the same name, as
// happens in a StatefulSet.
func overlapping(run *snapshot.Run, values snapshot.GaugeSeries, over queryRange) snapshot.GaugeSeries {
	first, last := run.Readings[0].At(), run.Readings[len(run.Readings)-1].At()
	return slices.DeleteFunc(slices.Clone(values), func(v snapshot.GaugeValue) bool {
		return v.To() < first-over.Step.Seconds() || v.From() > last+over.Step.Seconds()
	})
}

// These are the suffixes of the kube_horizontalpodautoscaler_ series for an HPA's metrics.
const (
	metricTarget = "spec_target_metric"
	// metricStatus holds the metric's current value, despite the word "target" in its name.
	metricStatus = "status_target_metric"
)

// readHPA reads the replica counts, the minimum and maximum, and the metrics of the subject's HPA from
// kube-state-metrics.
func (r *historyReader) readHPA(ctx context.Context) (warnings []string, err error) {
	if r.hpa == nil {
		return nil, nil
	}
	named := r.namespace.and(equals("horizontalpodautoscaler", r.hpa.Name))
	series := func(name, labels string) part {
		return part{name, fmt.Sprintf("max by (%s) (%s)", labels, named.of("kube_horizontalpodautoscaler_"+name))}
	}
	const ofMetric = "cluster, metric_name, metric_target_type, container"
	var h snapshot.PastHPA
	counts := map[string]*snapshot.GaugeSeries{
		"status_current_replicas": &h.Current, "status_desired_replicas": &h.Desired,
		"spec_min_replicas": &h.Min, "spec_max_replicas": &h.Max,
	}
	var parts []part
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, series(name, "cluster"))
	}
	parts = append(parts, series(metricTarget, ofMetric), series(metricStatus, ofMetric))
	over := queryRange{Range: r.queryRange.Range, series: len(parts)}
	gauges, warnings, err := r.readGauges(ctx, joinParts(parts...), over, inThousandths)
	for _, g := range gauges {
		if count := counts[partOf(g.labels)]; count != nil {
			*count = g.values
		} else {
			h.Metrics = addMetricSeries(h.Metrics, g, r.hpa)
		}
	}
	if len(gauges) > 0 {
		r.HPA = &h
	}
	return warnings, err
}

// inThousandths is a scale function that converts an HPA's metric values to thousandths, and leaves replica counts and
// utilization percentages unchanged.
func inThousandths(labels model.Metric) float64 {
	if kind := labels["metric_target_type"]; kind == "" || kind == "utilization" {
		return 1
	}
	return 1000
}

// addMetricSeries stores a series of targets or of current values in the matching metric, which it appends if
// necessary.
func addMetricSeries(metrics []snapshot.PastMetric, g gauge, hpa *snapshot.HPA) []snapshot.PastMetric {
	m := snapshot.PastMetric{
		Name: string(g.labels["metric_name"]), Utilization: g.labels["metric_target_type"] == "utilization",
	}
	// The "container" label is used only if the HPA names that container, because a scraper may set the label on every
	// series to the container of kube-state-metrics itself.
	hasContainer := func(spec snapshot.Metric) bool { return spec.Container == string(g.labels["container"]) }
	if slices.ContainsFunc(hpa.Metrics, hasContainer) {
		m.Container = string(g.labels["container"])
	}
	i := slices.IndexFunc(metrics, func(known snapshot.PastMetric) bool {
		return known.Name == m.Name && known.Container == m.Container && known.Utilization == m.Utilization
	})
	if i < 0 {
		i = len(metrics)
		metrics = append(metrics, m)
	}
	if partOf(g.labels) == metricTarget {
		metrics[i].Target = g.values
	} else {
		metrics[i].Reading = g.values
	}
	return metrics
}
