package diff

import (
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// outcome is what the files do to one workload.
type outcome struct {
	*pair
	sim *whatif.Simulation
	// withoutChange is the state that the workload would reach without the files.
	withoutChange *whatif.State
	// brought are the findings that the change adds or makes worse, worst first. ignored are those that the user has
	// asked to ignore, and worsened are the ids of those that hold today too.
	brought, ignored check.Findings
	worsened         []report.FindingID
	// lost are the findings that the change ends.
	lost []report.FindingID
	// todaysRefusalAtMax and refusalAtMax keep the HPA from its maxReplicas, today and afterwards. Each may be nil.
	todaysRefusalAtMax, refusalAtMax *measure.AdmissionFailure
	// past is nil without a backtest.
	past *backtest.Comparison
}

// touchesCPU reports whether the outcome is worth more than a line: the files change a setting of CPU, or they change
// something else that has an effect on it.
func (o *outcome) touchesCPU() bool {
	is, anyway := o.sim.Last().View(), o.withoutChange.View()
	differs := podsOf(o.sim.Last()) != podsOf(o.withoutChange) ||
		!ptr.Equal(is.Request, anyway.Request) || !ptr.Equal(is.Limit, anyway.Limit)
	return o.isNew || slices.ContainsFunc(o.differences, touchesCPU) || differs ||
		len(o.brought.Alarms())+len(o.ignored.Alarms())+len(o.lost) > 0
}

// containerChanges returns the containers that the change adds and removes.
func (o *outcome) containerChanges() whatif.ContainerChanges {
	if o.change.Template == nil || o.isNew {
		return whatif.ContainerChanges{}
	}
	return whatif.CompareContainers(o.today.Spec(), o.sim.After.Workload.Spec())
}

// tightenedContainers returns the names of the running containers whose CPU limit is lowered, or that had none
// and get one.
func (o *outcome) tightenedContainers() (names []string) {
	if o.change.Template == nil || !o.runsNow() || o.podsAreRefused() {
		return nil
	}
	containers := o.containerChanges()
	for _, was := range o.today.Spec().LongRunning() {
		is := o.sim.After.Workload.Spec().Container(containers.NameAfter(was.Name))
		if is != nil && advise.LimitOrMax(is) < advise.LimitOrMax(was) {
			names = append(names, was.Name)
		}
	}
	return names
}

// podsAreRefused reports whether the new pods would be refused, so that the workload never gets the simulated figures.
func (o *outcome) podsAreRefused() bool {
	return o.sim.RefusedImmediately() && !o.sim.After.Workload.AdmissionFailure.AtMax
}

// isPredicted reports whether the replica count that the workload settles at is known. That needs no HPA, an HPA with a
// reading, or an HPA that is known to stop scaling.
func (o *outcome) isPredicted() bool {
	hpa := o.sim.After.HPA
	if hpa == nil {
		return true
	}
	switch decision := hpa.Subject.Decision; decision.Outcome {
	case autoscale.Ambiguous:
		return true
	case autoscale.Disabled:
		return !slices.Contains(hpa.Subject.Pauses, snapshot.PausedReplicas)
	case autoscale.AllMetricsFailed:
		return !slices.ContainsFunc(decision.Metrics, lacksData)
	default:
		return o.sim.Converged != nil && decision.Deciding != nil
	}
}

// lacksData reports whether a metric fails for lack of a reading, and not because of the settings.
func lacksData(m autoscale.MetricResult) bool {
	bySettings := []autoscale.Failure{
		autoscale.MissingRequest, autoscale.ContainerAbsent, autoscale.ContainerNotInPod, autoscale.InvalidTarget,
		autoscale.NothingToCompare,
	}
	return !slices.Contains(bySettings, m.Failure)
}

func (o *outcome) isBacktested() bool { return o.past != nil }

// isJudgedOnLoad reports whether the change could be judged against a load, if the workload has any.
func (o *outcome) isJudgedOnLoad() bool {
	switch {
	case o.past != nil, !o.runsNow(), o.sim.After.Workload.Replicas() == 0:
		return true
	case o.sim.After.HPA != nil:
		return o.isPredicted() || o.sim.NeverConverges
	}
	return o.sim.Before.MeanUsage("") != nil
}

// requestedAtPresent returns the CPU that all pods request today, and once the workload has settled under the present
// load. It returns nil if the number of pods is not known, or if they would be refused.
func (o *outcome) requestedAtPresent() *report.Requested {
	if o.podsAreRefused() || o.waitsForSchedule() || !o.isNew && !o.isPredicted() {
		return nil
	}
	requested := &report.Requested{After: ptr.Deref(o.sim.Last().View().TotalRequested, 0)}
	if !o.isNew {
		requested.Before = ptr.Deref(o.sim.Before.View().TotalRequested, 0)
	}
	return requested
}

// requested is like requestedAtPresent, but returns the means of the backtest if there is one.
func (o *outcome) requested() *report.Requested {
	if o.past == nil || o.podsAreRefused() {
		return o.requestedAtPresent()
	}
	return &report.Requested{Before: meanRequested(o.past.View.Today), After: meanRequested(o.past.View.Changed)}
}

// meanRequested returns the millicores that the pods of a run request together, on average.
func meanRequested(run *report.Run) int64 {
	hours := max(run.Seconds, 1) / time.Hour.Seconds()
	return int64(math.Round(ptr.Deref(run.RequestedCoreHours, 0) / hours * cpu.Core))
}

func podsOf(s *whatif.State) int32 {
	view := s.View()
	return ptr.Deref(view.Admitted, view.Replicas)
}
