package measure

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NamespacePolicy holds what can change or refuse a workload's next pod on admission: the namespace's LimitRanges and
// quotas, and the workload's VPAs.
type NamespacePolicy struct {
	Rules admission.Rules
	VPAs  VPAs
	// NewestPod is the workload's newest pod, or nil. That pod shows what admission adds to the template, such as
	// sidecars.
	NewestPod *snapshot.Pod
}

// NamespacePolicy returns the policy that applies to a workload or a bare pod. own lists the object's pods.
func (c *Cluster) NamespacePolicy(o snapshot.Object, own []*snapshot.Pod) NamespacePolicy {
	p := NamespacePolicy{Rules: c.rulesOf(o.Namespace), NewestPod: newest(own)}
	if p.NewestPod != nil && isManifest(p.NewestPod) {
		p.Rules = c.manifestsIn(o.Namespace).rulesFor(o)
	}
	if p.NewestPod != nil && o.Kind == "Job" {
		o.Ref = p.NewestPod.TopOwner()
	}
	p.VPAs = c.vpasOf(o.Namespace, o.Ref, p.NewestPod)
	return p
}

// rulesOf returns the LimitRanges and quotas of a namespace. The result is cached.
func (c *Cluster) rulesOf(namespace string) admission.Rules {
	if _, known := c.rules[namespace]; !known {
		c.rules[namespace] = admission.RulesOf(c.Facts.Snapshot, namespace)
	}
	return c.rules[namespace]
}

// newest returns the pod that started last, or nil. It skips finished pods, and pods that are known only from a sample.
func newest(pods []*snapshot.Pod) (found *snapshot.Pod) {
	for _, pod := range pods {
		described := pod.From != snapshot.FromUsage && !pod.Finished()
		if described && (found == nil || pod.StartedAt.After(found.StartedAt)) {
			found = pod
		}
	}
	return found
}

// Draft returns the spec of the next pod before defaults and VPAs apply: the template plus the injected containers. If
// the template is nil, the newest pod stands in for it. Draft returns nil if there is neither.
func (p NamespacePolicy) Draft(template *snapshot.Template) *snapshot.PodSpec {
	switch {
	case p.NewestPod == nil && template == nil:
		return nil
	case p.NewestPod == nil:
		return template.Clone()
	case template == nil:
		return asWritten(&p.NewestPod.PodSpec)
	}
	draft, newestSpec := template.Clone(), asWritten(&p.NewestPod.PodSpec)
	draft.PriorityClass = cmp.Or(draft.PriorityClass, newestSpec.PriorityClass)
	if draft.RuntimeClass == newestSpec.RuntimeClass {
		draft.Overhead = newestSpec.Overhead
	}
	// If the newest pod lacks one of the template's containers, its other containers may be from an older template.
	older := slices.ContainsFunc(draft.Containers, func(c snapshot.Container) bool {
		return newestSpec.Container(c.Name) == nil
	})
	for _, c := range newestSpec.Containers {
		own := draft.Container(c.Name)
		switch {
		case own == nil && (!older || c.Injector != ""):
			draft.Containers = append(draft.Containers, c)
		case own != nil && c.Injector != "": // The template's values override those of the service mesh.
			own.Request, own.Limit = cmp.Or(own.Request, c.Request), cmp.Or(own.Limit, c.Limit)
			own.MemoryRequest, own.MemoryLimit = c.MemoryRequest, c.MemoryLimit
		}
	}
	return draft
}

// DraftAfter is like Draft, once the template next has replaced the template was. The newest pod shows only what
// admission adds to was: a container that next removes is not taken for an injected one.
func (p NamespacePolicy) DraftAfter(was, next *snapshot.Template) *snapshot.PodSpec {
	draft := p.Draft(next)
	draft.Containers = draft.Containers[:len(next.Containers)]
	for _, c := range p.Draft(was).Containers {
		injected := was.Container(c.Name) == nil
		if injected && draft.Container(c.Name) == nil {
			draft.Containers = append(draft.Containers, c)
		}
	}
	if was.PriorityClass != "" {
		draft.PriorityClass = next.PriorityClass
	}
	return draft
}

// asWritten returns a copy of an admitted spec without the LimitRange defaults and without the values that the kubelet
// reports.
func asWritten(admitted *snapshot.PodSpec) *snapshot.PodSpec {
	spec := admitted.Clone()
	if spec.PodLevel != nil {
		spec.PodLevel.InForce = nil
	}
	for i := range spec.Containers {
		c := &spec.Containers[i]
		if c.RequestDefaulted {
			c.Request = nil
		}
		if c.LimitDefaulted {
			c.Limit = nil
		}
		c.RequestDefaulted, c.LimitDefaulted = false, false
		c.InForce, c.Allocated = nil, nil
	}
	return spec
}

// Defaulted returns the draft with the LimitRange defaults applied. If the LimitRanges were not read, it copies the
// defaults that the newest pod received.
func (p NamespacePolicy) Defaulted(draft *snapshot.PodSpec) *snapshot.PodSpec {
	spec := p.Rules.WithDefaults(draft)
	if p.NewestPod == nil || p.Rules.LimitRangesRead {
		return spec
	}
	for _, seen := range p.NewestPod.Containers {
		c := spec.Container(seen.Name)
		if c != nil && c.Request == nil && seen.RequestDefaulted {
			c.Request, c.RequestDefaulted = seen.Request, true
		}
		if c != nil && c.Limit == nil && seen.LimitDefaulted {
			c.Limit, c.LimitDefaulted = seen.Limit, true
		}
	}
	return spec
}

// Next returns the spec that a draft has after the defaults and the VPAs apply, once any start-up boost is over.
func (p NamespacePolicy) Next(draft *snapshot.PodSpec) *snapshot.PodSpec {
	next := p.Defaulted(draft)
	p.VPAs.admit(next, p.VPAOf)
	return next
}

// VPAOf returns how a VPA controls the CPU of a container in the next pod, or nil if no VPA does.
func (p NamespacePolicy) VPAOf(c *snapshot.Container) *VPAControl {
	if p.NewestPod != nil {
		c = cmp.Or(p.NewestPod.Container(c.Name), c)
	}
	return p.VPAs.Of(c)
}
