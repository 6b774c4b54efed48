package prometheus

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// This file has the aggregate queries, which sum up many workloads at once. A workload that they cannot sum up is left
// out of the result, and no gap is reported, because the caller can still read its history.

const (
	// meanIntervals is about the number of intervals over which Means averages.
	meanIntervals = 84
	// These limit the containers in one query. The store evaluates each step of the history for Peaks, and only a
	// few for Means.
	containersPerMeans, containersPerPeaks = 1000, 50
	// maxNameBytes limits the names in one selector, which a query repeats up to six times.
	maxNameBytes = maxQueryBytes / 10
)

// Means is a workload's usage over a few long intervals of the same length.
type Means struct {
	// Pods is the number of pods at the start of each interval, and at the end of the last.
	Pods []int
	// Usage has the mean millicores of a pod in each interval, by container. It errs on the low side, because a
	// container that started or ended in an interval adds nothing to it.
	Usage map[string][]float64
}

// Peaks holds the highest figures of a workload's history.
type Peaks struct {
	// Usage has the highest millicores of any pod in any step, and Throttled the highest percentage of throttled
	// periods. Both are by container.
	Usage, Throttled map[string]float64
	// Pods are the names of all pods that ran.
	Pods sets.Set[string]
}

// summarized is a workload in an aggregate query.
type summarized struct {
	*historyReader
	// podNames matches the names that the workload gives its pods. It may match those of another workload too.
	podNames *regexp.Regexp
}

// group is the workloads of one aggregate query. Their histories would all be read with the same step.
type group struct {
	workloads             []summarized
	namespaces, names     sets.Set[string]
	containers, nameBytes int
}

// groupsOf splits the workloads into groups that each fit one query.
func (s *Store) groupsOf(
	facts *snapshot.Index, workloads []snapshot.Object, from, to time.Time, maxContainers int,
) (groups []*group) {
	var g *group
	for _, workload := range workloads {
		subject := snapshot.Subject{Object: workload}
		r := s.newHistoryReader(subject, facts, rangeFor(facts, from, to, subject))
		if r.namesAreAmbiguous() || r.queryRange.series > maxContainers {
			continue
		}
		fits := g != nil && g.containers+r.queryRange.series <= maxContainers && g.nameBytes < maxNameBytes &&
			g.over().Step == r.queryRange.Step
		if !fits {
			g = &group{namespaces: sets.New[string](), names: sets.New[string]()}
			groups = append(groups, g)
		}
		g.add(r)
	}
	return groups
}

func (g *group) add(r *historyReader) {
	g.workloads = append(g.workloads, summarized{r, anyOf(namePatterns(r.Subject, r.present))})
	g.containers += r.queryRange.series
	g.nameBytes += len(r.Name + "|")
	if namespace := regexp.QuoteMeta(r.Namespace); !g.namespaces.Has(namespace) {
		g.namespaces.Insert(namespace)
		g.nameBytes += len(namespace + "|")
	}
	g.names.Insert(regexp.QuoteMeta(r.Name[:min(len(r.Name), longestPrefix)]) + ".*")
}

func (g *group) over() queryRange { return g.workloads[0].queryRange }

func (g *group) selector() selector {
	return g.workloads[0].matchers().and(
		matches("namespace", sets.List(g.namespaces)), matches("pod", sets.List(g.names)))
}

func (w summarized) includes(series model.Metric) bool {
	return string(series["namespace"]) == w.Namespace && w.podNames.MatchString(string(series["pod"]))
}

const maxPerContainer = "max by (cluster, namespace, pod, container) "

// Means returns the mean usage of the workloads between two times. The store has to look up only a few samples of each
// counter for that.
func (s *Store) Means(
	ctx context.Context, facts *snapshot.Index, workloads []snapshot.Object, from, to time.Time,
) map[snapshot.Object]Means {
	all := map[snapshot.Object]Means{}
	for _, g := range s.groupsOf(facts, workloads, from, to, containersPerMeans) {
		over := g.meansRange()
		query := maxPerContainer + "(sum without (cpu) (" + g.selector().ofContainers(usageMetric) + "))"
		counters, warnings, err := s.readGauges(ctx, query, over, unscaled)
		if err != nil || len(warnings) > 0 {
			continue
		}
		for _, w := range g.workloads {
			own := slices.DeleteFunc(slices.Clone(counters), func(c gauge) bool { return !w.includes(c.labels) })
			all[w.Object] = meansOf(own, over)
		}
	}
	return all
}

// meansRange returns the range of the query for means. Its steps are whole multiples of their length, since many
// stores would move them there. It leaves out the last minutes, which a store may not have yet.
func (g *group) meansRange() queryRange {
	const delay = 2 * time.Minute
	whole := g.over()
	over := whole.coarser(meanIntervals)
	over.End = roundedDown(whole.End.Add(-delay), over.Step)
	over.Start = roundedDown(whole.Start.Add(over.Step), over.Step)
	over.series = g.containers
	return over
}

func meansOf(counters []gauge, over queryRange) Means {
	seconds := over.Step.Seconds()
	// A gauge has the value of a step for the time that leads up to that step.
	valueAt := func(c gauge, step int) (float64, bool) {
		return c.values.At(float64(over.Start.Unix()) + (float64(step)-0.5)*seconds)
	}
	m := Means{Usage: map[string][]float64{}}
	for step := range over.steps() {
		pods := sets.New[string]()
		for _, c := range counters {
			if _, known := valueAt(c, step); known {
				pods.Insert(containerOf(c.labels).pod)
			}
		}
		m.Pods = append(m.Pods, len(pods))
	}
	for _, c := range counters {
		container := containerOf(c.labels).container
		if m.Usage[container] == nil {
			m.Usage[container] = make([]float64, over.steps()-1)
		}
		for i := range m.Usage[container] {
			before, began := valueAt(c, i)
			after, ended := valueAt(c, i+1)
			if began && ended && after > before {
				m.Usage[container][i] += cpu.Core * (after - before) / seconds / float64(m.Pods[i])
			}
		}
	}
	return m
}

// These are the parts of the query for peaks.
const (
	peakUsagePart     = "usage"
	peakThrottledPart = "throttled"
)

// Peaks returns the highest usage and throttling of the workloads between two times. The store computes the usage from
// the same readings that History would get, so no spike is averaged away. It is an instant query, because Thanos may
// answer a range query with long steps from downsampled data.
func (s *Store) Peaks(
	ctx context.Context, facts *snapshot.Index, workloads []snapshot.Object, from, to time.Time,
) map[snapshot.Object]Peaks {
	all := map[snapshot.Object]Peaks{}
	for _, g := range s.groupsOf(facts, workloads, from, to, containersPerPeaks) {
		vector, warnings, err := s.query(ctx, g.peaksQuery(), g.over().End)
		if err == nil && len(warnings) == 0 {
			maps.Copy(all, g.peaksIn(vector))
		}
	}
	return all
}

func (g *group) peaksQuery() string {
	// fewestPeriods keeps a single throttled period of an idle container from reading as heavy throttling.
	const fewestPeriods = 5
	over, pods := g.over(), g.selector()
	highest := func(expression string, step time.Duration) string {
		return fmt.Sprintf("%s(max_over_time((%s)[%s:%s]))",
			maxPerContainer, expression, model.Duration(over.End.Sub(over.Start)), model.Duration(step))
	}
	now := pods.ofContainers(usageMetric)
	before := fmt.Sprintf("%s offset %s", now, model.Duration(over.Step))
	cores := fmt.Sprintf("sum without (cpu) ((%[1]s - %[2]s) / (timestamp(%[1]s) - timestamp(%[2]s) > 0))", now, before)
	increaseOf := func(metric string) string {
		return fmt.Sprintf("increase(%s[%s])", pods.ofContainers(metric), model.Duration(ThrottlingWindow))
	}
	ratio := fmt.Sprintf("%s / clamp_min(%s, %d)",
		increaseOf(throttledMetric), increaseOf(periodsMetric), fewestPeriods)
	return joinParts(
		part{peakUsagePart, highest(cores, over.Step)}, part{peakThrottledPart, highest(ratio, ThrottlingWindow)})
}

func (g *group) peaksIn(vector model.Vector) map[snapshot.Object]Peaks {
	all := map[snapshot.Object]Peaks{}
	for _, w := range g.workloads {
		p := Peaks{Usage: map[string]float64{}, Throttled: map[string]float64{}, Pods: sets.New[string]()}
		for _, sample := range vector {
			if !w.includes(sample.Metric) {
				continue
			}
			key := containerOf(sample.Metric)
			p.Pods.Insert(key.pod)
			if partOf(sample.Metric) == peakUsagePart {
				p.Usage[key.container] = max(p.Usage[key.container], cpu.Core*float64(sample.Value))
			} else {
				p.Throttled[key.container] = max(p.Throttled[key.container], 100*float64(sample.Value))
			}
		}
		all[w.Object] = p
	}
	return all
}
