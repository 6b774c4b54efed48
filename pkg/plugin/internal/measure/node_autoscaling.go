package measure

import (
	"strings"
	"time"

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

// NodeStartup is about the longest that a new node takes to become Ready.
const NodeStartup = 5 * time.Minute

// OnTime reports whether a node is coming, and is not late. The receiver may be nil.
func (a *NodeAutoscaling) OnTime() bool { return a != nil && a.Coming && a.Waited <= NodeStartup }

// nodeAutoscaling is nil unless the pod finds no node, and an autoscaler has said something of it.
func (c *Cluster) nodeAutoscaling(pod *snapshot.Pod) *NodeAutoscaling {
	if !pod.FindsNoNode() {
		return nil
	}
	// A StatefulSet's pod shares its name, and so its events, with the one before it.
	const skew = 10 * time.Second
	since := pod.Unschedulable.Changed
	var last *snapshot.Event
	for _, e := range c.Facts.EventsOf(snapshot.PodKind.Kind, pod.Key) {
		isCurrent := pod.Unschedulable.Changed.IsZero() || !e.Last.Before(pod.Unschedulable.Changed.Add(-skew))
		if e.NodeAutoscaler() != "" && isCurrent && (last == nil || !e.Last.Before(last.Last)) {
			last = &e
		}
		if pod.Unschedulable.Changed.IsZero() && (since.IsZero() || e.Last.Before(since)) {
			since = e.Last
		}
	}
	if last == nil {
		return nil
	}
	return &NodeAutoscaling{
		By:     last.NodeAutoscaler(),
		Coming: last.Reason == snapshot.Nominated || last.Reason == snapshot.TriggeredScaleUp,
		Detail: detailOf(last.Message),
		Waited: max(c.Facts.CapturedAt.Sub(since), 0),
	}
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
	return len(where(pods, func(pod *snapshot.Pod) bool {
		return pod.FindsNoNode() && !pod.Deleting && !c.nodeAutoscaling(pod).OnTime()
	}))
}
