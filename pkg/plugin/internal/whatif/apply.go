package whatif

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// apply returns the scene just after the change, before any HPA acts. It leaves its receiver as it was.
// Total demand is taken to stay the same, apart from Load, and to spread evenly over a new number of pods.
func (s Scene) apply(c Change) (Scene, error) {
	then := s.clone()
	for _, resources := range c.Containers() {
		if err := then.setResources(resources); err != nil {
			return Scene{}, err
		}
	}
	before := s.Replicas()
	after := ptr.Deref(c.Replicas, before)
	if after != before {
		then.setReplicas(after)
	}
	for i, pod := range then.Own {
		var was *snapshot.Pod
		if before == after {
			was = s.Own[i]
		}
		setUse(pod, was, c.load())
	}
	if then.HPA == nil {
		if c.Target != nil {
			return Scene{}, errors.New("target needs an HPA, and none scales these pods")
		}
		return then, nil
	}
	if err := changeHPA(then.HPA, c); err != nil {
		return Scene{}, err
	}
	rescaleStatus(then.HPA, s.Spec(), then.Spec(), c.load(), before, after)
	return then, nil
}

// clone copies all that a change may write to.
func (s Scene) clone() Scene {
	clone := Scene{Others: s.Others, Rivals: s.Rivals, Sampled: s.Sampled}
	for _, pod := range s.Own {
		clone.Own = append(clone.Own, clonePod(pod))
	}
	if s.Workload != nil {
		clone.Workload = new(*s.Workload)
		if t := s.Workload.Template; t != nil {
			clone.Workload.Template = &snapshot.Template{Labels: t.Labels, PodSpec: cloneSpec(t.PodSpec)}
		}
	}
	if s.HPA != nil {
		clone.HPA = new(*s.HPA)
		clone.HPA.Metrics = slices.Clone(s.HPA.Metrics)
	}
	return clone
}

func cloneSpec(spec snapshot.PodSpec) snapshot.PodSpec {
	spec.Containers = slices.Clone(spec.Containers)
	if spec.PodLevel != nil {
		spec.PodLevel = new(*spec.PodLevel)
	}
	return spec
}

func clonePod(pod *snapshot.Pod) *snapshot.Pod {
	clone := *pod
	clone.PodSpec, clone.Usage = cloneSpec(pod.PodSpec), slices.Clone(pod.Usage)
	if sample := clone.Latest(); sample != nil {
		sample.Containers = slices.Clone(sample.Containers)
	}
	return &clone
}

// setReplicas replaces the pods with copies of one, which share the present total.
func (s *Scene) setReplicas(replicas int32) {
	if w := s.Workload; w != nil {
		w.Replicas, w.ManifestReplicas, w.ReplicasWriters = &replicas, nil, nil
		if w.StatusReplicas != nil {
			w.StatusReplicas = &replicas
		}
	}
	serving := s.serving()
	if len(serving) == 0 || serving[0].Origin == snapshot.FromTemplate {
		return
	}
	totals := demandOf(serving)
	counts := func(p *snapshot.Pod) bool { return p.Ready.IsTrue() && p.Latest() != nil }
	model := serving[max(0, slices.IndexFunc(serving, counts))]
	s.Own = make([]*snapshot.Pod, replicas)
	for i := range s.Own {
		pod := clonePod(model)
		if i < len(serving) {
			pod.Name, pod.Node = serving[i].Name, serving[i].Node
		} else {
			pod.Name, pod.Node = fmt.Sprintf("new-%d", i-len(serving)+1), ""
		}
		if sample := pod.Latest(); sample != nil {
			for j, container := range sample.Containers {
				sample.Containers[j].Nanocores = new(int64(totals[container.Name] / float64(replicas)))
			}
		}
		s.Own[i] = pod
	}
}
