package paste

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// joinedHPA is an HPA as all of its blocks describe it.
type joinedHPA struct {
	found.HPA
	blocks   []*found.HPA
	workload *snapshot.Workload
	// events are places among the snapshot's.
	events []int
	// failureFromEvent says that an event stands in for the ScalingActive condition.
	failureFromEvent bool
}

func (j *joiner) addHPA(key snapshot.Key) *joinedHPA {
	h := j.hpas.Get(key)
	if key.Name == "" {
		j.nameless = cmp.Or(j.nameless, h)
	}
	return h
}

// gatherHPAs sorts the blocks by their HPA, and makes one of those that each has.
func (j *joiner) gatherHPAs() {
	var blocks []*found.HPA
	for _, whole := range j.facts.HPAs {
		blocks = append(blocks, &found.HPA{HPA: *whole, Standing: found.Written, HasMin: true, AllMetrics: true})
	}
	blocks = append(blocks, j.HPAs...)
	for _, b := range blocks {
		if b.Name != "" {
			h := j.addHPA(b.Key)
			h.blocks = append(h.blocks, b)
		}
	}
	named := j.hpas.All
	if len(named) == 1 {
		j.nameless = named[0]
	}
	var quoted []*found.HPA
	for _, b := range blocks {
		if b.Standing == found.Quoted {
			quoted = append(quoted, b)
		} else if b.Name == "" {
			h := j.hostOf(b, named)
			h.blocks = append(h.blocks, b)
		}
	}
	if len(quoted) > 0 && len(j.hpas.All) < 2 {
		// Of "from 5%/50% to 300%/50%", the high one is the question.
		cell := slices.MaxFunc(quoted, func(a, b *found.HPA) int { return cmp.Compare(ratioOf(a), ratioOf(b)) })
		if h := j.hostOf(cell, named); !slices.ContainsFunc(h.blocks, showsReadings) {
			h.blocks = append(h.blocks, cell)
		}
	}
	for i, h := range j.hpas.All {
		if h.Name == "" && len(j.hpas.All)-len(named) > 1 {
			h.Name = fmt.Sprintf("(unnamed-%d)", i+1-len(named))
		}
		j.fold(h)
	}
}

func showsReadings(b *found.HPA) bool { return b.Status != nil && len(b.Metrics) > 0 }

// hostOf is the HPA that a block without a name belongs to: the only one that it could, or else a new one.
func (j *joiner) hostOf(b *found.HPA, named []*joinedHPA) *joinedHPA {
	const mostCandidates = 100
	agrees := func(h *joinedHPA) bool { return !differs(h.blocks[0], b) && !differs(h.blocks[len(h.blocks)-1], b) }
	candidates := named
	if len(named) != 1 || b.Target.Name != "" {
		candidates = slices.DeleteFunc(slices.Clone(named[:min(len(named), mostCandidates)]), func(h *joinedHPA) bool {
			return !agrees(h)
		})
	}
	if len(candidates) == 1 {
		if b.Standing != found.Quoted {
			j.Guess(byElimination("The unnamed part of an HPA is of " + candidates[0].Name))
		}
		return candidates[0]
	}
	if last := len(j.hpas.All) - 1; last >= len(named) && (agrees(j.hpas.All[last]) || b.Standing == found.Quoted) {
		return j.hpas.All[last]
	}
	if len(named) > 1 {
		j.Gap("whose the unnamed part of an HPA is", "more than one HPA in the text could have it",
			"Paste it with its name.")
	}
	return j.addHPA(snapshot.Key{Namespace: b.Namespace})
}

// differs reports whether two blocks give one setting different values.
func differs(a, b *found.HPA) bool {
	targetsDiffer := func(m snapshot.Metric) bool {
		i := twinOf(m, a.Metrics, nil)
		return i >= 0 && !m.TargetUnknown && !a.Metrics[i].TargetUnknown && !sameTarget(m, a.Metrics[i])
	}
	return a.Target.Name != "" && b.Target.Name != "" && a.Target.Name != b.Target.Name ||
		a.Max > 0 && b.Max > 0 && a.Max != b.Max || a.HasMin && b.HasMin && a.Min != b.Min ||
		slices.ContainsFunc(b.Metrics, targetsDiffer)
}

// fold lays each block over those before it, and what the cluster showed over what was only written.
func (j *joiner) fold(h *joinedHPA) {
	slices.SortStableFunc(h.blocks, func(a, b *found.HPA) int { return cmp.Compare(a.Standing, b.Standing) })
	key := h.Key
	h.HPA = *h.blocks[0]
	h.Metrics = slices.Clone(h.Metrics)
	for _, b := range h.blocks[1:] {
		if h.Standing == found.Written && b.Standing == found.Shown && differs(&h.HPA, b) {
			j.Gap("which settings HPA "+cmp.Or(key.Name, snapshot.Unnamed)+" has",
				"its manifest differs from what kubectl shows, which counts here",
				"Check that the manifest was applied.")
		}
		h.overlay(b)
	}
	if h.Key = key; h.Max > 0 && !h.HasMin && h.blocks[0].Standing <= found.Written {
		h.Min, h.HasMin = 1, true // a manifest's default
	}
	if h.blocks[0].Standing == found.Quoted {
		h.EnsureStatus()
	}
}

func (h *joinedHPA) overlay(b *found.HPA) {
	if b.Target.Name != "" && b.Target.Name != h.Target.Name {
		h.Target = b.Target
	}
	if b.HasMin {
		h.Min, h.HasMin = b.Min, true
	}
	h.Standing, h.Max, h.Behavior = b.Standing, cmp.Or(b.Max, h.Max), cmp.Or(b.Behavior, h.Behavior)
	h.Metrics = overlaid(h.Metrics, b)
	was, now := ptr.Deref(h.Status, snapshot.HPAStatus{}), b.Status
	if now == nil {
		return
	}
	if was.Current != nil && now.Current != nil && *was.Current != *now.Current {
		was = snapshot.HPAStatus{} // it is of another moment
	}
	was.Current, was.Desired = cmp.Or(now.Current, was.Current), cmp.Or(now.Desired, was.Desired)
	was.AbleToScale, was.ScalingActive = cmp.Or(now.AbleToScale, was.AbleToScale),
		cmp.Or(now.ScalingActive, was.ScalingActive)
	was.ScalingLimited = cmp.Or(now.ScalingLimited, was.ScalingLimited)
	h.Status = &was
}

// overlaid are a block's metrics, each with what its twin among the earlier ones adds.
func overlaid(earlier []snapshot.Metric, b *found.HPA) (metrics []snapshot.Metric) {
	taken := map[int]bool{}
	for _, m := range b.Metrics {
		if i := twinOf(m, earlier, taken); i >= 0 {
			m, taken[i] = merged(earlier[i], m, b.Standing == found.Shown), true
		}
		metrics = append(metrics, m)
	}
	for i, m := range earlier {
		if !taken[i] && !b.AllMetrics && len(metrics) < found.MaxMetrics {
			metrics = slices.Insert(metrics, min(i, len(metrics)), m)
		}
	}
	return metrics
}

func targetOf(m snapshot.Metric) *int64 {
	return cmp.Or(m.Target.AverageMilli, m.Target.TotalMilli, m.Target.Utilization)
}

func sameTarget(a, b snapshot.Metric) bool {
	return a.IsUtilization() == b.IsUtilization() && ptr.Equal(targetOf(a), targetOf(b))
}

// twinOf is the place of the same metric in another block, or -1. A table names few of them, but keeps their order.
func twinOf(m snapshot.Metric, others []snapshot.Metric, taken map[int]bool) int {
	sameUnit := func(o snapshot.Metric) bool {
		return m.TargetUnknown || o.TargetUnknown || m.IsUtilization() == o.IsUtilization()
	}
	unnamed := func(o snapshot.Metric) bool { return m.IsAnonymous() || o.IsAnonymous() }
	for _, matches := range []func(snapshot.Metric) bool{
		func(o snapshot.Metric) bool {
			return !unnamed(o) && o.Name == m.Name && o.Container == m.Container && sameUnit(o)
		},
		func(o snapshot.Metric) bool { return (unnamed(o) || o.Name == m.Name) && sameTarget(m, o) },
		func(o snapshot.Metric) bool { return unnamed(o) && sameUnit(o) && len(others) == 1 },
	} {
		for i, o := range others {
			if !taken[i] && matches(o) {
				return i
			}
		}
	}
	return -1
}

// merged is the later account of a metric, with what only the earlier one has.
func merged(earlier, m snapshot.Metric, shown bool) snapshot.Metric {
	if m.IsAnonymous() && !earlier.IsAnonymous() || m.Container == "" && earlier.Container != "" {
		m.Type, m.Name, m.Container = earlier.Type, earlier.Name, earlier.Container
		// A table prints a total as it does an average over pods.
		if earlier.Target.AverageMilli == nil && earlier.Target.TotalMilli != nil {
			m.Target = snapshot.MetricValue{TotalMilli: targetOf(m)}
			m.Reported = snapshot.MetricValue{TotalMilli: m.Reported.AverageMilli}
		}
	}
	sameReading := m.Reported.Utilization != nil && ptr.Equal(m.Reported.Utilization, earlier.Reported.Utilization)
	if m.TargetUnknown {
		m.Target, m.TargetUnknown = earlier.Target, earlier.TargetUnknown
	}
	switch {
	case !shown && m.Reported == snapshot.MetricValue{}:
		if m.Reported = earlier.Reported; m.Target.AverageMilli == nil && m.Target.TotalMilli != nil {
			m.Reported.TotalMilli = cmp.Or(m.Reported.TotalMilli, m.Reported.AverageMilli)
		}
	case sameReading:
		m.Reported.AverageMilli = cmp.Or(m.Reported.AverageMilli, earlier.Reported.AverageMilli)
	}
	return m
}
