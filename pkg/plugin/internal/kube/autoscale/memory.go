package autoscale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Memory is the controller's in-memory history for one HPA: its recent recommendations and scale events. The controller
// does not publish this history.
type Memory struct {
	Recommendations []Recommendation
	Rescales        []Rescale
	// Exhausted is the direction in which the scaling policies are known to allow no further change: +1 for up, -1 for
	// down, or 0 for neither.
	Exhausted int32
	// SinceScaled is the time since the scale event that exhausted the policies.
	SinceScaled time.Duration
}

// Recommendation is the replica count that an earlier reconcile recommended, before stabilization and limits.
type Recommendation struct {
	Replicas int32
	Ago      time.Duration
}

// Rescale is an earlier change that the HPA made to the replica count.
type Rescale struct {
	Change int32
	Ago    time.Duration
}

// These are the API's maximum values for periodSeconds and stabilizationWindowSeconds.
const (
	LongestPolicy = 30 * time.Minute
	LongestWindow = time.Hour
)

// record remembers a recommendation and any change to the count. Of equal recommendations it keeps only the newest,
// because any window that contains an older one also contains the newest.
func (m *Memory) record(recommendation, change int32) {
	isEqual := func(p Recommendation) bool { return p.Replicas == recommendation }
	m.Recommendations = slices.DeleteFunc(m.Recommendations, isEqual)
	m.Recommendations = append(m.Recommendations, Recommendation{Replicas: recommendation})
	if change != 0 {
		m.Rescales = append(m.Rescales, Rescale{Change: change})
	}
}

// age advances the history by the given time, and drops the entries that can no longer affect a decision.
func (m *Memory) age(by, window time.Duration) {
	m.SinceScaled += by
	for i := range m.Recommendations {
		m.Recommendations[i].Ago += by
	}
	for i := range m.Rescales {
		m.Rescales[i].Ago += by
	}
	m.Recommendations = slices.DeleteFunc(m.Recommendations, func(p Recommendation) bool { return p.Ago > window })
	m.Rescales = slices.DeleteFunc(m.Rescales, func(r Rescale) bool { return r.Ago > LongestPolicy })
}

// expireRateLimit clears Exhausted once the period of any of the given policies has passed.
func (m *Memory) expireRateLimit(policies []snapshot.Policy) {
	periodOver := func(p snapshot.Policy) bool { return p.Period.Duration() <= m.SinceScaled }
	if len(policies) == 0 || slices.ContainsFunc(policies, periodOver) {
		m.Exhausted = 0
	}
}

func (m *Memory) clone() Memory {
	clone := *m
	clone.Recommendations, clone.Rescales = slices.Clone(m.Recommendations), slices.Clone(m.Rescales)
	return clone
}

// RescaleEvent is a parsed SuccessfulRescale event of an HPA.
type RescaleEvent struct {
	Size  int32
	Count int32
	// First is zero if unknown.
	First, Last time.Time
	// Reason is the part of the event's message that follows "reason:".
	Reason string
}

// AboveTarget reports whether the HPA rescaled because a metric was above its target.
func (r RescaleEvent) AboveTarget() bool { return strings.Contains(r.Reason, "above target") }

// BelowTarget reports whether the HPA rescaled because all metrics were below their targets.
func (r RescaleEvent) BelowTarget() bool { return strings.Contains(r.Reason, "below target") }

// RescaleEvents returns the SuccessfulRescale events among an HPA's events, oldest first.
func RescaleEvents(events []snapshot.Event) []RescaleEvent {
	var rescales []RescaleEvent
	for _, event := range events {
		r := RescaleEvent{Count: max(event.Count, 1), First: event.First, Last: event.Last}
		_, r.Reason, _ = strings.Cut(event.Message, "; reason: ")
		_, err := fmt.Sscanf(event.Message, "New size: %d", &r.Size)
		if err == nil && event.Reason == snapshot.Rescaled {
			rescales = append(rescales, r)
		}
	}
	slices.SortStableFunc(rescales, func(a, b RescaleEvent) int { return a.Last.Compare(b.Last) })
	return rescales
}

// InferMemory reconstructs as much of the controller's history as can be inferred from the HPA's status and events.
func InferMemory(hpa *snapshot.HPA, current int32, events []snapshot.Event, now time.Time) Memory {
	var m Memory
	rescales := RescaleEvents(events)
	for i := 1; i < len(rescales); i++ {
		m.Rescales = append(m.Rescales, Rescale{rescales[i].Size - rescales[i-1].Size, now.Sub(rescales[i].Last)})
	}

	status := ptr.Deref(hpa.Status, snapshot.HPAStatus{})
	decided := status.Desired != nil && (*status.Desired > 0 || status.ScaledToZero.IsTrue())
	if !decided || status.ScalingActive.IsFalse() {
		// The controller records the replica count as a recommendation when it first sees an HPA.
		if !hpa.CreatedAt.IsZero() && !now.IsZero() {
			m.Recommendations = []Recommendation{{current, max(0, now.Sub(hpa.CreatedAt))}}
		}
		return m
	}
	desired := *status.Desired
	before := ptr.Deref(status.Current, desired)
	justScaled := before != desired && desired == current && !status.LastScaled.IsZero()
	if justScaled && len(rescales) < 2 {
		m.Rescales = []Rescale{{desired - before, now.Sub(status.LastScaled)}}
	}
	sinceScaled := min(now.Sub(status.LastScaled), LongestPolicy)
	limited := status.ScalingLimited
	switch {
	case limited.HasReason(string(ScaleUpLimit)) && desired == current:
		m.Exhausted, m.SinceScaled = +1, sinceScaled
	case limited.HasReason(string(ScaleDownLimit)) && desired == current:
		m.Exhausted, m.SinceScaled = -1, sinceScaled
	case limited.HasReason(string(TooFew)):
	default:
		// The last reconcile's result counts as a recommendation that is recent enough to be inside any stabilization
		// window.
		m.Recommendations = []Recommendation{{desired, time.Second}}
	}
	return m
}
