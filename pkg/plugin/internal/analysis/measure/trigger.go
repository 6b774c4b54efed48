package measure

import (
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// startDelay is the longest time from a scale-up to the start of a container. It allows for scheduling the pod and
	// pulling its image.
	startDelay = 90 * time.Second
	// clockSkew is how long after a start its cause may be recorded, because clocks differ.
	clockSkew = 5 * time.Second
	// RolloutLength is how long after the creation of its ReplicaSet a new pod still counts as part of the rollout.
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

// These are the causes of a start.
const (
	UnknownTrigger TriggerKind = iota
	ByRestart
	ByHPA
	ByRollout
	ByScaleUp
)

// startedWithin reports whether the container started within the given duration after t.
func (s *Startup) startedWithin(t time.Time, within time.Duration) bool {
	return !t.IsZero() && t.Before(s.Started.Add(clockSkew)) && s.Started.Sub(t) < within
}

func (s *Startup) belongsTo(replicaSet string) bool { return strings.HasPrefix(s.Pod, replicaSet+"-") }

// Trigger returns why the container of a spike started. The workload may be nil.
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

// revisionBefore returns the pod's ReplicaSet if it was created shortly before the container started, or else nil.
func (c *Cluster) revisionBefore(s *Startup, namespace string) *snapshot.Revision {
	for i, r := range c.Facts.Revisions {
		if r.Namespace == namespace && s.belongsTo(r.Name) && s.startedWithin(r.CreatedAt, RolloutLength) {
			return &c.Facts.Revisions[i]
		}
	}
	return nil
}

// followsHPA reports whether the HPA scaled up just before the container started, and after any rollout began.
func (s *Startup) followsHPA(revision *snapshot.Revision) bool {
	return s.HPA != nil && slices.ContainsFunc(s.HPA.Events, func(e snapshot.Event) bool {
		grew := e.Reason == snapshot.Rescaled && !strings.Contains(e.Message, "below target")
		return grew && s.startedWithin(e.Last, startDelay) && (revision == nil || e.Last.After(revision.CreatedAt))
	})
}

// triggerIn finds the cause in a Deployment's events. A scale-up of the pod's ReplicaSet is part of a rollout if
// another ReplicaSet was scaled down at about the same time.
func (s *Startup) triggerIn(events []snapshot.Event) TriggerKind {
	var ownGrew, otherShrank bool
	for _, step := range scalingsIn(events) {
		if step.up {
			ownGrew = ownGrew || s.belongsTo(step.replicaSet) && s.startedWithin(step.at, startDelay)
		} else {
			otherShrank = otherShrank || !s.belongsTo(step.replicaSet) && step.at.Sub(s.Started).Abs() < RolloutLength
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
