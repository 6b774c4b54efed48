package whatif

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// apply returns the scene just after the change, before any HPA acts. It leaves its receiver as it was.
// Total demand is taken to stay the same, apart from Load, and to spread evenly over a new number of pods.
func (s Workload) apply(c setting.Change) (Workload, error) {
	next, err := s.NextOrError(&c)
	if err != nil {
		return Workload{}, err
	}
	then := s.clone()
	then.Policy.Rules, then.AdmissionFailure = s.rulesAfter(c), s.AdmissionFailureAfter(c, next)
	if len(c.Containers()) > 0 {
		then.setResources(c, next)
	}
	replicas := ptr.Deref(c.Replicas, s.Replicas())
	before, after := s.podsFor(s.Replicas()), then.podsFor(replicas)
	recounted := after != before || replicas != s.Replicas()
	if recounted {
		then.setReplicas(replicas, after)
	}
	for i, pod := range then.Own {
		var was *snapshot.Pod
		if !recounted {
			was = s.Own[i]
		}
		setUse(pod, was, c.LoadFactor())
	}
	if then.HPA, err = ChangeHPA(s.HPA, c); then.HPA == nil {
		return then, err
	}
	spread := 1.0
	if recounted && then.HPA.Status != nil {
		spread = float64(before) / float64(max(after, 1))
		then.HPA.Status = &snapshot.HPAStatus{
			Current: &replicas, Desired: &replicas, ScalingActive: then.HPA.Status.ScalingActive,
		}
	}
	rescaleStatus(then.HPA, s.Spec(), then.Spec(), c.LoadFactor(), spread)
	return then, nil
}

// podsFor is how many of the replicas get a pod. Where none can be made, they are shown as if they could.
func (s Workload) podsFor(replicas int32) int32 {
	if s.AdmissionFailure == nil || s.AdmissionFailure.Possible == 0 {
		return replicas
	}
	return min(replicas, s.AdmissionFailure.Possible)
}

// clone copies all that a change may write to, but for the HPA.
func (s Workload) clone() Workload {
	clone := s
	clone.Own = nil
	for _, pod := range s.Own {
		clone.Own = append(clone.Own, clonePod(pod))
	}
	if s.Facts != nil {
		clone.Facts = new(*s.Facts)
	}
	if s.TemplateOwner != nil {
		if clone.TemplateOwner = clone.Facts; s.TemplateOwner != s.Facts {
			clone.TemplateOwner = new(*s.TemplateOwner)
		}
		if t := s.TemplateOwner.Template; t != nil {
			clone.TemplateOwner.Template = &snapshot.Template{Labels: t.Labels, PodSpec: *t.Clone()}
		}
	}
	return clone
}

func clonePod(pod *snapshot.Pod) *snapshot.Pod {
	clone := *pod
	clone.PodSpec, clone.Usage = *pod.Clone(), slices.Clone(pod.Usage)
	if sample := clone.Latest(); sample != nil {
		sample.Containers = slices.Clone(sample.Containers)
	}
	return &clone
}

// setReplicas replaces the pods with copies of one, which share the present total.
func (s *Workload) setReplicas(replicas, pods int32) {
	if w := s.Facts; w != nil {
		w.Replicas, w.ManifestReplicas, w.ReplicasWriters = &replicas, nil, nil
		if w.StatusReplicas != nil {
			w.StatusReplicas, w.Rollout.Refused = &pods, nil
		}
	}
	serving := s.serving()
	if len(serving) == 0 || serving[0].From == snapshot.FromTemplate {
		return
	}
	totals := demandOf(serving)
	counts := func(p *snapshot.Pod) bool { return p.Ready.IsTrue() && p.Latest() != nil }
	model := serving[max(0, slices.IndexFunc(serving, counts))]
	s.Own = make([]*snapshot.Pod, min(pods, setting.MaxReplicas))
	for i := range s.Own {
		pod := clonePod(model)
		if i < len(serving) {
			pod.Name, pod.Node = serving[i].Name, serving[i].Node
		} else {
			pod.Name, pod.Node = fmt.Sprintf("new-%d", i-len(serving)+1), ""
		}
		if sample := pod.Latest(); sample != nil {
			for j, container := range sample.Containers {
				sample.Containers[j].Nanocores = new(int64(totals[container.Name] / float64(pods)))
			}
		}
		s.Own[i] = pod
	}
}
