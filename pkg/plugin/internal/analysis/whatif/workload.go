package whatif

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Workload is one workload with its pods, its HPA and its namespace policy. A simulation copies only this, so that its
// cost does not depend on the size of the snapshot.
type Workload struct {
	Object snapshot.Object
	// Own has the workload's pods, or one bare pod. foreign has the pods of other workloads that its HPA also selects.
	Own, foreign []*snapshot.Pod
	// Facts is the workload object, or nil if that was not read.
	Facts *snapshot.Workload
	// HPA is nil if no HPA scales the workload.
	HPA *snapshot.HPA
	// TemplateOwner is the workload that holds the pod template, or nil. It is usually the same as Facts.
	TemplateOwner *snapshot.Workload
	Policy        measure.NamespacePolicy
	// Node is the size of the node that a pod has to fit, as far as that is known.
	Node measure.Machine
	// AdmissionFailure is nil unless the workload's pods are being refused.
	AdmissionFailure *measure.AdmissionFailure
	// OverlappingHPAs are the other HPAs that select some of the pods.
	OverlappingHPAs []*snapshot.HPA
	// Sampled is true if the usage of some pods comes from --sample rather than from the metrics API.
	Sampled bool
}

// WorkloadOfHPA returns the workload that the HPA scales.
func WorkloadOfHPA(cluster *measure.Cluster, h *measure.HPA) Workload {
	w := WorkloadOf(cluster, h.TargetObject(), h.Own)
	w.foreign = withoutInvalidSamples(h.Foreign)
	w.HPA = h.HPA
	w.OverlappingHPAs = h.Overlapping
	return w
}

// WorkloadOf returns a workload or a bare pod with the given pods, and without an HPA.
func WorkloadOf(cluster *measure.Cluster, o snapshot.Object, own []*snapshot.Pod) Workload {
	w := Workload{Object: o, Own: withoutInvalidSamples(own), Facts: cluster.Facts.Workload(o.ID())}
	w.TemplateOwner = cluster.Facts.TemplateOwner(w.Facts)
	if w.Facts == nil && len(own) > 0 && o.Kind == "Job" {
		w.TemplateOwner = cluster.TemplateOwnerOf(own[0])
	}
	w.Policy = cluster.NamespacePolicy(o, own)
	w.Node = w.nodeFor(cluster)
	w.AdmissionFailure = cluster.AdmissionFailure(o)
	return w
}

// withoutInvalidSamples returns the pods without the usage of any pod whose sample is invalid, so that no change is
// sized or judged by such a sample.
func withoutInvalidSamples(pods []*snapshot.Pod) []*snapshot.Pod {
	pods = slices.Clone(pods)
	for i, pod := range pods {
		if pod.HasInvalidSample() {
			pods[i] = new(*pod)
			pods[i].Usage = nil
		}
	}
	return pods
}

// WorkloadOfPod returns the pod's workload, or the pod alone if it belongs to none.
func WorkloadOfPod(cluster *measure.Cluster, pod *snapshot.Pod) Workload {
	if cluster.Facts.Sampled {
		return workloadContaining(cluster, pod).asSampled()
	}
	return workloadContaining(cluster, pod)
}

// workloadContaining returns the pod's workload with the usage from the metrics API.
func workloadContaining(cluster *measure.Cluster, pod *snapshot.Pod) Workload {
	if h := cluster.HPAScaling(pod); h != nil {
		return WorkloadOfHPA(cluster, h)
	}
	if peers := cluster.Peers(pod); peers != nil {
		return WorkloadOf(cluster, snapshot.Object{Namespace: pod.Namespace, Ref: *pod.Workload()}, peers.Pods)
	}
	return WorkloadOf(cluster, pod.Object(), []*snapshot.Pod{pod})
}

// asSampled returns a copy of the workload in which each pod that --sample measured has that measurement as its usage.
// The simulation then starts from the same usage that the report shows.
func (w Workload) asSampled() Workload {
	w.Own = slices.Clone(w.Own)
	for i, pod := range w.Own {
		sample := cpu.SampleFromCounters(pod)
		if sample == nil {
			continue
		}
		// The cgroup counters lack the memory usage, which an HPA may scale on, so that is kept from the metrics API.
		for j, container := range sample.Containers {
			if read := pod.Latest().Container(container.Name); read != nil {
				sample.Containers[j].MemoryBytes = read.MemoryBytes
			}
		}
		w.Own[i] = new(*pod)
		w.Own[i].Usage = []snapshot.Sample{*sample}
		w.Sampled = true
	}
	return w
}

// serving returns the pods that reserve CPU and share the load. It leaves out pods that have finished or are being
// deleted, and pods of which only a usage is known.
func (w Workload) serving() []*snapshot.Pod {
	return slices.DeleteFunc(slices.Clone(w.Own), func(p *snapshot.Pod) bool {
		return p.Finished() || p.Deleting || p.From == snapshot.FromUsage
	})
}

// Replicas returns the workload's replica count, or else the number of its pods. The count in an HPA's status takes
// precedence over the count in a manifest.
func (w Workload) Replicas() int32 {
	var status *snapshot.HPAStatus
	if w.HPA != nil {
		status = w.HPA.Status
	}
	facts := w.Facts
	switch {
	case facts != nil && facts.Replicas != nil && (facts.Origin != snapshot.Manifest || status == nil):
		return *facts.Replicas
	case status != nil && status.Current != nil:
		return *status.Current
	}
	return int32(len(w.serving()))
}

// Template returns the workload's pod template, or nil if that is not known.
func (w Workload) Template() *snapshot.Template {
	if w.TemplateOwner == nil {
		return nil
	}
	return w.TemplateOwner.Template
}

// Spec returns the spec of the newest pod. Without pods, it returns the spec that the template would give a new pod, or
// nil if there is no template either.
func (w Workload) Spec() *snapshot.PodSpec {
	pods := w.serving()
	if len(pods) == 0 && w.Template() != nil {
		return w.Policy.Next(w.Draft())
	}
	if len(pods) == 0 {
		return nil
	}
	return &slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return a.StartedAt.Compare(b.StartedAt) }).PodSpec
}

// measured returns the serving pods whose usage is known.
func (w Workload) measured() []*snapshot.Pod {
	return slices.DeleteFunc(w.serving(), func(pod *snapshot.Pod) bool { return measure.Usage(pod) == nil })
}

// facts returns a snapshot of this workload alone, with the nodes and events that it needs from the whole snapshot.
func (w Workload) facts(cluster *measure.Cluster) *snapshot.Index {
	whole := cluster.Facts
	part := *whole.Snapshot
	part.Pods = slices.Concat(w.Own, w.foreign)
	part.HPAs, part.Workloads, part.Nodes, part.Events = nil, nil, nil, nil
	part.History, part.Watch = nil, nil
	part.VPAs = w.Policy.VPAs.All
	// Admission has been checked already, and its result is in AdmissionFailure.
	part.LimitRanges, part.Quotas = nil, nil
	part.Complete = withinNamespace(part.Complete, w.Object.Namespace)
	// A change acts on the pods' usage samples, so the usage must not be taken from their cgroup counters.
	part.Sampled = false
	if w.Facts != nil {
		part.Workloads = append(part.Workloads, w.Facts)
	}
	if w.TemplateOwner != nil && w.TemplateOwner != w.Facts {
		part.Workloads = append(part.Workloads, w.TemplateOwner)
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
	if w.HPA != nil {
		part.HPAs = append([]*snapshot.HPA{w.HPA}, w.OverlappingHPAs...)
		part.Events = append(part.Events, whole.EventsOf(w.HPA.ID())...)
	}
	for _, other := range w.OverlappingHPAs {
		if target := whole.Workload(other.TargetID()); target != nil && other.Target != w.HPA.Target {
			part.Workloads = append(part.Workloads, target)
		}
	}
	return snapshot.NewIndex(&part)
}

// withNeighbors returns a copy of the node that records which other workloads use it, since their pods are left out of
// the workload's snapshot.
func withNeighbors(node *snapshot.Node, cluster *measure.Cluster) *snapshot.Node {
	clone := *node
	clone.Neighbors = cluster.Neighbors(node.Name)
	return &clone
}

// withinNamespace narrows each list of pods that is marked as complete to one namespace, since the workload's snapshot
// does not have all the pods of a node.
func withinNamespace(lists []snapshot.List, namespace string) []snapshot.List {
	lists = slices.Clone(lists)
	for i := range lists {
		if lists[i].Of == snapshot.ListedPods {
			lists[i].Namespace = cmp.Or(lists[i].Namespace, namespace)
		}
	}
	return lists
}
