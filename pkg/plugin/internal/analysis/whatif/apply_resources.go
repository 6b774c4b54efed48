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

// Draft returns the spec of a new pod as it is written, with injected containers but before defaults and VPAs apply. It
// returns nil if that is not known.
func (w Workload) Draft() *snapshot.PodSpec { return w.Policy.Draft(w.Template()) }

// Next returns the spec that a new pod would have after the change, once defaults and VPAs apply. It returns nil if
// that is not known, or if the change does not fit the workload.
func (w Workload) Next(c setting.Change) *snapshot.PodSpec {
	// Simulate reports the error.
	next, _ := w.NextOrError(&c)
	return next
}

// NextOrError is like Next, but returns an error if the change does not fit the workload. It also fills in the name of
// the container that the change is for.
func (w Workload) NextOrError(c *setting.Change) (_ *snapshot.PodSpec, err error) {
	draft := w.Draft()
	if c.Template != nil {
		draft = w.Policy.DraftAfter(w.Template(), c.Template)
	}
	resized := w.pod(c.InPlace)
	if resized != nil {
		draft = resized.Clone()
	}
	if c.Request != nil || c.Limit != nil {
		if c.Container, err = resolveContainer(draft, c.Container); err != nil {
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
	return w.Policy.Next(draft), nil
}

// resolveContainer returns the name of the container that a change is for, given the name that the user asked for, if
// any. An empty result stands for the pod-level resources.
func resolveContainer(spec *snapshot.PodSpec, asked string) (string, error) {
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

// applyResources writes a request and a limit to the named container of the spec, or to its pod-level resources.
func applyResources(r setting.Resources, spec *snapshot.PodSpec) {
	if r.Container == "" && spec.PodLevel != nil {
		overwrite(r, &spec.PodLevel.Resources)
	} else if c := spec.Container(r.Container); c != nil {
		overwrite(r, &c.Resources)
	}
}

// overwrite writes the request and the limit that r sets. A limit of zero removes the limit. A request that is omitted
// follows the limit, as it does in the API server.
func overwrite(r setting.Resources, settings *snapshot.Resources) {
	settings.Limit = cmp.Or(r.Limit, settings.Limit)
	if ptr.Equal(r.Limit, new(int64(0))) {
		settings.Limit = nil
	}
	settings.RequestImplicit = r.Request == nil &&
		(settings.RequestImplicit || settings.Request == nil && settings.Limit != nil)
	settings.Request = cmp.Or(r.Request, settings.Request)
	if settings.RequestImplicit {
		settings.Request = settings.Limit
	}
}

// setResources gives the pods the resources in next, and writes the change to the template. A rollout updates every
// container, since it also brings the earlier changes to the template that have not reached the pods.
func (w Workload) setResources(c setting.Change, next *snapshot.PodSpec) {
	rollsOut := w.Template() != nil && c.InPlace == ""
	changed := func(container string) bool {
		return rollsOut || slices.ContainsFunc(c.Containers(), func(r setting.Resources) bool {
			return r.Container == container
		})
	}
	for _, pod := range w.Own {
		if c.InPlace != "" && c.InPlace != pod.Name {
			continue
		}
		was := cpu.SchedulerRequest(pod)
		if c.Template != nil {
			copyAllButCPU(pod, next)
		}
		copyResources(pod, next, changed)
		reschedule(pod, was)
	}
	if c.Template != nil {
		w.Template().PodSpec = *c.Template.Clone()
	}
	for _, r := range c.Containers() {
		if rollsOut {
			applyResources(r, &w.Template().PodSpec)
		}
	}
}

// copyResources gives the changed containers of a pod the CPU resources that they have in next. It also updates the
// QoS class, which depends on those.
func copyResources(pod *snapshot.Pod, next *snapshot.PodSpec, changed func(container string) bool) {
	// set copies the request and the limit, and reports whether they differed.
	set := func(into *snapshot.Resources, from snapshot.Resources, decidesClass bool) (differs bool) {
		differs = !into.SameCPU(&from)
		into.Request, into.Limit = from.Request, from.Limit
		if differs && decidesClass && pod.QOS == snapshot.Guaranteed && !ptr.Equal(from.Request, from.Limit) {
			pod.QOS = "Burstable"
		}
		return differs
	}
	if level := pod.PodLevel; level != nil && next.PodLevel != nil && changed("") {
		differed := set(&level.Resources, next.PodLevel.Resources, true)
		if differed {
			level.InForce = nil
		}
	}
	for i := range pod.Containers {
		c := &pod.Containers[i]
		from := next.Container(c.Name)
		if from == nil || !changed(c.Name) {
			continue
		}
		differed := set(&c.Resources, from.Resources, pod.PodLevel == nil)
		if differed {
			c.RequestDefaulted, c.LimitDefaulted = from.RequestDefaulted, from.LimitDefaulted
			c.InForce, c.Allocated = nil, nil
		}
	}
}

// reschedule updates what depends on the pod's place on a node, if the pod's request is no longer the one that it was.
func reschedule(pod *snapshot.Pod, was *int64) {
	if request := cpu.SchedulerRequest(pod); !ptr.Equal(was, request) {
		pod.Unschedulable, pod.Resize = nil, nil
		if pod.Provisioned != nil {
			pod.Provisioned = new(fargateSizeAfter(*pod.Provisioned, was, request))
		}
	}
}

// fargateSizeAfter returns a pod's Fargate size once its request has changed. A size that is larger than the old
// request needs does not shrink, because the pod's memory must have required it.
func fargateSizeAfter(size int64, was, request *int64) int64 {
	if size > cpu.FargateSize(ptr.Deref(was, 0)) {
		return max(size, cpu.FargateSize(ptr.Deref(request, 0)))
	}
	return cpu.FargateSize(ptr.Deref(request, 0))
}
