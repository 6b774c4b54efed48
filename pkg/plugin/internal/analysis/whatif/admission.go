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

// Refusal is what would keep the change's pods from being made, or from fitting a node. It is nil if nothing known
// would. It costs no trial.
func (s Workload) Refusal(c setting.Change) *admission.Refusal {
	next, err := s.NextOrError(&c)
	if supply := s.AdmissionFailureAfter(c, next); err == nil && supply != nil {
		return supply.Refusal
	}
	return nil
}

// AdmissionFailureAfter is nil if all of the pods could be made, for a manifest up to its HPA's maximum. next is nil if nothing
// says what a new pod is like.
func (s Workload) AdmissionFailureAfter(c setting.Change, next *snapshot.PodSpec) *measure.AdmissionFailure {
	manifest := next != nil && len(s.Own) > 0 && s.Own[0].From == snapshot.FromTemplate
	if !manifest || s.HPA == nil || s.HPA.Target.LacksScale() {
		return s.supplyAt(c, next)
	}
	admitted := func(count int32, atMax bool) *measure.AdmissionFailure {
		after := &measure.AdmissionFailure{Object: s.Object, Wanted: count, Hypothetical: true, AtMax: atMax, Pods: s.Own}
		after.Plan = s.plan(c, next, count)
		if after.Refusal = s.rulesAfter(c).Admit(after.Plan); after.Refusal == nil {
			return nil
		}
		after.Possible = after.Refusal.Admitted
		return after
	}
	return cmp.Or(admitted(ptr.Deref(c.Replicas, s.Replicas()), false), admitted(ptr.Deref(c.Max, s.HPA.Max), true))
}

func (s Workload) supplyAt(c setting.Change, next *snapshot.PodSpec) *measure.AdmissionFailure {
	wanted, rules := ptr.Deref(c.Replicas, s.Replicas()), s.rulesAfter(c)
	samePlan := !c.EditsPods() && wanted == s.Replicas()
	switch {
	case next == nil, s.AdmissionFailure != nil && s.AdmissionFailure.Refusal.Reported && c.InPlace == "", samePlan && c.EndsRefusal == nil:
		return s.AdmissionFailure
	case samePlan && s.AdmissionFailure == nil:
		return nil
	}
	after := &measure.AdmissionFailure{Object: s.Object, Wanted: wanted, Possible: s.Created(), Hypothetical: true, Pods: s.Own}
	if after.Plan = s.plan(c, next, wanted); samePlan {
		after.Plan = s.AdmissionFailure.Plan
	}
	if after.Plan.Count == 0 && !c.EditsPods() {
		return nil
	}
	after.Refusal = rules.Admit(after.Plan)
	if c.EditsPods() {
		after.Refusal = cmp.Or(after.Refusal, s.tooLarge(after.Plan.Next))
	}
	switch refusal := after.Refusal; {
	case refusal == nil:
		return nil
	case !after.Replacing():
		after.Possible += refusal.Admitted
	case refusal.Rule == admission.Exceeded && refusal.Admitted > after.Possible:
		after.Possible = refusal.Admitted
	}
	return after
}

func (s Workload) rulesAfter(c setting.Change) admission.Rules {
	if c.EndsRefusal != nil {
		return s.Policy.Rules.WithPolicyChanged(c.EndsRefusal)
	}
	return s.Policy.Rules
}

func (s Workload) plan(c setting.Change, next *snapshot.PodSpec, wanted int32) admission.Plan {
	if pod := s.pod(c.InPlace); pod != nil {
		return admission.Plan{
			Next: next, Count: 1, Replaced: []admission.Batch{{Spec: &pod.PodSpec, Count: 1}}, Overlap: admission.InPlace,
		}
	}
	plan := admission.Plan{Next: s.Policy.VPAs.AtStart(next), Count: max(wanted-s.Created(), 0)}
	if c.EditsPods() {
		plan.Count, plan.Replaced = wanted, measure.Batches(s.existing(), s.Created())
		plan.Overlap = admission.OverlapOf(s.Object.Kind, ptr.Deref(s.Facts, snapshot.Workload{}).Strategy, wanted)
	}
	return plan
}

func (s Workload) pod(name string) *snapshot.Pod {
	if i := slices.IndexFunc(s.Own, func(p *snapshot.Pod) bool { return p.Name == name }); i >= 0 && name != "" {
		return s.Own[i]
	}
	return nil
}

// existing leaves out a manifest's stand-in.
func (s Workload) existing() []*snapshot.Pod {
	return slices.DeleteFunc(s.serving(), func(p *snapshot.Pod) bool { return p.From == snapshot.FromTemplate })
}

// Created is how many pods there are, whether or not all were read.
func (s Workload) Created() int32 {
	read := int32(len(s.existing()))
	switch w := s.Facts; {
	case w != nil && w.StatusReplicas != nil:
		return max(read, *w.StatusReplicas)
	case read == 0:
		return 0
	}
	return max(read, s.Replicas())
}

// tooLarge sets one pod against a node's allocatable, not its free room: room can be made.
func (s Workload) tooLarge(next *snapshot.PodSpec) *admission.Refusal {
	request, most := ptr.Deref(reservedBy(next), 0), s.Node.Allocatable
	if most == nil || request <= *most {
		return nil
	}
	return &admission.Refusal{
		By: admission.Node, Rule: admission.AboveMax, Resource: snapshot.CPU, Field: admission.Request, Amount: request,
		Bound: *most,
	}
}

// nodeFor is the largest node that the pods are on or may go to, and for a DaemonSet the smallest.
func (s Workload) nodeFor(cluster *measure.Cluster) (node measure.Machine) {
	var names []string
	var pending *snapshot.Placement
	for _, pod := range s.serving() {
		if pod.Provisioned != nil { // Fargate makes a node for each pod
			return measure.Machine{
				Capacity: new(int64(cpu.LargestFargateSize)), Allocatable: new(int64(cpu.LargestFargateSize)),
			}
		}
		names, pending = append(names, pod.Node), cmp.Or(pod.Placement, pending)
	}
	if pending != nil {
		names = append(names, snapshot.NodeNames(pending.Allowed(cluster.Facts.Nodes))...)
	}
	for _, name := range names {
		m := cluster.Machine(name)
		if m.Allocatable = cmp.Or(m.Allocatable, m.Capacity); m.Allocatable == nil {
			continue
		}
		if node.Allocatable == nil || (*m.Allocatable > *node.Allocatable) != (s.Object.Kind == "DaemonSet") {
			node = m
		}
	}
	return node
}
