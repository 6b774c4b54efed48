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
	// events holds the indexes of the HPA's events in the snapshot.
	events []int
	// failureFromEvent is true if the ScalingActive condition was derived from an event.
	failureFromEvent bool
}

// addHPA returns the HPA with that key, and adds it if it is new. The first HPA without a name becomes the default.
func (j *joiner) addHPA(key snapshot.Key) *joinedHPA {
	h := j.hpas.GetOrAdd(key)
	if key.Name == "" {
		j.defaultHPA = cmp.Or(j.defaultHPA, h)
	}
	return h
}

// groupHPABlocks groups the blocks by the HPA that they describe, and merges each group.
func (j *joiner) groupHPABlocks() {
	var blocks []*found.HPA
	for _, complete := range j.facts.HPAs {
		blocks = append(blocks, &found.HPA{
			HPA: *complete, Precedence: found.FromManifest, HasMin: true, AllMetrics: true,
		})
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
		j.defaultHPA = named[0]
	}
	var quoted []*found.HPA
	for _, b := range blocks {
		if b.Precedence == found.FromSentence {
			quoted = append(quoted, b)
		} else if b.Name == "" {
			h := j.hpaForUnnamed(b, named)
			h.blocks = append(h.blocks, b)
		}
	}
	if len(quoted) > 0 && len(j.hpas.All) < 2 {
		// If a sentence says "from 5%/50% to 300%/50%", the user is asking about the higher reading.
		byRatio := func(a, b *found.HPA) int { return cmp.Compare(highestRatio(a), highestRatio(b)) }
		cell := slices.MaxFunc(quoted, byRatio)
		h := j.hpaForUnnamed(cell, named)
		if !slices.ContainsFunc(h.blocks, hasReadings) {
			h.blocks = append(h.blocks, cell)
		}
	}
	for i, h := range j.hpas.All {
		if h.Name == "" && len(j.hpas.All)-len(named) > 1 {
			h.Name = fmt.Sprintf("(unnamed-%d)", i+1-len(named))
		}
		j.mergeBlocks(h)
	}
}

// hasReadings reports whether a block shows the current values of the HPA's metrics.
func hasReadings(b *found.HPA) bool { return b.Status != nil && len(b.Metrics) > 0 }

// hpaForUnnamed returns the HPA that a block without a name belongs to. That is the only named HPA that fits, or else
// the last unnamed HPA if it fits, or else a new HPA.
func (j *joiner) hpaForUnnamed(b *found.HPA, named []*joinedHPA) *joinedHPA {
	const maxCandidates = 100
	agrees := func(h *joinedHPA) bool { return !conflict(h.blocks[0], b) && !conflict(h.blocks[len(h.blocks)-1], b) }
	candidates := named
	if len(named) != 1 || b.Target.Name != "" {
		candidates = slices.DeleteFunc(slices.Clone(named[:min(len(named), maxCandidates)]), func(h *joinedHPA) bool {
			return !agrees(h)
		})
	}
	if len(candidates) == 1 {
		if b.Precedence != found.FromSentence {
			j.AddGuess(byElimination("The unnamed part of an HPA belongs to " + candidates[0].Name))
		}
		return candidates[0]
	}
	last := len(j.hpas.All) - 1
	if last >= len(named) && (agrees(j.hpas.All[last]) || b.Precedence == found.FromSentence) {
		return j.hpas.All[last]
	}
	if len(named) > 1 {
		j.AddGap("which HPA the unnamed part belongs to", "it fits more than one HPA in the text",
			"Paste it with its name.")
	}
	return j.addHPA(snapshot.Key{Namespace: b.Namespace})
}

// conflict reports whether two blocks give different values for the same setting.
func conflict(a, b *found.HPA) bool {
	targetsDiffer := func(m snapshot.Metric) bool {
		i := indexOfMetric(m, a.Metrics, nil)
		return i >= 0 && !m.TargetUnknown && !a.Metrics[i].TargetUnknown && !sameTarget(m, a.Metrics[i])
	}
	return a.Target.Name != "" && b.Target.Name != "" && a.Target.Name != b.Target.Name ||
		a.Max > 0 && b.Max > 0 && a.Max != b.Max || a.HasMin && b.HasMin && a.Min != b.Min ||
		slices.ContainsFunc(b.Metrics, targetsDiffer)
}

// mergeBlocks fills in the HPA from its blocks. A later block overrides an earlier one, and kubectl's output overrides
// a manifest.
func (j *joiner) mergeBlocks(h *joinedHPA) {
	slices.SortStableFunc(h.blocks, func(a, b *found.HPA) int { return cmp.Compare(a.Precedence, b.Precedence) })
	key := h.Key
	h.HPA = *h.blocks[0]
	h.Metrics = slices.Clone(h.Metrics)
	for _, b := range h.blocks[1:] {
		if h.Precedence == found.FromManifest && b.Precedence == found.FromCluster && conflict(&h.HPA, b) {
			j.AddGap("which settings HPA "+cmp.Or(key.Name, snapshot.Unnamed)+" has",
				"its manifest differs from kubectl's output, so kubectl's is used",
				"Check that the manifest was applied.")
		}
		h.overlay(b)
	}
	h.Key = key
	if h.Max > 0 && !h.HasMin && h.blocks[0].Precedence <= found.FromManifest {
		h.Min, h.HasMin = 1, true // In a manifest, minReplicas defaults to 1.
	}
	if h.blocks[0].Precedence == found.FromSentence {
		h.EnsureStatus()
	}
}

// overlay overwrites the HPA's fields with the fields that the block gives.
func (h *joinedHPA) overlay(b *found.HPA) {
	if b.Target.Name != "" && b.Target.Name != h.Target.Name {
		h.Target = b.Target
	}
	if b.HasMin {
		h.Min, h.HasMin = b.Min, true
	}
	h.Precedence = b.Precedence
	h.Max = cmp.Or(b.Max, h.Max)
	h.Behavior = cmp.Or(b.Behavior, h.Behavior)
	h.Metrics = overlayMetrics(h.Metrics, b)
	status, later := ptr.Deref(h.Status, snapshot.HPAStatus{}), b.Status
	if later == nil {
		return
	}
	if status.Current != nil && later.Current != nil && *status.Current != *later.Current {
		// The replica count has changed, so the earlier status is out of date.
		status = snapshot.HPAStatus{}
	}
	status.Current = cmp.Or(later.Current, status.Current)
	status.Desired = cmp.Or(later.Desired, status.Desired)
	status.AbleToScale = cmp.Or(later.AbleToScale, status.AbleToScale)
	status.ScalingActive = cmp.Or(later.ScalingActive, status.ScalingActive)
	status.ScalingLimited = cmp.Or(later.ScalingLimited, status.ScalingLimited)
	h.Status = &status
}

// overlayMetrics returns the block's metrics, each merged with the earlier metric that matches it. The other earlier
// metrics are kept too, unless the block lists all of the HPA's metrics.
func overlayMetrics(earlier []snapshot.Metric, b *found.HPA) (metrics []snapshot.Metric) {
	taken := map[int]bool{}
	for _, m := range b.Metrics {
		if i := indexOfMetric(m, earlier, taken); i >= 0 {
			m = mergeMetric(earlier[i], m, b.Precedence == found.FromCluster)
			taken[i] = true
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

// indexOfMetric returns the index of the same metric among the metrics of another block, or -1. It skips the indexes
// that are taken. A table names few of its metrics, so the search falls back on the target and then on the unit.
func indexOfMetric(m snapshot.Metric, others []snapshot.Metric, taken map[int]bool) int {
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

// mergeMetric returns the later version of a metric, completed with what only the earlier version has.
func mergeMetric(earlier, m snapshot.Metric, fromCluster bool) snapshot.Metric {
	if m.IsAnonymous() && !earlier.IsAnonymous() || m.Container == "" && earlier.Container != "" {
		m.Type, m.Name, m.Container = earlier.Type, earlier.Name, earlier.Container
		// In a table, a Value target looks the same as an AverageValue target, so the earlier block decides.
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
	case !fromCluster && m.Reported == snapshot.MetricValue{}:
		m.Reported = earlier.Reported
		if m.Target.AverageMilli == nil && m.Target.TotalMilli != nil {
			m.Reported.TotalMilli = cmp.Or(m.Reported.TotalMilli, m.Reported.AverageMilli)
		}
	case sameReading:
		m.Reported.AverageMilli = cmp.Or(m.Reported.AverageMilli, earlier.Reported.AverageMilli)
	}
	return m
}
