// Package whatif simulates a change to a workload. It applies the change to a copy of the facts, measures and checks
// that copy, and runs the HPA's controller until the replica count converges.
package whatif

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// Simulation is one workload before a change, just after it, and once its HPA has converged.
type Simulation struct {
	Change setting.Change
	// Base is the workload that Change was applied to. It differs from Before's only in the objects that were replaced.
	Base          Workload
	Before, After *State
	// Converged is nil if there is no HPA, or if the count at which it ends up cannot be predicted.
	Converged *State
	// Moves are the HPA's changes to the replica count, in order.
	Moves []Move
	// NeverConverges is true if the HPA would keep changing the count.
	NeverConverges bool

	// cluster is the whole real cluster. Each State has only the part that concerns the workload.
	cluster *measure.Cluster
	// unchanged caches the simulation without any change.
	unchanged *Simulation
}

// Simulate applies the change to a workload of the cluster. It returns an error if the change does not fit the
// workload.
func Simulate(cluster *measure.Cluster, workload Workload, change setting.Change) (*Simulation, error) {
	return simulate(cluster, stateOf(workload, cluster), workload, change)
}

// Replacing simulates a change that also replaces whole objects, such as the HPA or a quota. The receiver is the
// simulation of the workload without any change. The cluster has the new objects, and workload has the same pods among
// those.
func (s *Simulation) Replacing(
	cluster *measure.Cluster, workload Workload, change setting.Change,
) (*Simulation, error) {
	replaced, err := simulate(cluster, s.Before, workload, change)
	if err == nil {
		replaced.unchanged = s
	}
	return replaced, err
}

func simulate(cluster *measure.Cluster, before *State, workload Workload, change setting.Change) (*Simulation, error) {
	s := &Simulation{Change: change, Base: workload, Before: before, cluster: cluster}
	workload = workload.withPodChanges(change, s.Before)
	changed, err := workload.apply(change)
	if err != nil {
		return nil, err
	}
	s.After = stateOf(changed, cluster)
	if s.After.HPA == nil || !canConverge(s.After.HPA.Subject) {
		return s, nil
	}
	model := modelOf(s.After.HPA.Subject, demandOf(workload.serving()).times(change.LoadFactor()))
	model.maxPods = workload.podsAt(changed.HPA.Max, change)
	moves, converges := model.converge()
	s.Moves = moves
	s.NeverConverges = !converges
	if len(moves) == 0 {
		s.Converged = s.After
		return s, nil
	}
	final := moves[len(moves)-1].Replicas
	if converges && final >= 1 && final <= setting.MaxReplicas {
		change.Replicas = &final
		converged, err := workload.apply(change)
		if err != nil {
			return nil, err
		}
		s.Converged = stateOf(converged, cluster)
	}
	return s, nil
}

// podsAt returns how many pods admission would allow after the change, at that replica count.
func (w Workload) podsAt(replicas int32, c setting.Change) int32 {
	c.Replicas = &replicas
	w.AdmissionFailure = w.AdmissionFailureAfter(c, w.Next(c))
	return w.podsFor(replicas)
}

// Last returns the converged state if that is known, and otherwise the state just after the change.
func (s *Simulation) Last() *State { return cmp.Or(s.Converged, s.After) }

// AdmissionFailure returns why pods would be refused, either at once or after the HPA has acted. It returns nil if no
// pod would be.
func (s *Simulation) AdmissionFailure() *measure.AdmissionFailure {
	return cmp.Or(s.After.Workload.AdmissionFailure, s.Last().Workload.AdmissionFailure)
}

// RefusedImmediately reports whether the change edits the pods, and they are refused right after it, before any scaling
// by the HPA.
func (s *Simulation) RefusedImmediately() bool {
	return s.After.Workload.AdmissionFailure != nil && s.Change.EditsPods()
}

// Unchanged returns the simulation of the same workload without any change, which shows what would happen anyway.
func (s *Simulation) Unchanged() *Simulation {
	if s.unchanged == nil {
		// An empty change cannot fail.
		s.unchanged, _ = Simulate(s.cluster, s.Before.Workload, setting.Change{})
	}
	return s.unchanged
}

// NewAlarms returns the warnings and critical findings that the last state has and the present state lacks.
func (s *Simulation) NewAlarms() check.Findings {
	return without(s.Last().lastingFindings().Alarms(), s.Before.lastingFindings().Alarms())
}

// CausedAlarms returns the new alarms that the change causes, leaving out any that would appear without it.
func (s *Simulation) CausedAlarms() check.Findings {
	return without(s.NewAlarms(), s.Unchanged().Last().lastingFindings().Alarms())
}

// Resolves reports whether the change itself resolves a finding. Once the replica count changes, the simulated pods are
// all alike and Ready, so a finding that disappears then counts only if it depends on the load per pod.
func (s *Simulation) Resolves(f *check.Finding) bool {
	if f.Check.OnlyStatesConfig || !s.Before.has(f) || s.Last().has(f) || s.isUndecided(f.Check.ID, s.After) {
		return false
	}
	countChanged := len(s.After.Workload.Own) != len(s.Before.Workload.Own)
	if countChanged && !f.Check.FollowsLoad {
		return false
	}
	return !s.After.has(f) || f.Check.FollowsLoad && s.Unchanged().Last().has(f)
}

// isUndecided reports whether a finding may be absent from a state only because the simulation lacks the data to detect
// it.
func (s *Simulation) isUndecided(id report.FindingID, at *State) bool {
	switch id {
	case check.Throttled.ID, check.RuntimeThreads.ID:
		return at.ThrottlingUnknown()
	case check.Unschedulable.ID:
		return !ptr.Deref(s.Fit().Fits(), false)
	}
	return id == check.Starved.ID || id == check.NoisyNeighbor.ID
}

// without returns the findings of the first list whose check has no finding in the second list.
func without(all, others check.Findings) check.Findings {
	known := others.IDs()
	return all.Where(func(f *check.Finding) bool { return !slices.Contains(known, f.Check.ID) })
}

// Outcome returns the simulation's part of the report: the figures of each state, and the findings that the change adds
// or removes.
func (s *Simulation) Outcome() report.Outcome {
	o := report.Outcome{Before: s.Before.View(), After: s.After.View(), Fits: s.Fit().Fits()}
	if s.Converged != nil {
		o.Converged = new(s.Converged.View())
	}
	for _, move := range s.Moves {
		o.Moves = append(o.Moves, report.Move{AfterSeconds: move.After.Seconds(), Replicas: move.Replicas})
	}
	for _, f := range s.NewAlarms() {
		o.NewAlarms = append(o.NewAlarms, report.Alarm{ID: f.Check.ID, Severity: f.Severity})
	}
	before, after := s.Before.lastingFindings(), s.Last().lastingFindings()
	o.Gained = without(after, before).IDs()
	for _, id := range without(before, after).IDs() {
		if s.isUndecided(id, s.Last()) {
			o.Undecided = append(o.Undecided, id)
		} else {
			o.Lost = append(o.Lost, id)
		}
	}
	return o
}
