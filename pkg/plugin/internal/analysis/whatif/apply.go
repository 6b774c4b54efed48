package whatif

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// apply returns a copy of the workload as it is just after the change, before any HPA acts. The total demand is assumed
// to stay the same, apart from the change's load factor, and to spread evenly over a new number of pods.
func (w Workload) apply(c setting.Change) (Workload, error) {
	next, err := w.NextOrError(&c)
	if err != nil {
		return Workload{}, err
	}
	changed := w.clone()
	changed.Policy.Rules = w.rulesAfter(c)
	changed.AdmissionFailure = w.AdmissionFailureAfter(c, next)
	if c.SetsResources() {
		changed.setResources(c, next)
	}
	replicas := ptr.Deref(c.Replicas, w.Replicas())
	before, after := w.podsFor(w.Replicas()), changed.podsFor(replicas)
	countChanged := after != before || replicas != w.Replicas()
	if countChanged {
		changed.setReplicas(replicas, after)
	}
	for i, pod := range changed.Own {
		var was *snapshot.Pod
		if !countChanged {
			was = w.Own[i]
		}
		scaleUsage(pod, was, c.LoadFactor())
	}
	changed.HPA, err = ChangeHPA(w.HPA, c)
	if changed.HPA == nil {
		return changed, err
	}
	spread := 1.0
	if countChanged && changed.HPA.Status != nil {
		spread = float64(before) / float64(max(after, 1))
		changed.HPA.Status = &snapshot.HPAStatus{
			Current: &replicas, Desired: &replicas, ScalingActive: changed.HPA.Status.ScalingActive,
		}
	}
	rescaleStatus(changed.HPA, w.Spec(), changed.Spec(), c.LoadFactor(), spread)
	return changed, nil
}

// podsFor returns how many of the replicas get a pod, given any admission failure. If no pod at all can be created, it
// returns all replicas, so that the report shows what they would be like.
func (w Workload) podsFor(replicas int32) int32 {
	if w.AdmissionFailure == nil || w.AdmissionFailure.Possible == 0 {
		return replicas
	}
	return min(replicas, w.AdmissionFailure.Possible)
}

// clone copies everything that a change may write to, except for the HPA, which ChangeHPA copies.
func (w Workload) clone() Workload {
	clone := w
	clone.Own = nil
	for _, pod := range w.Own {
		clone.Own = append(clone.Own, clonePod(pod))
	}
	if w.Facts != nil {
		clone.Facts = new(*w.Facts)
	}
	if w.TemplateOwner != nil {
		clone.TemplateOwner = clone.Facts
		if w.TemplateOwner != w.Facts {
			clone.TemplateOwner = new(*w.TemplateOwner)
		}
		if t := w.TemplateOwner.Template; t != nil {
			clone.TemplateOwner.Template = &snapshot.Template{Labels: t.Labels, PodSpec: *t.Clone()}
		}
	}
	return clone
}

// clonePod copies a pod deeply enough that its spec and its latest sample can be changed.
func clonePod(pod *snapshot.Pod) *snapshot.Pod {
	clone := *pod
	clone.PodSpec = *pod.Clone()
	clone.Usage = slices.Clone(pod.Usage)
	if sample := clone.Latest(); sample != nil {
		sample.Containers = slices.Clone(sample.Containers)
	}
	return &clone
}

// setReplicas sets the replica count, and replaces the pods with the given number of copies of one pod. The copies
// split the present total usage evenly.
func (w *Workload) setReplicas(replicas, pods int32) {
	if facts := w.Facts; facts != nil {
		facts.Replicas = &replicas
		facts.ManifestReplicas, facts.ReplicasWriters = nil, nil
		if facts.StatusReplicas != nil {
			facts.StatusReplicas = &pods
			facts.Rollout.Refused = nil
		}
	}
	serving := w.serving()
	if len(serving) == 0 || serving[0].From == snapshot.FromTemplate {
		return
	}
	totals := demandOf(serving)
	hasReadySample := func(p *snapshot.Pod) bool { return p.Ready.IsTrue() && p.Latest() != nil }
	model := serving[max(0, slices.IndexFunc(serving, hasReadySample))]
	w.Own = make([]*snapshot.Pod, min(pods, setting.MaxReplicas))
	for i := range w.Own {
		pod := clonePod(model)
		if i < len(serving) {
			pod.Name, pod.Node = serving[i].Name, serving[i].Node
			pod.ReportedThrottling = serving[i].ReportedThrottling
		} else {
			pod.Name, pod.Node = fmt.Sprintf("new-%d", i-len(serving)+1), ""
			pod.ReportedThrottling = nil
		}
		if sample := pod.Latest(); sample != nil {
			for j, container := range sample.Containers {
				sample.Containers[j].Nanocores = new(int64(totals[container.Name] / float64(pods)))
			}
		}
		w.Own[i] = pod
	}
}
