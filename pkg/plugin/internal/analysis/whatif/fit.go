package whatif

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Fit is the last stage's pods against the room on their nodes.
type Fit struct {
	Replicas, Request int64
	// Nodes are those that hold the pods now, and those that a pending one may go to.
	Nodes int
	// Headroom is how many of the pods they could take. It is Known only if all of their requests were read.
	Headroom int64
	Known    bool
}

// Fit is nil if nothing says what a pod requests.
func (t *Simulation) Fit() *Fit {
	last := t.Last().Workload
	if last.Spec() == nil {
		return nil
	}
	freed := t.heldByNode()
	fit := &Fit{Replicas: int64(last.Replicas()), Request: ptr.Deref(reservedBy(last.Spec()), 0), Nodes: len(freed)}
	allRead := true
	for node, held := range freed {
		room := t.whole.NodeHeadroom(node)
		allRead = allRead && room.Known
		fit.Headroom += min(fit.Replicas, (room.Free+held)/max(fit.Request, 1))
	}
	fit.Known = fit.Nodes > 0 && (allRead || fit.Request == 0 && fit.Headroom >= fit.Replicas)
	return fit
}

// Fits is nil if that is not known. The fit may be nil.
func (f *Fit) Fits() *bool {
	if f == nil || !f.Known {
		return nil
	}
	return new(f.Headroom >= f.Replicas || f.Request == 0)
}

// heldByNode is what the workload requests today, which its new pods would get back.
func (t *Simulation) heldByNode() map[string]int64 {
	held := map[string]int64{}
	var pending *snapshot.Placement
	for _, pod := range t.Before.Workload.serving() {
		if pod.Node == "" {
			pending = pod.Placement
		} else {
			held[pod.Node] += ptr.Deref(cpu.SchedulerRequest(pod), 0)
		}
	}
	if pending != nil {
		for _, node := range pending.Allowed(t.whole.Facts.Nodes) {
			held[node.Name] += 0
		}
	}
	return held
}
