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
	// ThrottlingWindow is the window over which recent throttling is measured. It is the same as in the widely used
	// CPUThrottlingHigh alert.
	ThrottlingWindow = 5 * time.Minute
	// throttlingSteps is the number of steps for querying past throttling, which is a finer resolution than a timeline
	// shows.
	throttlingSteps = 960
	// minPeriods is the lowest denominator for the throttled ratio. Without it, an idle container that runs in only a
	// few periods could appear to be heavily throttled.
	minPeriods = 50
)

// readPastThrottling reads the percentage of throttled periods over time for each container, in its worst pod. The
// ratio is computed within each series, so neither duplicate series nor scrape timestamps can distort it.
func (r *historyReader) readPastThrottling(ctx context.Context) (warnings []string, err error) {
	over := queryRange{Range: r.queryRange.Range, series: 1}.coarser(throttlingSteps)
	// The window covers a whole step, and at least three readings.
	window := max(over.Step, time.Duration(3*r.Spacing())*time.Second, time.Minute).Round(15 * time.Second)
	increaseOf := func(metric string) string {
		return fmt.Sprintf("increase(%s[%s])", r.pods.ofContainers(metric), model.Duration(window))
	}
	query := fmt.Sprintf("clamp_max(round(100 * max by (cluster, container) (%s / clamp_min(%s, %d))), 100)",
		increaseOf(throttledMetric), increaseOf(periodsMetric), minPeriods)
	gauges, warnings, err := r.readGauges(ctx, query, over, unscaled)
	for _, g := range gauges {
		r.Throttling = append(r.Throttling, snapshot.PastThrottling{
			Container: string(g.labels["container"]), Window: snapshot.Seconds(window.Seconds()), Percent: g.values,
		})
	}
	return warnings, err
}

// cgroupKey identifies the cgroup of a container, or of the whole pod if container is empty.
type cgroupKey struct {
	pod       snapshot.Key
	container string
}

// CountersResult is the result of AddCounters.
type CountersResult struct {
	// Any is true if at least one pod got counters.
	Any bool
	// Why is the reason to give for a pod that did not get counters.
	Why string
	// Gap is set if counters were added, but the store warned that they may be incomplete.
	Gap *snapshot.Gap
}

// AddCounters sets the cgroup counters of the running pods to their increase over ThrottlingWindow. It sends one query,
// however many pods there are.
func (s *Store) AddCounters(ctx context.Context, now time.Time, pods []*snapshot.Pod) (added CountersResult) {
	cgroups := map[cgroupKey]**snapshot.Cgroup{}
	podLevel := false
	namespaces, names := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		if pod.Phase != snapshot.Running {
			continue
		}
		namespaces[regexp.QuoteMeta(pod.Namespace)] = true
		names[regexp.QuoteMeta(pod.Name)] = true
		for _, c := range pod.LongRunning() {
			cgroups[cgroupKey{pod.Key, c.Name}] = &c.Cgroup
		}
		if pod.PodLevel != nil || pod.RuntimeClass != "" {
			cgroups[cgroupKey{pod: pod.Key}] = &pod.Cgroup
			podLevel = true
		}
	}
	added.Why = fmt.Sprintf("Prometheus at %s has no %s for it", s.Label, periodsMetric)
	if len(cgroups) == 0 {
		return added
	}
	podSelector := slices.Concat(s.matchers(), matcherIfFew("namespace", namespaces), matcherIfFew("pod", names))
	wanted := func(key cgroupKey) bool { return cgroups[key] != nil }
	increases, warnings, err := s.readIncreases(ctx, now, podSelector, podLevel, wanted)
	if err != nil {
		return CountersResult{Why: s.readFailure(err)}
	}
	for key, increase := range increases {
		if cgroup := cgroupFromIncrease(increase, now); cgroup != nil {
			*cgroups[key] = cgroup
			added.Any = true
		}
	}
	if len(warnings) > 0 && added.Any {
		added.Gap = new(gap("part of the recent throttling",
			"from Prometheus at "+s.Label+", "+partialAnswer(warnings),
			"It may read too low, or be missing for some pods."))
	} else if len(warnings) > 0 {
		added.Why = "from Prometheus at " + s.Label + ", " + partialAnswer(warnings)
	}
	return added
}

// matcherIfFew returns a matcher for the values of a label, or nothing if there are so many values that the URL would
// get too long.
func matcherIfFew(label string, values map[string]bool) []string {
	const maxValues = 20
	if len(values) > maxValues {
		return nil
	}
	return []string{matches(label, slices.Sorted(maps.Keys(values)))}
}

// readIncreases returns the recent increase of the counters of each wanted cgroup. It includes the cgroups of whole
// pods only if podLevel is true, because most pods have no pod-level limit.
func (s *Store) readIncreases(
	ctx context.Context, now time.Time, podSelector selector, podLevel bool, wanted func(cgroupKey) bool,
) (map[cgroupKey]*snapshot.Counters, []string, error) {
	var parts []part
	for _, metric := range []string{periodsMetric, throttledMetric, throttledSecondsMetric, pressureMetric} {
		series := podSelector.ofContainers(metric)
		if podLevel && metric != pressureMetric {
			series = podSelector.and(`container!="POD"`).of(metric)
		}
		increase := fmt.Sprintf("increase(%s[%s])", series, model.Duration(ThrottlingWindow))
		ofEachRun := "max by (cluster, namespace, pod, container, id) (" + increase + ")"
		parts = append(parts, part{metric, "sum by (cluster, namespace, pod, container) (" + ofEachRun + ")"})
	}
	vector, warnings, err := s.query(ctx, joinParts(parts...), now)
	if err != nil {
		return nil, nil, err
	}
	increases := map[cgroupKey]*snapshot.Counters{}
	var cluster clusterGuard
	for _, sample := range vector {
		m, value := sample.Metric, float64(sample.Value)
		pod := snapshot.Key{Namespace: string(m["namespace"]), Name: string(m["pod"])}
		key := cgroupKey{pod, string(m["container"])}
		if !wanted(key) || !isValidValue(value) {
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

// cgroupFromIncrease represents an increase as a cgroup with two readings, of which the first is zero. It returns nil
// if the increase has data on neither throttling nor pressure.
func cgroupFromIncrease(increase *snapshot.Counters, now time.Time) *snapshot.Cgroup {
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
