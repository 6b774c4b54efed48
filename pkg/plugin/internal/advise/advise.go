// Package advise turns a finding into changes that would mend it, tries each with whatif, and works out where the
// change is made and with which command.
package advise

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// Advisor gives advice for one cluster.
type Advisor struct {
	cluster *measure.Cluster
	kubectl kubectl
}

// New returns an advisor whose commands use the connection.
func New(cluster *measure.Cluster, connection Connection) *Advisor {
	return &Advisor{cluster, kubectl{connection.inContext(cluster.Facts.Context), cluster.Settings.Minor}}
}

// Advice is a fix that was tried, and the way to make it.
type Advice struct {
	Fix
	Trial *whatif.Trial
	Place Place
	// Command is empty where none is safe to paste, or the manager would undo it at once.
	Command string
	// Manager, unless nil, is what would undo a direct change.
	Manager *snapshot.Manager
	// Injected are the changed containers that the template lacks.
	Injected []string
}

// Place is where a change is made.
type Place int

// The places.
const (
	// InInput is for a manifest, which is changed where it is written, and for a paste, which names no cluster.
	InInput Place = iota
	InCluster
	InStaticPod
	InBarePod
	InUnreadWorkload
	// InOwner is a workload without a template of its own.
	InOwner
	// InOtherPods is for a change to pods that are not the workload's.
	InOtherPods
)

// For returns the fixes of an alarm that is no symptom, the recommended one first. Each costs a trial.
func (a *Advisor) For(f *check.Finding) (advice []Advice) {
	scene, has := a.sceneOf(f)
	if !has || f.Cause != nil {
		return nil
	}
	for _, fix := range fixesFor(f, scene) {
		if trial, err := whatif.Try(a.cluster, scene, fix.Change); err == nil {
			step := Advice{Fix: fix, Trial: trial, Place: a.placeOf(scene, fix.Change)}
			if step.Place == InCluster {
				a.addCommand(&step, scene)
			}
			advice = append(advice, step)
		}
	}
	return advice
}

func (a *Advisor) placeOf(scene whatif.Scene, change whatif.Change) Place {
	switch own := scene.Own; {
	case change.OwnPodsOnly:
		return InOtherPods
	case len(own) > 0 && own[0].Origin == snapshot.FromTemplate, a.cluster.Facts.Terminal != nil:
		return InInput
	case change.EditsHPA(), scene.Template() != nil:
		return InCluster
	case len(own) == 0:
		return InInput
	case own[0].Static:
		return InStaticPod
	case own[0].Workload() == nil:
		return InBarePod
	case scene.Workload == nil:
		return InUnreadWorkload
	}
	return InOwner
}

func (a *Advisor) addCommand(step *Advice, scene whatif.Scene) {
	if step.Change.EditsHPA() {
		step.Command, step.Manager = a.kubectl.editHPA(scene.HPA, step.Change), scene.HPA.Manager
	} else {
		changes := step.Change.Containers()
		step.Command, step.Manager = a.kubectl.setResources(scene.Workload, changes), scene.Workload.Manager
		if runtime := step.Change.Runtime; runtime != nil {
			step.Command = a.kubectl.setRuntime(scene.Workload, step.Change.Container, runtime)
		}
		for _, change := range changes {
			if scene.Template().Container(change.Container) == nil {
				step.Injected = append(step.Injected, change.Container)
			}
		}
	}
	if step.Manager != nil && step.Manager.Tool != "Helm" { // only Helm waits until it is run again
		step.Command = ""
	}
}
