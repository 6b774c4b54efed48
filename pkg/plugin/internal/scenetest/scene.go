// Package scenetest builds the snapshot that the tests of the analysis start from.
package scenetest

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Scene is Deployment shop/api, which each test bends one way. As built it is healthy: four day-old pods
// that use 200m of a 400m request and a 1000m limit, on a quiet 4-CPU node, under an HPA for 2 to 10 at 50%.
type Scene struct {
	*snapshot.Snapshot
	Node       *snapshot.Node
	Deployment *snapshot.Workload
	HPA        *snapshot.HPA
}

// New returns the healthy scene.
func New() *Scene {
	s := &Scene{Snapshot: snapshot.New()}
	s.Source = snapshot.ClusterSource
	s.CapturedAt, s.ServerVersion = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), "v1.34.3"
	s.Complete = []snapshot.List{
		{Of: snapshot.ListedPods}, {Of: snapshot.ListedPodMetrics},
		{Of: snapshot.ListedLimitRanges}, {Of: snapshot.ListedQuotas}, {Of: snapshot.ListedVPAs},
	}
	s.Node = &snapshot.Node{
		Name:        "worker",
		Capacity:    new(int64(4000)),
		Allocatable: new(int64(3900)),
		Usage:       []snapshot.NodeSample{{Time: s.CapturedAt, Nanocores: 1e9}},
	}
	target := snapshot.Ref{Group: "apps", Kind: "Deployment", Name: "api"}
	s.Deployment = &snapshot.Workload{Namespace: "shop", Ref: target, Selector: "app=api"}
	s.HPA = &snapshot.HPA{
		Key:    snapshot.Key{Namespace: "shop", Name: "api"},
		Target: target,
		Min:    2,
		Max:    10,
		Metrics: []snapshot.Metric{{
			Type:   snapshot.ResourceMetric,
			Name:   snapshot.CPU,
			Target: snapshot.MetricValue{Utilization: new(int64(50))},
		}},
	}
	s.Nodes, s.Workloads, s.HPAs = []*snapshot.Node{s.Node}, []*snapshot.Workload{s.Deployment}, []*snapshot.HPA{s.HPA}
	dayAgo := s.Ago(24 * time.Hour)
	for i := range 4 {
		s.Pods = append(s.Pods, &snapshot.Pod{
			Key:       snapshot.Key{Namespace: "shop", Name: fmt.Sprint("api-7f-", i)},
			Labels:    snapshot.Labels{"app": "api", "pod-template-hash": "7f"},
			Owner:     &snapshot.Ref{Group: "apps", Kind: "ReplicaSet", Name: "api-7f"},
			Node:      "worker",
			Phase:     snapshot.Running,
			StartedAt: dayAgo,
			Ready:     &snapshot.Condition{Status: "True", Changed: dayAgo},
			Usage:     []snapshot.Sample{{Time: s.CapturedAt, Window: 15}},
		})
	}
	return s.AddContainer("app", 200, snapshot.Resources{Request: new(int64(400)), Limit: new(int64(1000))}).Scale(4)
}

// Index is for when the scene is bent enough.
func (s *Scene) Index() *snapshot.Index { return snapshot.NewIndex(s.Snapshot) }

// Ago is a time before the snapshot's.
func (s *Scene) Ago(d time.Duration) time.Time { return s.CapturedAt.Add(-d) }

// Scale sets the Deployment's count, and leaves the pods.
func (s *Scene) Scale(replicas int32) *Scene {
	s.Deployment.Replicas, s.Deployment.StatusReplicas = &replicas, &replicas
	return s
}

// Reports gives the HPA a status.
func (s *Scene) Reports(utilization int64, desired int32) *Scene {
	s.HPA.Metrics[0].Reported.Utilization = &utilization
	s.HPA.Status = &snapshot.HPAStatus{
		Current:       s.Deployment.Replicas,
		Desired:       &desired,
		ScalingActive: &snapshot.Condition{Status: "True"},
	}
	return s
}

// NodeUses sets the whole machine's use.
func (s *Scene) NodeUses(millicores int64) *Scene {
	s.Node.Usage[0].Nanocores = millicores * 1e6
	return s
}
