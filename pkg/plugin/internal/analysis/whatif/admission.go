package whatif

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Refusal returns why the pods would not be created after the change, or would not fit a node. It returns nil if
// nothing known stands in their way. It is much cheaper than a simulation.
func (w Workload) Refusal(c setting.Change) *admission.Refusal {
	next, err := w.NextOrError(&c)
	failure := w.AdmissionFailureAfter(c, next)
	if err == nil && failure != nil {
		return failure.Refusal
	}
	return nil
}

// AdmissionFailureAfter returns the admission failure that the workload would have after the change, or nil if all of
// its pods could be created. A manifest is also checked at its HPA's maxReplicas. next is the spec of a new pod, or nil
// if that is not known.
func (w Workload) AdmissionFailureAfter(c setting.Change, next *snapshot.PodSpec) *measure.AdmissionFailure {
	manifest := next != nil && len(w.Own) > 0 && w.Own[0].From == snapshot.FromTemplate
	if !manifest || w.HPA == nil || w.HPA.Target.LacksScale() {
		return w.failureAtReplicas(c, next)
	}
	failureAt := func(count int32, atMax bool) *measure.AdmissionFailure {
		after := &measure.AdmissionFailure{
			Object: w.Object, Wanted: count, Hypothetical: true, AtMax: atMax, Pods: w.Own,
		}
		after.Plan = w.plan(c, next, count)
		after.Refusal = w.rulesAfter(c).Admit(after.Plan)
		if after.Refusal == nil {
			return nil
		}
		after.Possible = after.Refusal.Admitted
		return after
	}
	return cmp.Or(failureAt(ptr.Deref(c.Replicas, w.Replicas()), false), failureAt(ptr.Deref(c.Max, w.HPA.Max), true))
}

// failureAtReplicas returns the admission failure at the replica count that the change sets, or else at the present
// count. It returns the present failure if the change cannot affect it, or if its effect cannot be calculated.
func (w Workload) failureAtReplicas(c setting.Change, next *snapshot.PodSpec) *measure.AdmissionFailure {
	wanted := ptr.Deref(c.Replicas, w.Replicas())
	rules := w.rulesAfter(c)
	samePlan := !c.EditsPods() && wanted == w.Replicas()
	// A refusal that is known only from the API server's message cannot be checked again.
	onlyReported := w.AdmissionFailure != nil && w.AdmissionFailure.Refusal.Reported
	switch {
	case next == nil, onlyReported && c.InPlace == "", samePlan && c.EndsRefusal == nil && !c.RulesChanged:
		return w.AdmissionFailure
	case samePlan && w.AdmissionFailure == nil:
		return nil
	}
	after := &measure.AdmissionFailure{
		Object: w.Object, Wanted: wanted, Possible: w.createdPods(), Hypothetical: true, Pods: w.Own,
	}
	after.Plan = w.plan(c, next, wanted)
	if samePlan {
		after.Plan = w.AdmissionFailure.Plan
	}
	if after.Plan.Count == 0 && !c.EditsPods() {
		return nil
	}
	after.Refusal = rules.Admit(after.Plan)
	if c.EditsPods() {
		after.Refusal = cmp.Or(after.Refusal, w.tooLargeForNode(after.Plan.Next))
	}
	refusal := after.Refusal
	switch {
	case refusal == nil:
		return nil
	case !after.Replacing():
		after.Possible += refusal.Admitted
	case refusal.Rule == admission.Exceeded && refusal.Admitted > after.Possible:
		after.Possible = refusal.Admitted
	}
	return after
}

// rulesAfter returns the namespace's quotas and LimitRanges as they are after the change.
func (w Workload) rulesAfter(c setting.Change) admission.Rules {
	if c.EndsRefusal != nil {
		return w.Policy.Rules.WithPolicyChanged(c.EndsRefusal)
	}
	return w.Policy.Rules
}

// plan returns the pods that admission has to check to reach the wanted count: the resized pod, the missing pods, or
// all pods if the template changes.
func (w Workload) plan(c setting.Change, next *snapshot.PodSpec, wanted int32) admission.Plan {
	if pod := w.pod(c.InPlace); pod != nil {
		return admission.Plan{
			Next: next, Count: 1, Overlap: admission.InPlace,
			Replaced: []admission.Batch{{Spec: &pod.PodSpec, Count: 1}},
		}
	}
	plan := admission.Plan{Next: w.Policy.VPAs.AtStart(next), Count: max(wanted-w.createdPods(), 0)}
	if c.EditsPods() {
		plan.Count = wanted
		plan.Replaced = measure.Batches(w.existing(), w.createdPods())
		plan.Overlap = admission.OverlapOf(w.Object.Kind, ptr.Deref(w.Facts, snapshot.Workload{}).Strategy, wanted)
	}
	return plan
}

// pod returns the workload's pod with that name, or nil.
func (w Workload) pod(name string) *snapshot.Pod {
	if i := slices.IndexFunc(w.Own, func(p *snapshot.Pod) bool { return p.Name == name }); i >= 0 && name != "" {
		return w.Own[i]
	}
	return nil
}

// existing returns the serving pods, without the placeholder pod that stands for a manifest's template.
func (w Workload) existing() []*snapshot.Pod {
	return slices.DeleteFunc(w.serving(), func(p *snapshot.Pod) bool { return p.From == snapshot.FromTemplate })
}

// createdPods returns how many pods the workload has, even if only some of them were read.
func (w Workload) createdPods() int32 {
	read := int32(len(w.existing()))
	facts := w.Facts
	switch {
	case facts != nil && facts.StatusReplicas != nil:
		return max(read, *facts.StatusReplicas)
	case read == 0:
		return 0
	}
	return max(read, w.Replicas())
}

// tooLargeForNode returns a refusal if one pod requests more CPU than a node has allocatable. It ignores how much of
// that is free, because other pods can be moved or nodes added.
func (w Workload) tooLargeForNode(next *snapshot.PodSpec) *admission.Refusal {
	request, allocatable := ptr.Deref(cpu.SchedulerRequestOfSpec(next), 0), w.Node.Allocatable
	if allocatable == nil || request <= *allocatable {
		return nil
	}
	return &admission.Refusal{
		By: admission.Node, Rule: admission.AboveMax, Resource: snapshot.CPU, Field: admission.Request, Amount: request,
		Bound: *allocatable,
	}
}

// nodeFor returns the size of the largest node that the pods run on or may be scheduled to. For a DaemonSet, which has
// to fit every node, it returns the smallest.
func (w Workload) nodeFor(cluster *measure.Cluster) (node measure.Machine) {
	var names []string
	var pending *snapshot.Placement
	for _, pod := range w.serving() {
		if pod.Provisioned != nil {
			// Fargate creates a node to fit each pod.
			return measure.Machine{
				Capacity: new(int64(cpu.LargestFargateSize)), Allocatable: new(int64(cpu.LargestFargateSize)),
			}
		}
		names = append(names, pod.Node)
		pending = cmp.Or(pod.Placement, pending)
	}
	if pending != nil {
		names = append(names, snapshot.NodeNames(pending.Allowed(cluster.Facts.Nodes))...)
	}
	wantsSmallest := w.Object.Kind == "DaemonSet"
	for _, name := range names {
		m := cluster.Machine(name)
		m.Allocatable = cmp.Or(m.Allocatable, m.Capacity)
		if m.Allocatable == nil {
			continue
		}
		if node.Allocatable == nil || (*m.Allocatable > *node.Allocatable) != wantsSmallest {
			node = m
		}
	}
	return node
}
