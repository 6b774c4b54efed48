package whatif

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Scene is one workload and what surrounds it. It is small, so that a change costs its size and not the snapshot's.
type Scene struct {
	// Own are the workload's pods, or a bare pod. Others only share its HPA's selector.
	Own, Others []*snapshot.Pod
	// Workload is nil if it was not read, and HPA if none scales it.
	Workload *snapshot.Workload
	HPA      *snapshot.HPA
	// Rivals are the other HPAs that select some of the pods.
	Rivals []*snapshot.HPA
	// Sampled says that the use of some pods is from --sample, and not from the metrics API.
	Sampled bool
}

// SceneOfHPA is the workload that the HPA scales.
func SceneOfHPA(h *measure.HPA) Scene {
	return Scene{Own: h.Own, Others: h.Foreign, Workload: h.Workload, HPA: h.HPA, Rivals: h.Rivals}
}

// SceneOfPod is the pod's workload, or the pod alone if it has none.
func SceneOfPod(cluster *measure.Cluster, pod *snapshot.Pod) Scene {
	if cluster.Facts.Sampled {
		return around(cluster, pod).asSampled()
	}
	return around(cluster, pod)
}

func around(cluster *measure.Cluster, pod *snapshot.Pod) Scene {
	if h := cluster.Scaling(pod); h != nil {
		return SceneOfHPA(h)
	}
	if peers := cluster.Peers(pod); peers != nil {
		return Scene{Own: peers.Pods, Workload: cluster.Facts.Workload(pod.Namespace, *pod.Workload())}
	}
	return Scene{Own: []*snapshot.Pod{pod}}
}

// serving are the pods that hold CPU and share the load.
func (s Scene) serving() []*snapshot.Pod {
	return slices.DeleteFunc(slices.Clone(s.Own), func(p *snapshot.Pod) bool {
		return p.Finished() || p.Deleting || p.Origin == snapshot.FromUsage
	})
}

// Replicas is the workload's count, or else the number of its pods. An HPA's status comes before a manifest.
func (s Scene) Replicas() int32 {
	var status *snapshot.HPAStatus
	if s.HPA != nil {
		status = s.HPA.Status
	}
	switch w := s.Workload; {
	case w != nil && w.Replicas != nil && (w.StatusReplicas != nil || status == nil):
		return *w.Replicas
	case status != nil && status.Current != nil:
		return *status.Current
	}
	return int32(len(s.serving()))
}

// Template is the workload's, or nil.
func (s Scene) Template() *snapshot.PodSpec {
	if s.Workload == nil || s.Workload.Template == nil {
		return nil
	}
	return &s.Workload.Template.PodSpec
}

// Spec is that of the newest pod, or else the template's, or nil.
func (s Scene) Spec() *snapshot.PodSpec {
	pods := s.serving()
	if len(pods) == 0 {
		return s.Template()
	}
	return &slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return a.StartedAt.Compare(b.StartedAt) }).PodSpec
}

// measured are the serving pods whose use is known.
func (s Scene) measured() []*snapshot.Pod {
	return slices.DeleteFunc(s.serving(), func(pod *snapshot.Pod) bool { return measure.Usage(pod) == nil })
}

// facts is a snapshot of the scene alone, with what it needs of the whole one.
func (s Scene) facts(whole *snapshot.Index) *snapshot.Index {
	part := *whole.Snapshot
	part.Pods = slices.Concat(s.Own, s.Others)
	part.HPAs, part.Workloads, part.Nodes, part.Events = nil, nil, nil, nil
	part.History, part.Watch = nil, nil
	part.Sampled = false // a change acts on the pods' samples, and not on their counters
	if s.Workload != nil {
		part.Workloads = append(part.Workloads, s.Workload)
	}
	seen := map[string]bool{}
	for _, pod := range part.Pods {
		if node := whole.Node(pod.Node); node != nil && !seen[pod.Node] {
			seen[pod.Node] = true
			part.Nodes = append(part.Nodes, node)
		}
	}
	if s.HPA != nil {
		part.HPAs = append([]*snapshot.HPA{s.HPA}, s.Rivals...)
		part.Events = slices.Clone(whole.EventsOf(snapshot.HPAKind.Kind, s.HPA.Key))
	}
	for _, rival := range s.Rivals {
		if w := whole.Workload(rival.Namespace, rival.Target); w != nil && rival.Target != s.HPA.Target {
			part.Workloads = append(part.Workloads, w)
		}
	}
	return snapshot.NewIndex(&part)
}
