package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Scene is one workload and what surrounds it. It is small, so that many changes can be tried.
type Scene struct {
	// Own are the workload's pods, or a bare pod. Others only share its HPAs' selectors.
	Own, Others []*snapshot.Pod
	// Workload is nil if it was not read.
	Workload *snapshot.Workload
	HPAs     []*snapshot.HPA
}

// Apply returns the scene just after the change, before any HPA acts. It leaves its receiver as it was.
// Total demand is taken to stay the same, apart from Load, and to spread evenly over a new number of pods.
func (s Scene) Apply(c Change) (Scene, error) {
	then := Scene{Others: s.Others}
	for _, pod := range s.Own {
		then.Own = append(then.Own, clonePod(pod))
	}
	if s.Workload != nil {
		then.Workload = new(*s.Workload)
		if template := s.Workload.Template; template != nil {
			then.Workload.Template = &snapshot.Template{Labels: template.Labels, PodSpec: cloneSpec(template.PodSpec)}
		}
	}
	for _, resources := range append([]Resources{c.Resources}, c.More...) {
		if err := then.setResources(resources); err != nil {
			return Scene{}, err
		}
	}
	before, after := s.Replicas(), s.Replicas()
	if c.Replicas != nil && *c.Replicas != before {
		after = *c.Replicas
		then.setReplicas(after)
	}
	load := 1.0
	if c.Load != nil {
		load = *c.Load
	}
	for i, pod := range then.Own {
		var was *snapshot.Pod
		if before == after {
			was = s.Own[i]
		}
		setUse(pod, was, load)
	}
	for _, hpa := range s.HPAs {
		changed, err := changeHPA(hpa, c)
		if err != nil {
			return Scene{}, err
		}
		rescaleStatus(changed, s.Spec(), then.Spec(), load, before, after)
		then.HPAs = append(then.HPAs, changed)
	}
	if c.Target != nil && len(s.HPAs) == 0 {
		return Scene{}, errors.New("target needs an HPA, and none scales these pods")
	}
	return then, nil
}

// Serving are the pods that hold CPU and share the load.
func (s Scene) Serving() []*snapshot.Pod {
	return slices.DeleteFunc(slices.Clone(s.Own), func(p *snapshot.Pod) bool { return p.Finished() || p.Deleting || p.Origin == snapshot.FromUsage })
}

// Replicas is the workload's count, or else the number of its pods.
func (s Scene) Replicas() int32 {
	if w := s.Workload; w != nil && w.Replicas != nil && (w.StatusReplicas != nil || len(s.HPAs) == 0 || s.HPAs[0].Status == nil) {
		return *w.Replicas
	}
	for _, hpa := range s.HPAs {
		if hpa.Status != nil && hpa.Status.Current != nil {
			return *hpa.Status.Current
		}
	}
	return int32(len(s.Serving()))
}

// Spec is that of the newest pod, or else the template's, or nil.
func (s Scene) Spec() *snapshot.PodSpec {
	if pods := s.Serving(); len(pods) > 0 {
		return &slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return a.StartedAt.Compare(b.StartedAt) }).PodSpec
	}
	if s.Workload != nil && s.Workload.Template != nil {
		return &s.Workload.Template.PodSpec
	}
	return nil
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

func (s Scene) setResources(r Resources) error {
	if r.Request == nil && r.Limit == nil {
		return nil
	}
	typical := s.Spec()
	if typical == nil {
		return errors.New("request and limit need the pods or their template, and the input has neither")
	}
	var names []string
	for _, c := range typical.LongRunning() {
		names = append(names, c.Name)
	}
	switch {
	case r.Container == "" && typical.PodLevel != nil:
	case r.Container == "" && len(names) == 1:
		r.Container = names[0]
	case r.Container == "":
		return fmt.Errorf("request and limit need -c, because there are several containers: %s", words.List(names))
	case typical.Container(r.Container) == nil:
		return fmt.Errorf("no container is named %q; there is %s", r.Container, words.List(names))
	}
	for _, pod := range s.Own {
		was := cpu.SchedulerRequest(pod)
		if err := r.applyTo(&pod.PodSpec); err != nil {
			return err
		}
		if !reflect.DeepEqual(was, cpu.SchedulerRequest(pod)) {
			pod.Unschedulable, pod.Resize = nil, nil
		}
	}
	if s.Workload != nil && s.Workload.Template != nil {
		return r.applyTo(&s.Workload.Template.PodSpec)
	}
	return nil
}

func (r Resources) applyTo(spec *snapshot.PodSpec) error {
	container := spec.Container(r.Container)
	var settings *snapshot.Resources
	switch {
	case container != nil:
		settings = &container.Resources
	case r.Container == "" && spec.PodLevel != nil:
		settings = &spec.PodLevel.Resources
	default:
		return nil
	}
	was := *settings
	settings.Request, settings.Limit = cmp.Or(r.Request, was.Request), cmp.Or(r.Limit, was.Limit)
	if r.Limit != nil && *r.Limit == 0 {
		settings.Limit = nil
	}
	if settings.Request == nil {
		settings.Request = settings.Limit // as the API server defaults it
	}
	if settings.Limit != nil && *settings.Limit > 0 && *settings.Request > *settings.Limit {
		return fmt.Errorf("a request of %s is above a limit of %s, which Kubernetes refuses; set both", cpu.Format(*settings.Request), cpu.Format(*settings.Limit))
	}
	if container != nil && !reflect.DeepEqual(was, *settings) {
		container.InForce, container.Allocated = nil, nil
		container.RequestDefaulted, container.LimitDefaulted = container.RequestDefaulted && r.Request == nil, container.LimitDefaulted && r.Limit == nil
	}
	return nil
}

// setReplicas replaces the pods with copies of one, which share the present total.
func (s *Scene) setReplicas(replicas int32) {
	if w := s.Workload; w != nil {
		w.Replicas, w.ManifestReplicas, w.ReplicasWriters = &replicas, nil, nil
		if w.StatusReplicas != nil {
			w.StatusReplicas = &replicas
		}
	}
	serving := s.Serving()
	if len(serving) == 0 || serving[0].Origin == snapshot.FromTemplate {
		return
	}
	totals := Demand(serving)
	model := serving[max(0, slices.IndexFunc(serving, func(p *snapshot.Pod) bool { return p.Ready.IsTrue() && p.Latest() != nil }))]
	s.Own = make([]*snapshot.Pod, replicas)
	for i := range s.Own {
		pod := clonePod(model)
		if i < len(serving) {
			pod.Name, pod.Node = serving[i].Name, serving[i].Node
		} else {
			pod.Name, pod.Node = fmt.Sprintf("new-%d", i-len(serving)+1), ""
		}
		if sample := pod.Latest(); sample != nil {
			for j := range sample.Containers {
				sample.Containers[j].Nanocores = new(int64(totals[sample.Containers[j].Name] / float64(replicas)))
			}
		}
		s.Own[i] = pod
	}
}
