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

// Trial is one workload before a change, just after it, and once its HPA rests.
type Trial struct {
	Change    setting.Change
	Now, Then *Stage
	// Settled is nil if there is no HPA, or its course cannot be told.
	Settled  *Stage
	Moves    []Move
	Restless bool

	whole     *measure.Cluster
	unchanged *Trial
}

// Try makes the change to a scene of the cluster. An error says why the change makes no sense there.
func Try(cluster *measure.Cluster, scene Scene, change setting.Change) (*Trial, error) {
	t := &Trial{Change: change, Now: stageOf(scene, cluster), whole: cluster}
	scene = scene.withPods(change, t.Now)
	then, err := scene.apply(change)
	if err != nil {
		return nil, err
	}
	t.Then = stageOf(then, cluster)
	if t.Then.HPA == nil || !canSettle(t.Then.HPA.Subject) {
		return t, nil
	}
	model := modelOf(t.Then.HPA.Subject, demandOf(scene.serving()).times(change.LoadFactor()))
	model.mostPods = scene.podsAt(then.HPA.Max, change)
	moves, rests := model.settle()
	t.Moves, t.Restless = moves, !rests
	if len(moves) == 0 {
		t.Settled = t.Then
	} else if final := moves[len(moves)-1].Replicas; rests && final >= 1 && final <= setting.MaxReplicas {
		change.Replicas = &final
		settled, err := scene.apply(change)
		if err != nil {
			return nil, err
		}
		t.Settled = stageOf(settled, cluster)
	}
	return t, nil
}

// podsAt is how many pods there would be with the change, at that count.
func (s Scene) podsAt(replicas int32, c setting.Change) int32 {
	c.Replicas = &replicas
	s.Supply = s.SupplyAfter(c, s.Next(c))
	return s.podsFor(replicas)
}

// Last is the furthest stage that can be told.
func (t *Trial) Last() *Stage { return cmp.Or(t.Settled, t.Then) }

// Refused is set if pods would be refused, at once or when the HPA has acted.
func (t *Trial) Refused() *measure.Supply { return cmp.Or(t.Then.Scene.Supply, t.Last().Scene.Supply) }

// Unchanged is what would happen anyway.
func (t *Trial) Unchanged() *Trial {
	if t.unchanged == nil {
		t.unchanged, _ = Try(t.whole, t.Now.Scene, setting.Change{}) // only a change can fail
	}
	return t.unchanged
}

// NewAlarms are the warnings and critical findings that the last stage has, and the present lacks.
func (t *Trial) NewAlarms() check.Findings {
	return without(t.Last().lasting().Alarms(), t.Now.lasting().Alarms())
}

// OwnAlarms are the new ones that would not come without the change.
func (t *Trial) OwnAlarms() check.Findings {
	return without(t.NewAlarms(), t.Unchanged().Last().lasting().Alarms())
}

// Ends reports whether the change itself makes a finding go. Once the count moves, the model's pods are all alike
// and Ready, which proves nothing except about load.
func (t *Trial) Ends(f *check.Finding) bool {
	if f.Check.AsWritten || !t.Now.has(f) || t.Last().has(f) || t.cannotTell(f.Check.ID, t.Then) {
		return false
	}
	if recounted := len(t.Then.Scene.Own) != len(t.Now.Scene.Own); recounted && !f.Check.FollowsLoad {
		return false
	}
	return !t.Then.has(f) || f.Check.FollowsLoad && t.Unchanged().Last().has(f)
}

// cannotTell is true of a finding that would go only because the model has nothing to find it by.
func (t *Trial) cannotTell(id report.FindingID, at *Stage) bool {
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
func (t *Trial) Outcome() report.Outcome {
	o := report.Outcome{Now: t.Now.View(), Then: t.Then.View(), Fits: t.Fit().Fits()}
	if t.Settled != nil {
		o.Settled = new(t.Settled.View())
	}
	for _, move := range t.Moves {
		o.Moves = append(o.Moves, report.Move{AfterSeconds: move.After.Seconds(), Replicas: move.Replicas})
	}
	for _, f := range t.NewAlarms() {
		o.NewAlarms = append(o.NewAlarms, report.Finding{ID: f.Check.ID, Severity: f.Severity})
	}
	before, after := t.Now.lasting(), t.Last().lasting()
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
