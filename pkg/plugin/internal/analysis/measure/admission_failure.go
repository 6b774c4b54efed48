package measure

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// AdmissionFailure describes a workload whose pods are refused, or would be refused, for example by a ResourceQuota or
// a LimitRange.
type AdmissionFailure struct {
	snapshot.Object
	Plan    admission.Plan
	Refusal *admission.Refusal
	// Wanted is how many pods the workload should have, and Possible is how many it has or can get.
	Wanted, Possible int32

	// Hypothetical is true if the failure is predicted for a manifest or a what-if, and has not happened yet.
	Hypothetical bool
	// AtMax is true if a manifest fits at its present replica count, and fails only at its HPA's maxReplicas. Wanted is
	// then that maximum.
	AtMax bool
	// CountsUnknown is true if pasted text shows the failure, but gives neither Wanted nor Possible.
	CountsUnknown bool
	// Pods are the pods that the workload owns.
	Pods []*snapshot.Pod
}

// SetAdmissionFailure overrides what AdmissionFailure would compute for a workload. A nil failure means that the
// workload's pods are admitted.
func (c *Cluster) SetAdmissionFailure(o snapshot.Object, failure *AdmissionFailure) {
	c.admissionFailures[o.ID()] = failure
}

// AdmissionFailure returns why the pods of a workload, or the manifest of a bare pod, are refused. It returns nil if
// they are admitted.
func (c *Cluster) AdmissionFailure(o snapshot.Object) *AdmissionFailure {
	failure, known := c.admissionFailures[o.ID()]
	if known {
		return failure
	}
	if w := c.Facts.Workload(o.ID()); w != nil {
		failure = c.admissionFailureOf(w, nil)
	} else if pod := c.manifestsIn(o.Namespace).barePods[o.ID()]; pod != nil {
		asWorkload := &snapshot.Workload{Object: o, Origin: snapshot.Manifest,
			Template: &snapshot.Template{PodSpec: pod.PodSpec}}
		failure = c.admissionFailureOf(asWorkload, pod)
	}
	c.SetAdmissionFailure(o, failure)
	return failure
}

// admissionFailureOf combines the failure that the cluster reports for a workload with the failure that simulated
// admission finds. It returns nil if there is none. If bare is not nil, it stands for the workload's only pod.
func (c *Cluster) admissionFailureOf(w *snapshot.Workload, bare *snapshot.Pod) *AdmissionFailure {
	manifest := w.Origin == snapshot.Manifest && w.Rollout.Refused == nil
	if !manifest && !w.LacksPods() {
		return nil
	}
	f := &AdmissionFailure{Object: w.Object, Wanted: ptr.Deref(w.DesiredPods(), 1)}
	f.Pods = c.Facts.OwnPods(w.Namespace, w.Ref)
	if bare != nil {
		f.Pods = []*snapshot.Pod{bare}
	}
	serving := slicex.Filter(f.Pods, func(p *snapshot.Pod) bool { return p.Observed() && !p.Finished() && !p.Deleting })
	if manifest && len(serving) > 0 {
		return nil // The workload already runs, so its manifest is judged separately, with the other manifests.
	}
	f.Hypothetical = manifest
	f.CountsUnknown = !manifest && w.StatusReplicas == nil
	if f.CountsUnknown {
		f.Refusal = admission.ParseRefusal(w.Rollout.Refused.Message)
		if f.Refusal == nil {
			return nil
		}
		return f
	}
	f.Possible = max(int32(len(serving)), ptr.Deref(w.StatusReplicas, 0))
	existing := f.Possible
	policy := c.NamespacePolicy(f.Object, f.Pods)
	computed := f.simulateAdmission(w, c.Facts.TemplateOwner(w), policy, serving)
	maxReplicas := c.maxReplicasOf(f.Pods)
	if manifest && computed == nil && maxReplicas > f.Wanted {
		f.Wanted, f.AtMax = maxReplicas, true
		computed = f.simulateAdmission(w, c.Facts.TemplateOwner(w), policy, serving)
	}
	message := c.Facts.FailureToCreate(w)
	reported := admission.ParseRefusal(message)
	if reported != nil && policy.Rules.IsStale(reported) {
		reported, message = nil, ""
	}
	// A terminating pod still counts against a quota, but not for long.
	terminating := slices.ContainsFunc(f.Pods, func(p *snapshot.Pod) bool { return p.Deleting })
	blockedNow := f.Possible == existing && existing < f.Wanted && !terminating && message == ""
	switch {
	case computed != nil && reported != nil && computed.By == reported.By:
		f.Refusal = computed
	case reported != nil:
		f.Refusal, f.Possible = reported, existing
	case computed != nil && (manifest || blockedNow):
		f.Refusal = computed
	default:
		return nil
	}
	return f
}

// maxReplicasOf returns the highest maxReplicas of the HPAs that scale the pods' workload, or zero if there is no HPA.
func (c *Cluster) maxReplicasOf(own []*snapshot.Pod) (most int32) {
	for _, pod := range own {
		for _, hpa := range c.selection.ofPod[pod].all() {
			if pod.OwnedBy(hpa.Target) && !hpa.Target.LacksScale() {
				most = max(most, hpa.Max)
			}
		}
	}
	return most
}

// simulateAdmission simulates the admission of the pods that the workload still has to create, and returns the refusal,
// or nil. It sets Plan and, unless pods are being replaced, adds the admitted pods to Possible.
func (f *AdmissionFailure) simulateAdmission(
	w, templateOwner *snapshot.Workload, policy NamespacePolicy, serving []*snapshot.Pod,
) *admission.Refusal {
	if templateOwner == nil || templateOwner.Template == nil {
		return nil
	}
	next := policy.Next(policy.Draft(templateOwner.Template))
	outdated := slicex.Filter(serving, func(p *snapshot.Pod) bool { return !sameCPUSettings(&p.PodSpec, next) })
	if len(policy.VPAs.All) > 0 || w.Strategy.Type == snapshot.OnDelete {
		outdated = nil
	}
	if len(outdated) == 0 && f.Possible >= f.Wanted {
		outdated = serving // No pod is missing, so the template must differ in something other than CPU.
	}
	kept := f.Possible - int32(len(outdated))
	f.Plan = admission.Plan{
		Next: policy.VPAs.AtStart(next), Count: max(f.Wanted-kept, 0),
		Replaced: Batches(outdated, int32(len(outdated))), Overlap: admission.OverlapOf(w.Kind, w.Strategy, f.Wanted),
	}
	refusal := policy.Rules.Admit(f.Plan)
	if refusal != nil && !f.Replacing() {
		f.Possible += refusal.Admitted
	}
	return refusal
}

// Replacing reports whether the failure blocks the rollout of a new template, as opposed to a scale-up.
func (f *AdmissionFailure) Replacing() bool { return len(f.Plan.Replaced) > 0 }

// Batches describes count pods for admission, although only the given pods were read. The unread pods are assumed to be
// like the first pod.
func Batches(pods []*snapshot.Pod, count int32) (batches []admission.Batch) {
	for _, pod := range pods {
		batches = append(batches, admission.Batch{Spec: &pod.PodSpec, Count: 1})
	}
	if unread := count - int32(len(pods)); unread > 0 && len(pods) > 0 {
		batches[0].Count += unread
	}
	return batches
}

// sameCPUSettings reports whether two specs have the same CPU requests and limits, at pod level and in each container
// that both specs have.
func sameCPUSettings(a, b *snapshot.PodSpec) bool {
	differs := func(c snapshot.Container) bool {
		other := b.Container(c.Name)
		return other != nil && !c.SameCPU(&other.Resources)
	}
	levelA, levelB := ptr.Deref(a.PodLevel, snapshot.PodLevel{}), ptr.Deref(b.PodLevel, snapshot.PodLevel{})
	return levelA.SameCPU(&levelB.Resources) && !slices.ContainsFunc(a.Containers, differs)
}
