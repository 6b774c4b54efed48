package prometheus

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// detailSteps is enough for what seldom changes within a pod's life.
const detailSteps = 240

// latest sees even a pod that lived between two steps.
func latest(series, labels string, over span) string {
	return fmt.Sprintf("max by (cluster, %s) (max_over_time(%s[%s]))", labels, series, model.Duration(over.Step))
}

func times(factor float64) func(model.Metric) float64 {
	return func(model.Metric) float64 { return factor }
}

// readResources gives the runs their requests and limits, from kube-state-metrics.
func (p *past) readResources(ctx context.Context) (warnings []string, err error) {
	over := p.span.coarser(detailSteps)
	resource := func(kind string) part {
		of := func(metric string) string {
			return latest(p.pods.and(equals("resource", "cpu")).of(metric+kind), "pod, container", over)
		}
		// Native sidecars are among the init containers.
		return part{kind, of("kube_pod_container_resource_") + " or " + of("kube_pod_init_container_resource_")}
	}
	gauges, warnings, err := p.readGauges(ctx, joined(resource("requests"), resource("limits")), over, times(1000))
	requests, limits := map[containerKey]snapshot.GaugeSeries{}, map[containerKey]snapshot.GaugeSeries{}
	for _, g := range gauges {
		if partOf(g.labels) == "requests" {
			requests[containerOf(g.labels)] = g.levels
		} else {
			limits[containerOf(g.labels)] = g.levels
		}
	}
	for i := range p.Runs {
		run := &p.Runs[i]
		key := containerKey{run.Pod, run.Container}
		run.Request, run.Limit = during(run, requests[key], over), during(run, limits[key], over)
	}
	return warnings, err
}

// during leaves out the levels of another pod that had the same name, as a StatefulSet's do.
func during(run *snapshot.Run, levels snapshot.GaugeSeries, over span) snapshot.GaugeSeries {
	first, last := run.Readings[0].At(), run.Readings[len(run.Readings)-1].At()
	return slices.DeleteFunc(slices.Clone(levels), func(l snapshot.GaugeValue) bool {
		return l.To() < first-over.Step.Seconds() || l.From() > last+over.Step.Seconds()
	})
}

// readHPA reads the counts, the bounds and the metrics of the subject's HPA, from kube-state-metrics.
func (p *past) readHPA(ctx context.Context) (warnings []string, err error) {
	if p.hpa == nil {
		return nil, nil
	}
	named := p.namespace.and(equals("horizontalpodautoscaler", p.hpa.Name))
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
	parts = append(parts, series(metricTarget, ofMetric), series(metricReading, ofMetric))
	gauges, warnings, err := p.readGauges(ctx, joined(parts...), span{p.span.Range, len(parts)}, inThousandths)
	for _, g := range gauges {
		if count := counts[partOf(g.labels)]; count != nil {
			*count = g.levels
		} else {
			h.Metrics = withMetric(h.Metrics, g, p.hpa)
		}
	}
	if len(gauges) > 0 {
		p.HPA = &h
	}
	return warnings, err
}

const (
	metricTarget = "spec_target_metric"
	// metricReading is what the controller saw, despite its name.
	metricReading = "status_target_metric"
)

// inThousandths scales all but counts and percentages.
func inThousandths(labels model.Metric) float64 {
	if kind := labels["metric_target_type"]; kind == "" || kind == "utilization" {
		return 1
	}
	return 1000
}

func withMetric(metrics []snapshot.PastMetric, g gauge, hpa *snapshot.HPA) []snapshot.PastMetric {
	m := snapshot.PastMetric{
		Name: string(g.labels["metric_name"]), Utilization: g.labels["metric_target_type"] == "utilization",
	}
	// A scraper may put its own "container" on every series: that of kube-state-metrics.
	names := func(spec snapshot.Metric) bool { return spec.Container == string(g.labels["container"]) }
	if slices.ContainsFunc(hpa.Metrics, names) {
		m.Container = string(g.labels["container"])
	}
	i := slices.IndexFunc(metrics, func(known snapshot.PastMetric) bool {
		return known.Name == m.Name && known.Container == m.Container && known.Utilization == m.Utilization
	})
	if i < 0 {
		i, metrics = len(metrics), append(metrics, m)
	}
	if partOf(g.labels) == metricTarget {
		metrics[i].Target = g.levels
	} else {
		metrics[i].Reading = g.levels
	}
	return metrics
}
