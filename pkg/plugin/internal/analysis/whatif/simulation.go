// Package whatif tries a change on a workload. It changes a copy of the facts, measures and checks that again, and runs
// the HPA's controller until the replica count converges.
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

// Simulation is one workload before a change, just after it, and once its HPA rests.
type Simulation struct {
	Change        setting.Change
	Before, After *State
	// Converged is nil if there is no HPA, or its course cannot be told.
	Converged      *State
	Moves          []Move
	NeverConverges bool

	whole     *measure.Cluster
	unchanged *Simulation
}

// Simulate makes the change to a scene of the cluster. An error says why the change makes no sense there.
func Simulate(cluster *measure.Cluster, scene Workload, change setting.Change) (*Simulation, error) {
	t := &Simulation{Change: change, Before: stateOf(scene, cluster), whole: cluster}
	scene = scene.withPods(change, t.Before)
	then, err := scene.apply(change)
	if err != nil {
		return nil, err
	}
	t.After = stateOf(then, cluster)
	if t.After.HPA == nil || !canSettle(t.After.HPA.Subject) {
		return t, nil
	}
	model := modelOf(t.After.HPA.Subject, demandOf(scene.serving()).times(change.LoadFactor()))
	model.mostPods = scene.podsAt(then.HPA.Max, change)
	moves, rests := model.settle()
	t.Moves, t.NeverConverges = moves, !rests
	if len(moves) == 0 {
		t.Converged = t.After
	} else if final := moves[len(moves)-1].Replicas; rests && final >= 1 && final <= setting.MaxReplicas {
		change.Replicas = &final
		settled, err := scene.apply(change)
		if err != nil {
			return nil, err
		}
		t.Converged = stateOf(settled, cluster)
	}
	return t, nil
}

// podsAt is how many pods there would be with the change, at that count.
func (s Workload) podsAt(replicas int32, c setting.Change) int32 {
	c.Replicas = &replicas
	s.AdmissionFailure = s.AdmissionFailureAfter(c, s.Next(c))
	return s.podsFor(replicas)
}

// Last is the furthest stage that can be told.
func (t *Simulation) Last() *State { return cmp.Or(t.Converged, t.After) }

// AdmissionFailure is set if pods would be refused, at once or when the HPA has acted.
func (t *Simulation) AdmissionFailure() *measure.AdmissionFailure {
	return cmp.Or(t.After.Workload.AdmissionFailure, t.Last().Workload.AdmissionFailure)
}

// Unchanged is what would happen anyway.
func (t *Simulation) Unchanged() *Simulation {
	if t.unchanged == nil {
		t.unchanged, _ = Simulate(t.whole, t.Before.Workload, setting.Change{}) // only a change can fail
	}
	return t.unchanged
}

// NewAlarms are the warnings and critical findings that the last stage has, and the present lacks.
func (t *Simulation) NewAlarms() check.Findings {
	return without(t.Last().lasting().Alarms(), t.Before.lasting().Alarms())
}

// OwnAlarms are the new ones that would not come without the change.
func (t *Simulation) OwnAlarms() check.Findings {
	return without(t.NewAlarms(), t.Unchanged().Last().lasting().Alarms())
}

// Ends reports whether the change itself makes a finding go. Once the count moves, the model's pods are all alike
// and Ready, which proves nothing except about load.
func (t *Simulation) Ends(f *check.Finding) bool {
	if f.Check.AsWritten || !t.Before.has(f) || t.Last().has(f) || t.cannotTell(f.Check.ID, t.After) {
		return false
	}
	if recounted := len(t.After.Workload.Own) != len(t.Before.Workload.Own); recounted && !f.Check.FollowsLoad {
		return false
	}
	return !t.After.has(f) || f.Check.FollowsLoad && t.Unchanged().Last().has(f)
}

// cannotTell is true of a finding that would go only because the model has nothing to find it by.
func (t *Simulation) cannotTell(id report.FindingID, at *State) bool {
	switch id {
	case check.Throttled.ID, check.RuntimeThreads.ID:
		return at.ThrottlingUnknown()
	case check.Unschedulable.ID:
		return !ptr.Deref(t.Fit().Fits(), false)
	}
	return id == check.Starved.ID || id == check.NoisyNeighbor.ID
}

func without(all, others check.Findings) check.Findings {
	known := others.IDs()
	return all.Where(func(f *check.Finding) bool { return !slices.Contains(known, f.Check.ID) })
}

// Outcome compares the stages.
func (t *Simulation) Outcome() report.Outcome {
	o := report.Outcome{Before: t.Before.View(), After: t.After.View(), Fits: t.Fit().Fits()}
	if t.Converged != nil {
		o.Converged = new(t.Converged.View())
	}
	for _, move := range t.Moves {
		o.Moves = append(o.Moves, report.Move{AfterSeconds: move.After.Seconds(), Replicas: move.Replicas})
	}
	for _, f := range t.NewAlarms() {
		o.NewAlarms = append(o.NewAlarms, report.Finding{ID: f.Check.ID, Severity: f.Severity})
	}
	before, after := t.Before.lasting(), t.Last().lasting()
	o.Gained = without(after, before).IDs()
	for _, id := range without(before, after).IDs() {
		if t.cannotTell(id, t.Last()) {
			o.Undecided = append(o.Undecided, id)
		} else {
			o.Lost = append(o.Lost, id)
		}
	}
	return o
}
