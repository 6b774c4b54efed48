package measure

import (
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NodeAutoscaling is what a node autoscaler last reported about an unschedulable pod.
type NodeAutoscaling struct {
	// By names the autoscaler, which is Karpenter or the cluster autoscaler.
	By string
	// Coming is true if the autoscaler has found or ordered a node, and false if it has given up.
	Coming bool
	// Detail names the node or the node group that is coming, or else says why the autoscaler has given up.
	Detail string
	// Waited is how long the pod has been unschedulable.
	Waited time.Duration
}

// NodeStartupTime is about the longest that a new node takes to become Ready.
const NodeStartupTime = 5 * time.Minute

// OnTime reports whether a node is coming, and the pod has waited no longer than NodeStartupTime. The receiver may be
// nil.
func (a *NodeAutoscaling) OnTime() bool { return a != nil && a.Coming && a.Waited <= NodeStartupTime }

// nodeAutoscaling returns what a node autoscaler last reported about the pod. It returns nil if the pod is not
// unschedulable, or if no autoscaler has reported on it.
func (c *Cluster) nodeAutoscaling(pod *snapshot.Pod) *NodeAutoscaling {
	if !pod.IsUnschedulable() {
		return nil
	}
	// A StatefulSet's pod has the same name as the pod that it replaces, and so inherits that pod's events. Events from
	// before the pod became unschedulable are therefore ignored, with an allowance for clock skew.
	const skew = 10 * time.Second
	events := c.Facts.EventsOf(pod.ID())
	since := pod.Unschedulable.Changed
	var last *snapshot.Event
	for _, e := range events {
		isCurrent := since.IsZero() || !e.Last.Before(since.Add(-skew))
		if e.NodeAutoscaler() != "" && isCurrent && (last == nil || !e.Last.Before(last.Last)) {
			last = &e
		}
	}
	if last == nil {
		return nil
	}
	if since.IsZero() {
		since = earliest(events)
	}
	return &NodeAutoscaling{
		By:     last.NodeAutoscaler(),
		Coming: last.Reason == snapshot.Nominated || last.Reason == snapshot.TriggeredScaleUp,
		Detail: detailOf(last.Message),
		Waited: max(c.Facts.CapturedAt.Sub(since), 0),
	}
}

// earliest returns the time of the oldest event.
func earliest(events []snapshot.Event) (first time.Time) {
	for _, e := range events {
		if first.IsZero() || e.Last.Before(first) {
			first = e.Last
		}
	}
	return first
}

// detailOf returns an autoscaler's message without its standard opening words, and shortens a long message.
func detailOf(message string) string {
	openings := []string{snapshot.KarpenterRefusal + ",", "should schedule on:", "should schedule on", "scale-up:"}
	for _, opening := range openings {
		if _, rest, found := strings.Cut(message, opening); found {
			message = rest
			break
		}
	}
	// Karpenter lists every requirement of every node pool and ends with the cause, so the middle is cut out.
	const head, tail = 80, 160
	if text := []rune(message); len(text) > head+tail {
		message = string(text[:head]) + " ... " + string(text[len(text)-tail:])
	}
	return strings.Trim(message, " .")
}

// countUnschedulable counts the unschedulable pods for which no new node is coming in time.
func (c *Cluster) countUnschedulable(pods []*snapshot.Pod) int {
	return len(slicex.Filter(pods, func(pod *snapshot.Pod) bool {
		return pod.IsUnschedulable() && !pod.Deleting && !c.nodeAutoscaling(pod).OnTime()
	}))
}
