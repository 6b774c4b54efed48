package whatif

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// asSampled makes what --sample measured the use of the pods that it covers, so that the pods and their HPA
// work from the reading that the view shows.
func (s Workload) asSampled() Workload {
	s.Own = slices.Clone(s.Own)
	for i, pod := range s.Own {
		sample := cpu.Sampled(pod)
		if sample == nil {
			continue
		}
		// The counters have no memory, which an HPA may scale on.
		for j, container := range sample.Containers {
			if read := pod.Latest().Container(container.Name); read != nil {
				sample.Containers[j].MemoryBytes = read.MemoryBytes
			}
		}
		s.Own[i] = new(*pod)
		s.Own[i].Usage, s.Sampled = []snapshot.Sample{*sample}, true
	}
	return s
}
