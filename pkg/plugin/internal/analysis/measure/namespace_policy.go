package measure

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NamespacePolicy are what stands between a workload's template and its next pod.
type NamespacePolicy struct {
	Rules admission.Rules
	VPAs  VPAs
	// Model is its newest pod, which shows what admission adds unseen. It is nil if there is none.
	Model *snapshot.Pod
}

// NamespacePolicy are those of a workload or a bare pod, with the given pods of its own.
func (c *Cluster) NamespacePolicy(o snapshot.Object, own []*snapshot.Pod) NamespacePolicy {
	s := NamespacePolicy{Rules: c.rulesOf(o.Namespace), Model: newest(own)}
	if s.Model != nil && isManifest(s.Model) {
		s.Rules = c.manifestsIn(o.Namespace).rulesFor(o)
	}
	if s.Model != nil && o.Kind == "Job" {
		o.Ref = s.Model.TopOwner()
	}
	s.VPAs = c.vpasOf(o.Namespace, o.Ref, s.Model)
	return s
}

func (c *Cluster) rulesOf(namespace string) admission.Rules {
	if _, known := c.rules[namespace]; !known {
		c.rules[namespace] = admission.RulesOf(c.Facts.Snapshot, namespace)
	}
	return c.rules[namespace]
}

func newest(pods []*snapshot.Pod) (found *snapshot.Pod) {
	for _, pod := range pods {
		described := pod.From != snapshot.FromUsage && !pod.Finished()
		if described && (found == nil || pod.StartedAt.After(found.StartedAt)) {
			found = pod
		}
	}
	return found
}

// Draft is the next pod as it is written, with the containers that are injected. Without a template the model stands
// in for it. It is nil if there is neither.
func (s NamespacePolicy) Draft(template *snapshot.Template) *snapshot.PodSpec {
	switch {
	case s.Model == nil && template == nil:
		return nil
	case s.Model == nil:
		return template.Clone()
	case template == nil:
		return asWritten(&s.Model.PodSpec)
	}
	draft, model := template.Clone(), asWritten(&s.Model.PodSpec)
	draft.PriorityClass = cmp.Or(draft.PriorityClass, model.PriorityClass)
	if draft.RuntimeClass == model.RuntimeClass {
		draft.Overhead = model.Overhead
	}
	// If the model lacks one of the template's containers, its others may be from an older template.
	older := slices.ContainsFunc(draft.Containers, func(c snapshot.Container) bool {
		return model.Container(c.Name) == nil
	})
	for _, c := range model.Containers {
		switch own := draft.Container(c.Name); {
		case own == nil && (!older || c.Injector != ""):
			draft.Containers = append(draft.Containers, c)
		case own != nil && c.Injector != "": // the template's values are laid over the mesh's
			own.Request, own.Limit = cmp.Or(own.Request, c.Request), cmp.Or(own.Limit, c.Limit)
			own.MemoryRequest, own.MemoryLimit = c.MemoryRequest, c.MemoryLimit
		}
	}
	return draft
}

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
		c.RequestDefaulted, c.LimitDefaulted, c.InForce, c.Allocated = false, false, nil, nil
	}
	return spec
}

// Defaulted is a draft with its defaults. Where the LimitRanges were not read, the model shows what they give.
func (s NamespacePolicy) Defaulted(draft *snapshot.PodSpec) *snapshot.PodSpec {
	spec := s.Rules.WithDefaults(draft)
	if s.Model == nil || s.Rules.LimitRangesRead {
		return spec
	}
	for _, seen := range s.Model.Containers {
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

// Next is the pod that a draft becomes, once any boost is over.
func (s NamespacePolicy) Next(draft *snapshot.PodSpec) *snapshot.PodSpec {
	next := s.Defaulted(draft)
	s.VPAs.admit(next, s.VPAOf)
	return next
}

// VPAOf is nil if no VPA has a part in the CPU of a container of the next pod.
func (s NamespacePolicy) VPAOf(c *snapshot.Container) *VPAHold {
	if s.Model != nil {
		c = cmp.Or(s.Model.Container(c.Name), c)
	}
	return s.VPAs.Of(c)
}
