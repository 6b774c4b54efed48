package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Draft is the next pod as it is written, or nil.
func (s Workload) Draft() *snapshot.PodSpec { return s.Policy.Draft(s.Template()) }

// Next is the pod that the workload would make after a change. It is nil if nothing says what that is like.
func (s Workload) Next(c setting.Change) *snapshot.PodSpec {
	next, _ := s.NextOrError(&c) // Try reports the error
	return next
}

// NextOrError also settles which container the change is for.
func (s Workload) NextOrError(c *setting.Change) (_ *snapshot.PodSpec, err error) {
	draft, resized := s.Draft(), s.pod(c.InPlace)
	if resized != nil {
		draft = resized.Clone()
	}
	if c.Request != nil || c.Limit != nil {
		if c.Container, err = containerIn(draft, c.Container); err != nil {
			return nil, err
		}
	}
	if draft == nil {
		return nil, nil
	}
	for _, r := range c.Containers() {
		applyResources(r, draft)
	}
	if resized != nil {
		return draft, nil
	}
	return s.Policy.Next(draft), nil
}

// containerIn settles which container a change is for. No name is the pod's own settings.
func containerIn(spec *snapshot.PodSpec, asked string) (string, error) {
	if spec == nil {
		return "", errors.New("request and limit need the pods or their template, and the input has neither")
	}
	var names []string
	for _, c := range spec.LongRunning() {
		names = append(names, c.Name)
	}
	switch {
	case asked != "" && spec.Container(asked) == nil:
		return "", fmt.Errorf("no container is named %q; there is %s", asked, words.List(names))
	case asked != "" || spec.PodLevel != nil:
		return asked, nil
	case len(names) == 1:
		return names[0], nil
	}
	return "", fmt.Errorf("request and limit need -c, because there are several containers: %s", words.List(names))
}

func applyResources(r setting.Resources, spec *snapshot.PodSpec) {
	if r.Container == "" && spec.PodLevel != nil {
		overwrite(r, &spec.PodLevel.Resources)
	} else if c := spec.Container(r.Container); c != nil {
		overwrite(r, &c.Resources)
	}
}

func overwrite(r setting.Resources, settings *snapshot.Resources) {
	if settings.Limit = cmp.Or(r.Limit, settings.Limit); ptr.Equal(r.Limit, new(int64(0))) {
		settings.Limit = nil
	}
	settings.RequestFollows = r.Request == nil &&
		(settings.RequestFollows || settings.Request == nil && settings.Limit != nil)
	if settings.Request = cmp.Or(r.Request, settings.Request); settings.RequestFollows {
		settings.Request = settings.Limit
	}
}

// setResources makes the pods like the next one. A new template brings all that is waiting in it.
func (s Workload) setResources(c setting.Change, next *snapshot.PodSpec) {
	rollsOut := s.Template() != nil && c.InPlace == ""
	changed := func(container string) bool {
		return rollsOut || slices.ContainsFunc(c.Containers(), func(r setting.Resources) bool {
			return r.Container == container
		})
	}
	for _, pod := range s.Own {
		if c.InPlace == "" || c.InPlace == pod.Name {
			takeOver(pod, next, changed)
		}
	}
	for _, r := range c.Containers() {
		if rollsOut {
			applyResources(r, &s.Template().PodSpec)
		}
	}
}

func takeOver(pod *snapshot.Pod, next *snapshot.PodSpec, changed func(container string) bool) {
	was := cpu.SchedulerRequest(pod)
	take := func(into *snapshot.Resources, from snapshot.Resources, decidesClass bool) (differs bool) {
		differs = !into.SameCPU(&from)
		into.Request, into.Limit = from.Request, from.Limit
		if differs && decidesClass && pod.QOS == snapshot.Guaranteed && !ptr.Equal(from.Request, from.Limit) {
			pod.QOS = "Burstable"
		}
		return differs
	}
	if level := pod.PodLevel; level != nil && next.PodLevel != nil && changed("") &&
		take(&level.Resources, next.PodLevel.Resources, true) {
		level.InForce = nil
	}
	for i := range pod.Containers {
		c, from := &pod.Containers[i], next.Container(pod.Containers[i].Name)
		if from != nil && changed(c.Name) && take(&c.Resources, from.Resources, pod.PodLevel == nil) {
			c.RequestDefaulted, c.LimitDefaulted = from.RequestDefaulted, from.LimitDefaulted
			c.InForce, c.Allocated = nil, nil
		}
	}
	if request := cpu.SchedulerRequest(pod); !ptr.Equal(was, request) {
		pod.Unschedulable, pod.Resize = nil, nil
		if pod.Provisioned != nil {
			pod.Provisioned = new(provisioned(*pod.Provisioned, was, request))
		}
	}
}

// provisioned keeps a Fargate size that the old request does not explain, because memory forced it.
func provisioned(size int64, was, request *int64) int64 {
	if size > cpu.FargateSize(ptr.Deref(was, 0)) {
		return max(size, cpu.FargateSize(ptr.Deref(request, 0)))
	}
	return cpu.FargateSize(ptr.Deref(request, 0))
}
