package measure

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// AdmissionFailure is a workload whose pods are refused, or would be.
type AdmissionFailure struct {
	snapshot.Object
	Plan    admission.Plan
	Refusal *admission.Refusal
	// Wanted is how many pods it should have, and Possible how many it has or can get.
	Wanted, Possible int32

	// Hypothetical is true of a manifest and of a what-if.
	Hypothetical bool
	// AtMax says that Wanted is the maximum of a manifest's HPA, and that its present count would pass.
	AtMax bool
	// CountsUnknown says that a paste gives neither Wanted nor Possible.
	CountsUnknown bool
	// Pods are its pods.
	Pods []*snapshot.Pod
}

// SetAdmissionFailure takes the place of what the facts would say of a workload's supply, which may be nil.
func (c *Cluster) SetAdmissionFailure(o snapshot.Object, supply *AdmissionFailure) {
	c.admissionFailures[o.ID()] = supply
}

// AdmissionFailure is nil unless pods of the workload, or the manifest of a bare pod, are refused.
func (c *Cluster) AdmissionFailure(o snapshot.Object) *AdmissionFailure {
	supply, known := c.admissionFailures[o.ID()]
	if known {
		return supply
	}
	if w := c.Facts.Workload(o.ID()); w != nil {
		supply = c.admissionFailureOf(w, nil)
	} else if pod := c.manifestsIn(o.Namespace).barePods[o.ID()]; pod != nil {
		ofOne := &snapshot.Workload{Object: o, Origin: snapshot.Manifest,
			Template: &snapshot.Template{PodSpec: pod.PodSpec}}
		supply = c.admissionFailureOf(ofOne, pod)
	}
	c.SetAdmissionFailure(o, supply)
	return supply
}

// admissionFailureOf takes a bare pod as the only one of a workload.
func (c *Cluster) admissionFailureOf(w *snapshot.Workload, bare *snapshot.Pod) *AdmissionFailure {
	manifest := w.Origin == snapshot.Manifest && w.Rollout.Refused == nil
	if !manifest && !w.LacksPods() {
		return nil
	}
	s := &AdmissionFailure{Object: w.Object, Wanted: ptr.Deref(w.Wanted(), 1)}
	if s.Pods = c.Facts.OwnPods(w.Namespace, w.Ref); bare != nil {
		s.Pods = []*snapshot.Pod{bare}
	}
	serving := slicex.Filter(s.Pods, func(p *snapshot.Pod) bool { return p.Observed() && !p.Finished() && !p.Deleting })
	if manifest && len(serving) > 0 {
		return nil // It is judged among the snapshot's manifests.
	}
	s.Hypothetical = manifest
	s.CountsUnknown = !manifest && w.StatusReplicas == nil
	if s.CountsUnknown {
		if s.Refusal = admission.Reported(w.Rollout.Refused.Message); s.Refusal == nil {
			return nil
		}
		return s
	}
	s.Possible = max(int32(len(serving)), ptr.Deref(w.StatusReplicas, 0))
	existing := s.Possible
	around := c.NamespacePolicy(s.Object, s.Pods)
	computed := s.compute(w, c.Facts.TemplateOwner(w), around, serving)
	if most := c.mostReplicas(s.Pods); manifest && computed == nil && most > s.Wanted {
		s.Wanted, s.AtMax = most, true
		computed = s.compute(w, c.Facts.TemplateOwner(w), around, serving)
	}
	message := c.Facts.FailureToCreate(w)
	reported := admission.Reported(message)
	if reported != nil && around.Rules.Outlived(reported) {
		reported, message = nil, ""
	}
	// A pod that is on its way out still counts against a quota, but not for long.
	leaving := slices.ContainsFunc(s.Pods, func(p *snapshot.Pod) bool { return p.Deleting })
	switch {
	case computed != nil && reported != nil && computed.By == reported.By:
		s.Refusal = computed
	case reported != nil:
		s.Refusal, s.Possible = reported, existing
	case computed != nil && (manifest || s.Possible == existing && existing < s.Wanted && !leaving && message == ""):
		s.Refusal = computed
	default:
		return nil
	}
	return s
}

// mostReplicas is the maximum of the HPA that scales the pods, or zero.
func (c *Cluster) mostReplicas(own []*snapshot.Pod) (most int32) {
	for _, pod := range own {
		for _, hpa := range c.selection.counters[pod].all() {
			if pod.OwnedBy(hpa.Target) && !hpa.Target.LacksScale() {
				most = max(most, hpa.Max)
			}
		}
	}
	return most
}

// compute admits the pods that the workload still has to make.
func (s *AdmissionFailure) compute(w, holder *snapshot.Workload, around NamespacePolicy, serving []*snapshot.Pod) *admission.Refusal {
	if holder == nil || holder.Template == nil {
		return nil
	}
	next := around.Next(around.Draft(holder.Template))
	outdated := slicex.Filter(serving, func(p *snapshot.Pod) bool { return !sizedAlike(&p.PodSpec, next) })
	if len(around.VPAs.All) > 0 || w.Strategy.Type == snapshot.OnDelete {
		outdated = nil
	}
	if len(outdated) == 0 && s.Possible >= s.Wanted { // the template differs in something else
		outdated = serving
	}
	kept := s.Possible - int32(len(outdated))
	s.Plan = admission.Plan{
		Next: around.VPAs.AtStart(next), Count: max(s.Wanted-kept, 0),
		Replaced: Batches(outdated, int32(len(outdated))), Overlap: admission.OverlapOf(w.Kind, w.Strategy, s.Wanted),
	}
	refusal := around.Rules.Admit(s.Plan)
	if refusal != nil && !s.Replacing() {
		s.Possible += refusal.Admitted
	}
	return refusal
}

// Replacing reports whether it is a new template that cannot be rolled out.
func (s *AdmissionFailure) Replacing() bool { return len(s.Plan.Replaced) > 0 }

// Batches are count pods, of which only some may have been read. The rest are taken to be like the first.
func Batches(pods []*snapshot.Pod, count int32) (batches []admission.Batch) {
	for _, pod := range pods {
		batches = append(batches, admission.Batch{Spec: &pod.PodSpec, Count: 1})
	}
	if unread := count - int32(len(pods)); unread > 0 && len(pods) > 0 {
		batches[0].Count += unread
	}
	return batches
}

// sizedAlike compares the CPU of the containers that both have, and of the pods as a whole.
func sizedAlike(a, b *snapshot.PodSpec) bool {
	differs := func(c snapshot.Container) bool {
		other := b.Container(c.Name)
		return other != nil && !c.SameCPU(&other.Resources)
	}
	levelA, levelB := ptr.Deref(a.PodLevel, snapshot.PodLevel{}), ptr.Deref(b.PodLevel, snapshot.PodLevel{})
	return levelA.SameCPU(&levelB.Resources) && !slices.ContainsFunc(a.Containers, differs)
}
