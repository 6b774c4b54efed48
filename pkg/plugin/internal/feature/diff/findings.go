package diff

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// clearlyWorse is the factor by which a shortage that exists today has to grow, for the change to be blamed for it.
const clearlyWorse = 1.1

// findingKey identifies a problem of a workload.
type findingKey struct {
	check     *check.Check
	container string
}

// addFindings works out which findings the change brings, and which it ends. A finding is not brought if it holds today
// or would come anyway, unless the change makes it worse. Findings that only explain a healthy count are left out.
func (c *comparison) addFindings(o *outcome) {
	known := map[findingKey]report.Severity{}
	containers := o.containerChanges()
	o.refusalAtMax = failureAtMax(o.sim.Base, o.change)
	if !o.isNew {
		o.todaysRefusalAtMax = failureAtMax(o.today, setting.Change{})
		for _, f := range check.Merge(o.sim.Before.Findings(), o.withoutChange.Findings()) {
			key := findingKey{f.Check, containers.NameAfter(f.Container)}
			known[key] = cmp.Or(known[key], f.Severity)
		}
	}
	found := check.Merge(ownChecks.Run(o), o.sim.Last().Findings())
	was, is := o.todaysRefusalAtMax, o.refusalAtMax
	reachesLess := is != nil && (was == nil || is.Possible < was.Possible)
	if reachesLess && o.sim.AdmissionFailure() == nil {
		found = check.Merge(found, check.Core.AdmissionFailures(o.refusalAtMax))
	}
	for _, f := range found {
		switch {
		case f.Check.OnlyExplainsCount:
		case f.Severity.Rank() > known[findingKey{f.Check, f.Container}].Rank():
			c.bring(o, f)
		case f.Severity.Alarming() && o.worsens(f):
			o.worsened = append(o.worsened, f.Check.ID)
			c.bring(o, f)
		}
	}
	// The simulation drops the counters if the replica count changes, so today's throttling is looked at directly.
	for _, f := range o.sim.Before.Findings().Alarms() {
		if f.Check == check.Throttled {
			c.bringThrottling(o, f)
		}
	}
	if !o.isNew && !o.podsAreRefused() {
		o.lost = c.lostFindings(o)
	}
}

// bring adds a finding to those that the change brings, or to the ignored ones. The finding is reported on the workload
// and not on a pod, since the pods would be others.
func (c *comparison) bring(o *outcome, found *check.Finding) {
	f := *found
	f.Object, f.Pods = o.object, nil
	if f.IsIgnored(c.after.Facts) {
		o.ignored = append(o.ignored, &f)
	} else {
		o.brought = check.Merge(o.brought, check.Findings{&f})
	}
}

// bringThrottling counts a container's throttling as made worse if the change lowers its limit.
func (c *comparison) bringThrottling(o *outcome, f *check.Finding) {
	if slices.Contains(o.tightenedContainers(), f.Container) && !o.brought.Has(check.Throttled) {
		o.worsened = append(o.worsened, f.Check.ID)
		c.bring(o, f)
	}
}

// failureAtMax returns the refusal by a quota that keeps the workload's HPA from its maxReplicas after a change, or
// nil.
func failureAtMax(w whatif.Workload, change setting.Change) *measure.AdmissionFailure {
	if w.HPA == nil || w.HPA.Unscalable() {
		return nil
	}
	change.Replicas = &w.HPA.Max
	found := w.AdmissionFailureAfter(change, w.Next(change))
	if found == nil || found.Refusal.Rule != admission.Exceeded || found.Possible >= w.HPA.Max {
		return nil
	}
	failure := *found
	failure.Wanted, failure.AtMax, failure.Hypothetical = w.HPA.Max, true, true
	return &failure
}

// worsens reports whether the change deepens a shortage that the workload would have anyway, or blocks a rollout
// where only a scale-up is blocked.
func (o *outcome) worsens(f *check.Finding) bool {
	last := o.sim.Last()
	switch {
	case f.AdmissionFailure != nil:
		anyway := o.withoutChange.Workload.AdmissionFailure
		return o.podsAreRefused() && o.runsNow() && (anyway == nil || !anyway.Replacing())
	case f.Check == check.HPAAtMax && o.withoutChange.HPA != nil:
		return overload(last.HPA.Subject) > clearlyWorse*overload(o.withoutChange.HPA.Subject)
	case f.Check == check.NearLimit:
		return allowedCPU(last, f.Container) < allowedCPU(o.withoutChange, f.Container)
	}
	return false
}

func isAboutLimit(f *check.Finding) bool {
	return f.Check == check.NearLimit || f.Check == check.Throttled
}

// overload returns the replicas that an HPA wants as a multiple of its maximum.
func overload(h *measure.HPA) float64 { return float64(h.Decision.Proposed()) / float64(max(h.Max, 1)) }

// allowedCPU returns the millicores that the limit of a container, or else of the pod, allows in all pods together.
func allowedCPU(s *whatif.State, container string) float64 {
	limit := cpu.Limit(s.Workload.Spec())
	if c := s.Workload.Spec().Container(container); c != nil {
		limit = cpu.ContainerLimit(c)
	}
	return float64(podsOf(s)) * float64(ptr.Deref(limit, snapshot.MaxFigure))
}

// lostFindings returns the ids of today's findings that the change itself ends.
func (c *comparison) lostFindings(o *outcome) (lost []report.FindingID) {
	// A new replica count makes all simulated pods alike, which hides what the other settings do for a finding.
	sameCount := o.sim
	if o.change.Replicas != nil {
		change := o.change
		change.Replicas = nil
		sameCount, _ = o.sim.Unchanged().Replacing(c.after, o.sim.Base, change)
	}
	remaining := o.sim.Last().Findings()
	ended := o.sim.Before.Findings().Where(func(f *check.Finding) bool {
		resolved := o.sim.Resolves(f) || sameCount.Resolves(f) || f.AdmissionFailure != nil
		endsAnyway := o.onlyWhenReplaced && !o.withoutChange.Findings().Has(f.Check)
		return resolved && !remaining.Has(f.Check) && !endsAnyway && !f.Check.OnlyExplainsCount
	})
	return ended.IDs()
}
