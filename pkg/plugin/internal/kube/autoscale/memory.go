package autoscale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Memory is what the controller remembers of an HPA's past. It publishes none of it.
type Memory struct {
	Proposals []PastProposal
	Rescales  []Rescale
	// Exhausted is the direction, +1 or -1, whose policies are known to allow no change now.
	Exhausted int32
	// SinceScaled is the time since the change that used them up.
	SinceScaled time.Duration
}

// PastProposal is an earlier proposal, before windows and limits.
type PastProposal struct {
	Replicas int32
	Ago      time.Duration
}

// Rescale is an earlier change that the HPA made.
type Rescale struct {
	Change int32
	Ago    time.Duration
}

// The API's bounds on periodSeconds and stabilizationWindowSeconds.
const (
	LongestPolicy = 30 * time.Minute
	LongestWindow = time.Hour
)

// record keeps only the newest of equal proposals, which is in every window that the others are.
func (m *Memory) record(proposal, change int32) {
	m.Proposals = slices.DeleteFunc(m.Proposals, func(p PastProposal) bool { return p.Replicas == proposal })
	m.Proposals = append(m.Proposals, PastProposal{Replicas: proposal})
	if change != 0 {
		m.Rescales = append(m.Rescales, Rescale{Change: change})
	}
}

func (m *Memory) age(by, window time.Duration) {
	m.SinceScaled += by
	for i := range m.Proposals {
		m.Proposals[i].Ago += by
	}
	for i := range m.Rescales {
		m.Rescales[i].Ago += by
	}
	m.Proposals = slices.DeleteFunc(m.Proposals, func(p PastProposal) bool { return p.Ago > window })
	m.Rescales = slices.DeleteFunc(m.Rescales, func(r Rescale) bool { return r.Ago > LongestPolicy })
}

// replenish ends Exhausted once the period of one of that direction's policies is over.
func (m *Memory) replenish(policies []snapshot.Policy) {
	periodOver := func(p snapshot.Policy) bool { return p.Period.Duration() <= m.SinceScaled }
	if len(policies) == 0 || slices.ContainsFunc(policies, periodOver) {
		m.Exhausted = 0
	}
}

func (m *Memory) clone() Memory {
	clone := *m
	clone.Proposals, clone.Rescales = slices.Clone(m.Proposals), slices.Clone(m.Rescales)
	return clone
}

// Resize is a SuccessfulRescale event.
type Resize struct {
	Size  int32
	Count int32
	// First is zero if unknown.
	First, Last time.Time
	// Reason is in the controller's words.
	Reason string
}

// ForLoad reports whether a metric above its target made it.
func (r Resize) ForLoad() bool { return strings.Contains(r.Reason, "above target") }

// ForLull reports whether metrics below their targets made it.
func (r Resize) ForLull() bool { return strings.Contains(r.Reason, "below target") }

// Resizes picks out the HPA's own changes from its events, oldest first.
func Resizes(events []snapshot.Event) []Resize {
	var resizes []Resize
	for _, event := range events {
		r := Resize{Count: max(event.Count, 1), First: event.First, Last: event.Last}
		_, r.Reason, _ = strings.Cut(event.Message, "; reason: ")
		_, err := fmt.Sscanf(event.Message, "New size: %d", &r.Size)
		if err == nil && event.Reason == snapshot.Rescaled {
			resizes = append(resizes, r)
		}
	}
	slices.SortStableFunc(resizes, func(a, b Resize) int { return a.Last.Compare(b.Last) })
	return resizes
}

// Recall rebuilds as much of the controller's memory as the status and events give away.
func Recall(hpa *snapshot.HPA, current int32, events []snapshot.Event, now time.Time) Memory {
	var m Memory
	resizes := Resizes(events)
	for i := 1; i < len(resizes); i++ {
		m.Rescales = append(m.Rescales, Rescale{resizes[i].Size - resizes[i-1].Size, now.Sub(resizes[i].Last)})
	}

	status := ptr.Deref(hpa.Status, snapshot.HPAStatus{})
	decided := status.Desired != nil && (*status.Desired > 0 || status.ScaledToZero.IsTrue())
	if !decided || status.ScalingActive.IsFalse() {
		// The size at first sight counts as a proposal.
		if !hpa.CreatedAt.IsZero() && !now.IsZero() {
			m.Proposals = []PastProposal{{current, max(0, now.Sub(hpa.CreatedAt))}}
		}
		return m
	}
	desired := *status.Desired
	before := ptr.Deref(status.Current, desired)
	justScaled := before != desired && desired == current && !status.LastScaled.IsZero()
	if justScaled && len(resizes) < 2 {
		m.Rescales = []Rescale{{desired - before, now.Sub(status.LastScaled)}}
	}
	sinceScaled := min(now.Sub(status.LastScaled), LongestPolicy)
	switch limited := status.ScalingLimited; {
	case limited.Because(string(ScaleUpLimit)) && desired == current:
		m.Exhausted, m.SinceScaled = +1, sinceScaled
	case limited.Because(string(ScaleDownLimit)) && desired == current:
		m.Exhausted, m.SinceScaled = -1, sinceScaled
	case limited.Because(string(TooFew)):
	default:
		// The last reconcile's result was a proposal that is still inside any window.
		m.Proposals = []PastProposal{{desired, time.Second}}
	}
	return m
}
