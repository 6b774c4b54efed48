package timeline

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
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
func (t *Timeline) measureUsageStep() {
	if t.RunsJobs() {
		return
	}
	now := unix(t.View.To)
	t.View.Step = t.totalUsage().lastStep(now)
	if t.View.Step == nil {
		return
	}
	t.UsageStep = &UsageStep{UsageStep: *t.View.Step, Clock: t.Clock}
	past := t.HPA
	if past == nil {
		past = newPast(t)
		past.Container = t.View.Container
		past.measure()
	}
	events := slices.Concat(t.rolloutsNearStep(), t.scalingNearStep(past))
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

func (t *Timeline) rolloutsNearStep() (events []UsageStepEvent) {
	for _, rollout := range t.View.Rollouts {
		if t.UsageStep.isNear(rollout.Timestamp) {
			event := UsageStepEvent{Kind: RolledOut, Time: rollout.Timestamp, Revision: rollout.Revision}
			events = append(events, event)
		}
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
