package timeline

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// UsageStepNeighborhood is how close in time an event has to be to a usage step to be reported with it.
const UsageStepNeighborhood = 10 * time.Minute

// UsageStepEventKind says what kind of event happened near a usage step.
type UsageStepEventKind int

// These are the kinds of event.
const (
	RolledOut UsageStepEventKind = iota
	Scaled
	SettingChanged
	PodsStarted
)

// UsageStepEvent is something that happened near a usage step. Only the fields that belong to its kind are set.
type UsageStepEvent struct {
	Kind UsageStepEventKind
	Time time.Time
	// Revision is the revision of a rollout, or zero if it is not known. Starts is the number of pods that started.
	Revision, Starts int
	// From and To are the replica counts before and after a scaling.
	From, To int32
	// Change is a changed setting. Unit is the unit of its values, if the setting is the HPA's target.
	Change report.SettingChange
	Unit   report.Unit
}

// measureUsageStep finds the last usage step and the events near it. It skips Jobs, whose usage always comes and goes.
func (t *Timeline) measureUsageStep(revisions []snapshot.Revision) {
	if t.runsJobs() {
		return
	}
	now := unix(t.View.To)
	t.View.Step = t.totalUsage().lastStep(now)
	if t.View.Step == nil {
		return
	}
	t.UsageStep = &UsageStep{UsageStep: *t.View.Step, Now: t.View.To}
	past := t.HPA
	if past == nil {
		past = newPast(t)
		past.Container = t.View.Container
		past.measure()
	}
	events := slices.Concat(t.rolloutsNearStep(revisions), t.scalingNearStep(past))
	if starts := slicex.Filter(t.View.Starts, t.UsageStep.isNear); len(events) == 0 && len(starts) > 0 {
		events = append(events, UsageStepEvent{Kind: PodsStarted, Time: starts[0], Starts: len(starts)})
	}
	// The timeline's own list already has the changes of the request.
	ofHPA := slicex.Filter(past.View.Changes, func(c report.SettingChange) bool {
		return c.Setting != report.RequestSetting
	})
	for _, change := range slices.Concat(t.View.Changes, ofHPA) {
		if t.UsageStep.isNear(change.Timestamp) {
			event := UsageStepEvent{Kind: SettingChanged, Time: change.Timestamp, Change: change, Unit: past.View.Unit}
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(x, y UsageStepEvent) int { return x.Time.Compare(y.Time) })
	t.UsageStep.Events = events
}

func (s *UsageStep) isNear(t time.Time) bool {
	return t.Sub(s.Timestamp).Abs() <= UsageStepNeighborhood
}

// rolloutsNearStep returns the rollouts that began near the usage step. It looks for the first pod of a ReplicaSet that
// had no running pods, so it also finds a rollback, which creates no new ReplicaSet.
func (t *Timeline) rolloutsNearStep(revisions []snapshot.Revision) (events []UsageStepEvent) {
	if t.Kind != "Deployment" && t.Kind != "Rollout" {
		return nil
	}
	const suffixLength = 5
	var prefixes []string
	first, from := map[string]float64{}, unix(t.UsageStep.Timestamp.Add(-UsageStepNeighborhood))
	for _, pod := range t.pods {
		if pod.usage[len(pod.usage)-1].To < from {
			continue
		}
		prefix := pod.name[:max(0, strings.LastIndex(pod.name, "-"), len(pod.name)-suffixLength-1)]
		if _, seen := first[prefix]; !seen {
			prefixes = append(prefixes, prefix)
			first[prefix] = math.Inf(1)
		}
		first[prefix] = min(first[prefix], pod.runs[0].from)
	}
	for _, prefix := range prefixes {
		event := UsageStepEvent{Kind: RolledOut, Time: unixTime(first[prefix])}
		if len(prefixes) == 1 || !t.UsageStep.isNear(event.Time) {
			continue
		}
		for _, r := range revisions {
			if r.Namespace == t.Namespace && strings.HasPrefix(r.Name, prefix) && t.UsageStep.isNear(r.CreatedAt) {
				event.Revision, event.Time = r.Number, r.CreatedAt
			}
		}
		events = append(events, event)
	}
	return events
}

// scalingNearStep returns the scalings near the usage step as one event, at the time of the first. It returns nothing
// if they end at the count that they started from.
func (t *Timeline) scalingNearStep(past *HPAPast) []UsageStepEvent {
	near := slicex.Filter(past.Actual.Scalings, func(s PastScaling) bool { return t.UsageStep.isNear(s.Timestamp) })
	if len(near) == 0 || near[0].From == near[len(near)-1].To {
		return nil
	}
	return []UsageStepEvent{{Kind: Scaled, Time: near[0].Timestamp, From: near[0].From, To: near[len(near)-1].To}}
}
