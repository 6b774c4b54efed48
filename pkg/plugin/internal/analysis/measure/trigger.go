package measure

import (
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// A container starts within this time of its cause, which allows for scheduling and pulling an image.
	startDelay = 90 * time.Second
	clockSlack = 5 * time.Second
	// RolloutLength is how long after its ReplicaSet a pod is still taken as part of the rollout.
	RolloutLength = 10 * time.Minute
)

// Trigger is why a container started.
type Trigger struct {
	Kind TriggerKind
	// Revision is a rollout's number, or zero.
	Revision int
}

// TriggerKind is a cause for a container to start.
type TriggerKind int

// The causes.
const (
	UnknownTrigger TriggerKind = iota
	ByRestart
	ByHPA
	ByRollout
	ByScaleUp
)

func (s *Startup) shortlyAfter(t time.Time, within time.Duration) bool {
	return !t.IsZero() && t.Before(s.Started.Add(clockSlack)) && s.Started.Sub(t) < within
}

func (s *Startup) isOf(replicaSet string) bool { return strings.HasPrefix(s.Pod, replicaSet+"-") }

func (c *Cluster) Trigger(s *Startup, namespace string, workload *snapshot.Ref) Trigger {
	revision := c.revisionBefore(s, namespace)
	switch {
	case s.Restarted:
		return Trigger{Kind: ByRestart}
	case s.followsHPA(revision):
		return Trigger{Kind: ByHPA}
	case revision != nil:
		return Trigger{Kind: ByRollout, Revision: revision.Number}
	case workload == nil:
		return Trigger{}
	}
	events := c.Facts.EventsOf(workload.In(namespace))
	return Trigger{Kind: s.triggerIn(events)}
}

func (c *Cluster) revisionBefore(s *Startup, namespace string) *snapshot.Revision {
	for i, r := range c.Facts.Revisions {
		if r.Namespace == namespace && s.isOf(r.Name) && s.shortlyAfter(r.CreatedAt, RolloutLength) {
			return &c.Facts.Revisions[i]
		}
	}
	return nil
}

// followsHPA reports whether the HPA grew just before the start, and after any rollout began.
func (s *Startup) followsHPA(revision *snapshot.Revision) bool {
	return s.HPA != nil && slices.ContainsFunc(s.HPA.Events, func(e snapshot.Event) bool {
		grew := e.Reason == snapshot.Rescaled && !strings.Contains(e.Message, "below target")
		return grew && s.shortlyAfter(e.Last, startDelay) && (revision == nil || e.Last.After(revision.CreatedAt))
	})
}

func (s *Startup) triggerIn(events []snapshot.Event) TriggerKind {
	var ownGrew, otherShrank bool
	for _, step := range scalingsIn(events) {
		if step.up {
			ownGrew = ownGrew || s.isOf(step.replicaSet) && s.shortlyAfter(step.at, startDelay)
		} else {
			otherShrank = otherShrank || !s.isOf(step.replicaSet) && step.at.Sub(s.Started).Abs() < RolloutLength
		}
	}
	switch {
	case ownGrew && otherShrank:
		return ByRollout
	case ownGrew:
		return ByScaleUp
	}
	return UnknownTrigger
}
