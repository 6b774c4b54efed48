package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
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

// cgroupKey names a container or, with no container, the cgroup of a whole pod.
type cgroupKey struct {
	pod       snapshot.Key
	container string
}

// Added is how a query for the recent counters went.
type Added struct {
	// Any says that some pod has got counters, and Why is the reason that one may still have none.
	Any bool
	Why string
	// Gap is set if the store has warned that even those may be incomplete.
	Gap *snapshot.Gap
}

// AddCounters gives the running pods the recent increase of their counters, with one query for any number of pods.
func (s *Store) AddCounters(ctx context.Context, now time.Time, pods []*snapshot.Pod) (added Added) {
	cgroups, podLevel := map[cgroupKey]**snapshot.Cgroup{}, false
	namespaces, names := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		if pod.Phase != snapshot.Running {
			continue
		}
		namespaces[regexp.QuoteMeta(pod.Namespace)], names[regexp.QuoteMeta(pod.Name)] = true, true
		for _, c := range pod.LongRunning() {
			cgroups[cgroupKey{pod.Key, c.Name}] = &c.Cgroup
		}
		if pod.PodLevel != nil || pod.RuntimeClass != "" {
			cgroups[cgroupKey{pod: pod.Key}], podLevel = &pod.Cgroup, true
		}
	}
	added.Why = fmt.Sprintf("Prometheus at %s has no %s for it", s.Label, periodsMetric)
	if len(cgroups) == 0 {
		return added
	}
	these := slices.Concat(s.matchers(), few("namespace", namespaces), few("pod", names))
	wanted := func(key cgroupKey) bool { return cgroups[key] != nil }
	increases, warnings, err := s.readIncreases(ctx, now, these, podLevel, wanted)
	if err != nil {
		return Added{Why: s.unreadable(err)}
	}
	for key, increase := range increases {
		if cgroup := fromIncrease(increase, now); cgroup != nil {
			*cgroups[key], added.Any = cgroup, true
		}
	}
	if len(warnings) > 0 && added.Any {
		added.Gap = new(gap("part of the recent throttling", "from Prometheus at "+s.Label+", "+partial(warnings),
			"It may read low, or be absent for some pods."))
	} else if len(warnings) > 0 {
		added.Why = "from Prometheus at " + s.Label + ", " + partial(warnings)
	}
	return added
}

// few narrows a query by a label, unless that would make its URL too long.
func few(label string, values map[string]bool) []string {
	if len(values) > 20 {
		return nil
	}
	return []string{matches(label, slices.Sorted(maps.Keys(values)))}
}

// readIncreases asks for the series of whole pods only with podLevel, since most pods have no limit of their own.
func (s *Store) readIncreases(
	ctx context.Context, now time.Time, these selector, podLevel bool, wanted func(cgroupKey) bool,
) (map[cgroupKey]*snapshot.Counters, []string, error) {
	var parts []part
	for _, metric := range []string{periodsMetric, throttledMetric, throttledSecondsMetric, pressureMetric} {
		series := these.ofContainers(metric)
		if podLevel && metric != pressureMetric {
			series = these.and(`container!="POD"`).of(metric)
		}
		increase := fmt.Sprintf("increase(%s[%s])", series, model.Duration(ThrottlingWindow))
		ofEachRun := "max by (cluster, namespace, pod, container, id) (" + increase + ")"
		parts = append(parts, part{metric, "sum by (cluster, namespace, pod, container) (" + ofEachRun + ")"})
	}
	vector, warnings, err := s.query(ctx, joined(parts...), now)
	if err != nil {
		return nil, nil, err
	}
	increases := map[cgroupKey]*snapshot.Counters{}
	var cluster oneCluster
	for _, sample := range vector {
		m, value := sample.Metric, float64(sample.Value)
		pod := snapshot.Key{Namespace: string(m["namespace"]), Name: string(m["pod"])}
		key := cgroupKey{pod, string(m["container"])}
		if !wanted(key) || !isFigure(value) {
			continue
		}
		if err := cluster.check(m); err != nil {
			return nil, nil, err
		}
		increase := cmp.Or(increases[key], &snapshot.Counters{Time: now})
		increases[key] = increase
		switch partOf(m) {
		case periodsMetric:
			increase.Periods = &value
		case throttledMetric:
			increase.ThrottledPeriods = &value
		case throttledSecondsMetric:
			increase.ThrottledSeconds = &value
		case pressureMetric:
			increase.WaitingSeconds = &value
		}
	}
	return increases, warnings, nil
}

// fromIncrease gives two readings, of which the first is zero. It is nil if they would tell nothing.
func fromIncrease(increase *snapshot.Counters, now time.Time) *snapshot.Cgroup {
	before := snapshot.Counters{
		Time: now.Add(-ThrottlingWindow), Periods: new(0.0), ThrottledPeriods: new(0.0),
		ThrottledSeconds: new(0.0), WaitingSeconds: new(0.0),
	}
	cgroup := &snapshot.Cgroup{Increase: true, Counters: []snapshot.Counters{before, *increase}}
	if cpu.Increase(cgroup).ThrottledPercent() == nil && !cpu.HasPressure(cgroup) {
		return nil
	}
	return cgroup
}
