package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// assumptions returns the assumptions and limits that apply to a simulation, one sentence each. The caller states what
// it assumes about the demand.
func assumptions(sim *whatif.Simulation) []string {
	return slices.Concat(
		ScalingAssumptions(sim), TemplateAssumptions(sim), AdmissionAssumptions(sim), UsageAssumptions(sim))
}

// ScalingAssumptions says what a simulation assumes about the HPA's readings and about new pods.
func ScalingAssumptions(sim *whatif.Simulation) (all []string) {
	if sim.Before.Workload.Sampled {
		all = append(all, "Usage is what --sample measured, for the pods that it covers, and the HPA reads the same.")
	}
	if len(sim.Moves) > 0 {
		all = append(all, "New pods start at once and without a spike, so the times are the shortest possible.")
		if slices.ContainsFunc(sim.After.HPA.Subject.Metrics, func(m snapshot.Metric) bool { return !m.IsCPU() }) {
			all = append(all, "Memory stays the same for each pod, and other metrics in total.")
		}
	}
	return all
}

// TemplateAssumptions says what keeps a change to the pod template from reaching the pods.
func TemplateAssumptions(sim *whatif.Simulation) (all []string) {
	next := sim.Base.Next(sim.Change)
	if next == nil || !sim.Change.EditsPods() {
		return nil
	}
	for _, c := range next.LongRunning() {
		if vpa := sim.Base.Policy.VPAOf(c); vpa != nil && vpa.SetsRequest {
			all = append(all, "The change is to the template, and VPA "+vpa.Name+" goes on setting the request.")
		}
	}
	if why := advise.WhyNoRollout(sim.Base); why != "" {
		all = append(all, why)
	}
	return all
}

// AdmissionAssumptions lists what could still refuse the pods, but was not checked. It is empty for a manifest, which
// is not expected to include quotas and LimitRanges.
func AdmissionAssumptions(sim *whatif.Simulation) []string {
	if !hasRealPods(sim.Base) {
		return nil
	}
	addsPods := sim.Last().Workload.Replicas() > sim.Before.Workload.Replicas()
	return Paragraphs(UncheckedAdmission(sim.Base, sim.Change, addsPods))
}

// UsageAssumptions says why the present usage may not be what the pods demand.
func UsageAssumptions(sim *whatif.Simulation) (all []string) {
	limited := func(p check.Pod) bool { return p.Has(check.Throttled) || p.Has(check.NearLimit) }
	if hasRealPods(sim.Base) && sim.Before.ThrottlingUnknown() || slices.ContainsFunc(sim.Before.Pods, limited) {
		all = append(all, "A throttled pod's true demand is unknown, and may be above its usage.")
	}
	if slices.ContainsFunc(sim.Before.Pods, func(p check.Pod) bool { return p.Subject.MayBeStarved() }) {
		all = append(all, "A starved pod's usage can understate its demand, so these figures may be too low.")
	}
	farAboveLimit := func(p check.Pod) bool { return measure.FarAboveLimit(p.Subject.View.Figures) }
	if slices.ContainsFunc(sim.Before.Pods, farAboveLimit) {
		all = append(all, "Limits are enforced, though the present usage is far above one.")
	}
	return all
}

// hasRealPods reports whether the workload has pods other than the one that stands for its template.
func hasRealPods(w whatif.Workload) bool {
	return len(w.Own) > 0 && w.Own[0].From != snapshot.FromTemplate
}
