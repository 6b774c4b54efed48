package whatif

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Workload is one workload and what surrounds it. It is small, so that a change costs its size and not the snapshot's.
type Workload struct {
	Object snapshot.Object
	// Own are the workload's pods, or a bare pod. Others only share its HPA's selector.
	Own, Others []*snapshot.Pod
	// Facts is nil if it was not read, and HPA if none scales it.
	Facts *snapshot.Workload
	HPA   *snapshot.HPA
	// TemplateOwner is the workload in which the template is written, which is mostly the same, or nil.
	TemplateOwner *snapshot.Workload
	Policy        measure.NamespacePolicy
	// Node is the size that a pod has to fit, as far as that is known.
	Node measure.Machine
	// AdmissionFailure is set while pods are refused.
	AdmissionFailure *measure.AdmissionFailure
	// OverlappingHPAs are the other HPAs that select some of the pods.
	OverlappingHPAs []*snapshot.HPA
	// Sampled says that the use of some pods is from --sample, and not from the metrics API.
	Sampled bool
}

// WorkloadOfHPA is the workload that the HPA scales.
func WorkloadOfHPA(cluster *measure.Cluster, h *measure.HPA) Workload {
	s := WorkloadOf(cluster, h.TargetObject(), h.Own)
	s.Others, s.HPA, s.OverlappingHPAs = withoutImpossible(h.Foreign), h.HPA, h.Overlapping
	return s
}

// WorkloadOf is a workload that no HPA scales, or a bare pod.
func WorkloadOf(cluster *measure.Cluster, o snapshot.Object, own []*snapshot.Pod) Workload {
	s := Workload{Object: o, Own: withoutImpossible(own), Facts: cluster.Facts.Workload(o.ID())}
	if s.TemplateOwner = cluster.Facts.TemplateOwner(s.Facts); s.Facts == nil && len(own) > 0 && o.Kind == "Job" {
		s.TemplateOwner = cluster.TemplateOwnerOf(own[0])
	}
	s.Policy, s.Node, s.AdmissionFailure = cluster.NamespacePolicy(o, own), s.nodeFor(cluster), cluster.AdmissionFailure(o)
	return s
}

// withoutImpossible takes a sample that cannot be true from its pod, so that no change is sized or judged by it.
func withoutImpossible(pods []*snapshot.Pod) []*snapshot.Pod {
	pods = slices.Clone(pods)
	for i, pod := range pods {
		if pod.HasInvalidSample() {
			pods[i] = new(*pod)
			pods[i].Usage = nil
		}
	}
	return pods
}

// WorkloadOfPod is the pod's workload, or the pod alone if it has none.
func WorkloadOfPod(cluster *measure.Cluster, pod *snapshot.Pod) Workload {
	if cluster.Facts.Sampled {
		return around(cluster, pod).asSampled()
	}
	return around(cluster, pod)
}

func around(cluster *measure.Cluster, pod *snapshot.Pod) Workload {
	if h := cluster.HPAScaling(pod); h != nil {
		return WorkloadOfHPA(cluster, h)
	}
	if peers := cluster.Peers(pod); peers != nil {
		return WorkloadOf(cluster, snapshot.Object{Namespace: pod.Namespace, Ref: *pod.Workload()}, peers.Pods)
	}
	return WorkloadOf(cluster, pod.Object(), []*snapshot.Pod{pod})
}

// serving are the pods that hold CPU and share the load.
func (s Workload) serving() []*snapshot.Pod {
	return slices.DeleteFunc(slices.Clone(s.Own), func(p *snapshot.Pod) bool {
		return p.Finished() || p.Deleting || p.From == snapshot.FromUsage
	})
}

// Replicas is the workload's count, or else the number of its pods. An HPA's status comes before a manifest.
func (s Workload) Replicas() int32 {
	var status *snapshot.HPAStatus
	if s.HPA != nil {
		status = s.HPA.Status
	}
	switch w := s.Facts; {
	case w != nil && w.Replicas != nil && (w.Origin != snapshot.Manifest || status == nil):
		return *w.Replicas
	case status != nil && status.Current != nil:
		return *status.Current
	}
	return int32(len(s.serving()))
}

// Template is the workload's, or nil.
func (s Workload) Template() *snapshot.Template {
	if s.TemplateOwner == nil {
		return nil
	}
	return s.TemplateOwner.Template
}

// Spec is that of the newest pod, or else what admission would make of the template, or nil.
func (s Workload) Spec() *snapshot.PodSpec {
	pods := s.serving()
	if len(pods) == 0 && s.Template() != nil {
		return s.Policy.Next(s.Draft())
	} else if len(pods) == 0 {
		return nil
	}
	return &slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return a.StartedAt.Compare(b.StartedAt) }).PodSpec
}

// measured are the serving pods whose use is known.
func (s Workload) measured() []*snapshot.Pod {
	return slices.DeleteFunc(s.serving(), func(pod *snapshot.Pod) bool { return measure.Usage(pod) == nil })
}

// facts is a snapshot of the scene alone, with what it needs of the whole one.
func (s Workload) facts(cluster *measure.Cluster) *snapshot.Index {
	whole := cluster.Facts
	part := *whole.Snapshot
	part.Pods = slices.Concat(s.Own, s.Others)
	part.HPAs, part.Workloads, part.Nodes, part.Events = nil, nil, nil, nil
	part.History, part.Watch = nil, nil
	part.VPAs, part.LimitRanges, part.Quotas = s.Policy.VPAs.All, nil, nil // admission has had its say
	part.Complete = withinNamespace(part.Complete, s.Object.Namespace)
	// A change acts on the pods' samples, and not on their counters.
	part.Sampled = false
	if s.Facts != nil {
		part.Workloads = append(part.Workloads, s.Facts)
	}
	if s.TemplateOwner != nil && s.TemplateOwner != s.Facts {
		part.Workloads = append(part.Workloads, s.TemplateOwner)
	}
	seen := map[string]bool{}
	for _, pod := range part.Pods {
		for _, event := range whole.EventsOf(pod.ID()) {
			if event.Reason == snapshot.ResizeCompleted || event.NodeAutoscaler() != "" {
				part.Events = append(part.Events, event)
			}
		}
		if node := whole.Node(pod.Node); node != nil && !seen[pod.Node] {
			seen[pod.Node] = true
			part.Nodes = append(part.Nodes, withNeighbors(node, cluster))
		}
	}
	if s.HPA != nil {
		part.HPAs = append([]*snapshot.HPA{s.HPA}, s.OverlappingHPAs...)
		part.Events = append(part.Events, whole.EventsOf(s.HPA.ID())...)
	}
	for _, rival := range s.OverlappingHPAs {
		if w := whole.Workload(rival.TargetID()); w != nil && rival.Target != s.HPA.Target {
			part.Workloads = append(part.Workloads, w)
		}
	}
	return snapshot.NewIndex(&part)
}

// withNeighbors keeps who else uses a node, since their pods are not part of the scene.
func withNeighbors(node *snapshot.Node, cluster *measure.Cluster) *snapshot.Node {
	clone := *node
	clone.Neighbors = cluster.Neighbors(node.Name)
	return &clone
}

// withinNamespace narrows the complete lists of pods, since a scene does not have all the pods of a node.
func withinNamespace(lists []snapshot.List, namespace string) []snapshot.List {
	lists = slices.Clone(lists)
	for i := range lists {
		if lists[i].Of == snapshot.ListedPods {
			lists[i].Namespace = cmp.Or(lists[i].Namespace, namespace)
		}
	}
	return lists
}
