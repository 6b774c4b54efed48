package history

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// ThrottlingWindow is that of the usual CPUThrottlingHigh alert.
	ThrottlingWindow = 5 * time.Minute
	// throttlingSteps is finer than the slices of a timeline.
	throttlingSteps = 960
	// fewestPeriods keeps an idle container, which runs in a handful, from reading as badly throttled.
	fewestPeriods = 50
)

// readPastThrottling takes the ratio within each series, so neither a copy nor a scraper's clock can distort it.
func (p *past) readPastThrottling(ctx context.Context) (warnings []string, err error) {
	over := span{p.span.Range, 1}.coarser(throttlingSteps)
	window := max(over.Step, time.Duration(3*p.Spacing())*time.Second, time.Minute).Round(15 * time.Second)
	growth := func(metric string) string {
		return fmt.Sprintf("increase(%s[%s])", p.pods.ofContainers(metric), model.Duration(window))
	}
	query := fmt.Sprintf("clamp_max(round(100 * max by (cluster, container) (%s / clamp_min(%s, %d))), 100)",
		growth(throttledMetric), growth(periodsMetric), fewestPeriods)
	gauges, warnings, err := p.readGauges(ctx, query, over, times(1))
	for _, g := range gauges {
		p.Throttling = append(p.Throttling, snapshot.PastThrottling{
			Container: string(g.labels["container"]), Window: snapshot.Seconds(window.Seconds()), Percent: g.levels,
		})
	}
	return warnings, err
}

// AddThrottling gives each container that has no counters its recent throttling, with one query for any number of pods.
func (s *Server) AddThrottling(ctx context.Context, facts *snapshot.Snapshot, pods []*snapshot.Pod) {
	containers := map[[3]string]*snapshot.Container{}
	namespaces, names := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		for _, c := range pod.LongRunning() {
			if c.Cgroup == nil && pod.Phase == snapshot.Running {
				containers[[3]string{pod.Namespace, pod.Name, c.Name}] = c
				namespaces[regexp.QuoteMeta(pod.Namespace)], names[regexp.QuoteMeta(pod.Name)] = true, true
			}
		}
	}
	if len(containers) == 0 {
		return
	}
	these := slices.Concat(s.Matchers, few("namespace", namespaces), few("pod", names))
	why := fmt.Sprintf("Prometheus at %s has no %s for it", s.Label, periodsMetric)
	if given, err := s.readThrottling(ctx, facts.CapturedAt, containers, these); err != nil {
		why = s.unreadable(err)
	} else if given {
		facts.Prometheus = s.Label
	}
	// A gap is shown only where throttling is still unknown.
	if denied := facts.KubeletsDenied(); denied != nil {
		denied.Why += ", and " + why
		return
	}
	facts.Gaps = append(facts.Gaps, snapshot.Gap{
		Topic: snapshot.TopicThrottling,
		What:  "throttling",
		Why:   why,
		Next:  "Check --prometheus, or pass --kubelet=always.",
	})
}

// few narrows a query by a label, unless that would make its URL too long.
func few(label string, values map[string]bool) []string {
	if len(values) > 20 {
		return nil
	}
	return []string{matches(label, slices.Sorted(maps.Keys(values)))}
}

func (s *Server) readThrottling(
	ctx context.Context, now time.Time, containers map[[3]string]*snapshot.Container, these selector,
) (given bool, err error) {
	growth := func(metric string) part {
		increase := fmt.Sprintf("increase(%s[%s])", these.ofContainers(metric), model.Duration(ThrottlingWindow))
		ofEachRun := "max by (cluster, namespace, pod, container, id) (" + increase + ")"
		return part{metric, "sum by (cluster, namespace, pod, container) (" + ofEachRun + ")"}
	}
	query := joined(growth(periodsMetric), growth(throttledMetric))
	answer, _, err := promv1.NewAPI(&exchange{Server: s}).Query(ctx, query, now)
	if err != nil {
		return false, err
	}
	vector, _ := answer.(model.Vector)
	grown := map[*snapshot.Container]snapshot.Counters{}
	var cluster oneCluster
	for _, sample := range vector {
		m, value := sample.Metric, float64(sample.Value)
		c := containers[[3]string{string(m["namespace"]), string(m["pod"]), string(m["container"])}]
		if c == nil || !isFigure(value) {
			continue
		}
		if err := cluster.check(m); err != nil {
			return false, err
		}
		counters := grown[c]
		if counters.Time = now; partOf(m) == periodsMetric {
			counters.Periods = &value
		} else {
			counters.ThrottledPeriods = &value
		}
		grown[c] = counters
	}
	for c, counters := range grown {
		if counters.Periods != nil && counters.ThrottledPeriods != nil {
			before := snapshot.Counters{Time: now.Add(-ThrottlingWindow), Periods: new(0.0), ThrottledPeriods: new(0.0)}
			c.Cgroup, given = &snapshot.Cgroup{Counters: []snapshot.Counters{before, counters}}, true
		}
	}
	return given, nil
}
