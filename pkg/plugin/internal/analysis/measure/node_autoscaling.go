package measure

import (
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NodeAutoscaling is a node autoscaler's last word on a pod that finds no node.
type NodeAutoscaling struct {
	// By is Karpenter or the cluster autoscaler.
	By string
	// Coming says that it has found or ordered a node. Otherwise it has given up.
	Coming bool
	// Detail is the node or the node group, or else why it has given up.
	Detail string
	// Waited is how long the pod has had no node.
	Waited time.Duration
}

// nodeStartup is about the longest that a new node takes to become Ready.
const nodeStartup = 5 * time.Minute

// OnTime reports whether a node is coming, and is not late. The receiver may be nil.
func (a *NodeAutoscaling) OnTime() bool { return a != nil && a.Coming && a.Waited <= nodeStartup }

// nodeAutoscaling is nil unless the pod finds no node, and an autoscaler has said something of it.
func (c *Cluster) nodeAutoscaling(pod *snapshot.Pod) *NodeAutoscaling {
	if !pod.FindsNoNode() {
		return nil
	}
	// A StatefulSet's pod shares its name, and so its events, with the one before it.
	const skew = 10 * time.Second
	events, since := c.Facts.EventsOf(pod.ID()), pod.Unschedulable.Changed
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

// earliest is the time of the oldest event.
func earliest(events []snapshot.Event) (first time.Time) {
	for _, e := range events {
		if first.IsZero() || e.Last.Before(first) {
			first = e.Last
		}
	}
	return first
}

// detailOf leaves out the words that each message of an autoscaler opens with.
func detailOf(message string) string {
	openings := []string{snapshot.KarpenterRefusal + ",", "should schedule on:", "should schedule on", "scale-up:"}
	for _, opening := range openings {
		if _, rest, found := strings.Cut(message, opening); found {
			message = rest
			break
		}
	}
	// Karpenter goes on to list every requirement of every node pool, and ends with the cause.
	const head, tail = 80, 160
	if text := []rune(message); len(text) > head+tail {
		message = string(text[:head]) + " ... " + string(text[len(text)-tail:])
	}
	return strings.Trim(message, " .")
}

// stranded counts the pods that find no node, with none on its way in time.
func (c *Cluster) stranded(pods []*snapshot.Pod) int {
	return len(slicex.Filter(pods, func(pod *snapshot.Pod) bool {
		return pod.FindsNoNode() && !pod.Deleting && !c.nodeAutoscaling(pod).OnTime()
	}))
}
