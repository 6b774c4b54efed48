package files

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"

// addOrigins completes a snapshot that was saved without its source and its objects' origins.
func addOrigins(s *snapshot.Snapshot) {
	if s.ServerVersion != "" || s.Context != "" {
		s.Source = snapshot.ClusterSource
		return
	}
	s.Source = snapshot.FileSource
	for _, pod := range s.Pods {
		pod.Origin = originOf(pod.Phase != "" || pod.Latest() != nil)
	}
	for _, w := range s.Workloads {
		w.Origin = originOf(w.StatusReplicas != nil || w.Rollout.Refused != nil)
	}
	for _, hpa := range s.HPAs {
		hpa.Origin = originOf(hpa.Status != nil)
	}
}
