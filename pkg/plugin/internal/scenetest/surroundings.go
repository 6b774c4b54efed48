package scenetest

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"

// Template is the Deployment's. Its first call makes it like the pods as they are then.
func (s *Scene) Template() *snapshot.Template {
	if s.Deployment.Template == nil {
		s.Deployment.Template = &snapshot.Template{PodSpec: *s.Pods[0].Clone()}
	}
	return s.Deployment.Template
}

// Quota adds quota "team", with one key.
func (s *Scene) Quota(key snapshot.QuotaKey, used, hard int64) *Scene {
	s.Quotas = append(s.Quotas, &snapshot.Quota{
		Key:     snapshot.Key{Namespace: "shop", Name: "team"},
		Budgets: []snapshot.Budget{{Key: key, Used: &used, Hard: hard}},
	})
	return s
}

// LimitRange adds LimitRange "bounds", for each container's CPU.
func (s *Scene) LimitRange(cpu snapshot.Bounds) *Scene {
	s.LimitRanges = append(s.LimitRanges, &snapshot.LimitRange{
		Key:   snapshot.Key{Namespace: "shop", Name: "bounds"},
		Items: []snapshot.LimitItem{{CPU: cpu}},
	})
	return s
}

// Neighbor adds the pod of another Deployment to the node.
func (s *Scene) Neighbor(name string, usage, request int64) *Scene {
	s.Node.Neighbors = append(s.Node.Neighbors, snapshot.Neighbor{
		Key:     snapshot.Key{Namespace: "batch", Name: name + "-0"},
		Owner:   snapshot.Ref{Group: "apps", Kind: "Deployment", Name: name},
		Usage:   &usage,
		Request: request,
	})
	return s
}
