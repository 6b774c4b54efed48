package whatif

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Fit compares the pods at the end of a simulation with the unrequested CPU on their nodes.
type Fit struct {
	// Replicas is the number of pods, and Request is the millicores that the scheduler reserves for each.
	Replicas, Request int64
	// Nodes counts the nodes that run the pods now, and the nodes that a pending pod may be scheduled to.
	Nodes int
	// Headroom is how many of the pods those nodes could take.
	Headroom int64
	// Known is true if Headroom can be relied on. Unless the pods request no CPU, that needs the requests of all pods
	// on those nodes to have been read.
	Known bool
}

// Fit returns how the pods at the end of the simulation fit their nodes, or nil if their spec is not known.
func (s *Simulation) Fit() *Fit {
	last := s.Last().Workload
	if last.Spec() == nil {
		return nil
	}
	freed := s.requestedByNode()
	request := ptr.Deref(cpu.SchedulerRequestOfSpec(last.Spec()), 0)
	fit := &Fit{Replicas: int64(last.Replicas()), Request: request, Nodes: len(freed)}
	allRead := true
	for node, requested := range freed {
		headroom := s.cluster.NodeHeadroom(node)
		allRead = allRead && headroom.Known
		fit.Headroom += min(fit.Replicas, (headroom.Free+requested)/max(fit.Request, 1))
	}
	fit.Known = fit.Nodes > 0 && (allRead || fit.Request == 0 && fit.Headroom >= fit.Replicas)
	return fit
}

// Fits reports whether all of the pods fit. It returns nil if that is not known, or if f is nil.
func (f *Fit) Fits() *bool {
	if f == nil || !f.Known {
		return nil
	}
	return new(f.Headroom >= f.Replicas || f.Request == 0)
}

// requestedByNode returns the millicores that the workload requests today on each node, which are freed when its pods
// are replaced. A node that a pending pod may be scheduled to has an entry too, which may be zero.
func (s *Simulation) requestedByNode() map[string]int64 {
	requested := map[string]int64{}
	var pending *snapshot.Placement
	for _, pod := range s.Before.Workload.serving() {
		if pod.Node == "" {
			pending = pod.Placement
		} else {
			requested[pod.Node] += ptr.Deref(cpu.SchedulerRequest(pod), 0)
		}
	}
	if pending != nil {
		for _, node := range pending.Allowed(s.cluster.Facts.Nodes) {
			requested[node.Name] += 0
		}
	}
	return requested
}
