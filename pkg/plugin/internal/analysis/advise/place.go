package advise

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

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
	// InOwner is a custom kind, or a workload whose template could not be read.
	InOwner
	// InOtherPods is for a change to pods that are not the workload's.
	InOtherPods
	// Nowhere is for advice that changes nothing.
	Nowhere
)

// rollingKinds replace their pods when the template changes.
var rollingKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}

// RollsOut reports whether a new template reaches all of a workload's pods by itself. The workload may be nil.
func RollsOut(w *snapshot.Workload) bool {
	return w != nil && (!snapshot.IsBuiltIn(w.Ref) || slices.Contains(rollingKinds, w.Kind)) && !w.Rollout.Paused &&
		w.Strategy.Type != snapshot.OnDelete && w.Strategy.Partition == 0 && !w.Strategy.Manual
}

func (a *Advisor) placeOf(fix Fix, scene whatif.Workload) Place {
	switch own, change := scene.Own, fix.Change; {
	case fix.Kind == Blocked, fix.Kind == Inspect, isAwaiting(fix.Kind):
		return Nowhere
	case change.OwnPodsOnly:
		return InOtherPods
	case len(own) > 0 && own[0].From == snapshot.FromTemplate, a.Cluster.Facts.Source == snapshot.PasteSource:
		return InInput
	case change.EditsHPA(), change.EndsRefusal != nil, change.InPlace != "",
		scene.Template() != nil && snapshot.IsBuiltIn(scene.TemplateOwner.Ref):
		return InCluster
	case len(own) == 0:
		return InInput
	case own[0].Static:
		return InStaticPod
	case own[0].Workload() == nil:
		return InBarePod
	case scene.Facts == nil && snapshot.IsBuiltIn(scene.Object.Ref):
		return InUnreadWorkload
	}
	return InOwner
}

// Locate says where the step's change is made, and with which command.
func (a *Advisor) Locate(step *Advice, scene whatif.Workload) {
	var manager *snapshot.ManagedBy
	namespace := scene.Object.Namespace
	step.Place = a.placeOf(step.Fix, scene)
	switch change := step.Change; {
	case step.Kind == Inspect:
		step.Command = a.kubectl.inspect(step.Inspected)
	case step.Place == InOwner:
		manager, step.Injected = ownerOf(scene), injected(scene, change)
	case step.Place != InCluster:
	case change.EndsRefusal != nil:
		step.Command, manager = a.kubectl.changePolicy(namespace, change.EndsRefusal), scene.Policy.Rules.ManagedByOf(change.EndsRefusal)
	case change.InPlace != "":
		step.Command = a.kubectl.resize(namespace, change, scene.Draft())
	case change.EditsHPA():
		step.Command, manager = a.kubectl.editHPA(scene.HPA, change), scene.HPA.ManagedBy
	case change.Runtime != nil:
		manager = scene.TemplateOwner.ManagedBy
		step.Command = a.kubectl.setRuntime(scene.TemplateOwner, change.Container, change.Runtime)
	default:
		step.Injected, manager = injected(scene, change), scene.TemplateOwner.ManagedBy
		step.Command = a.kubectl.setResources(scene.TemplateOwner, change.Containers(), step.Injected)
	}
	if manager == nil {
		return
	}
	owner := managedby.Of(manager)
	step.Source = &Source{ManagedBy: *manager, Owner: owner}
	for _, changed := range settingsOf(step.Fix) {
		if field := owner.Field(changed, step.Change.Container); field != "" {
			step.Source.Fields = slices.Compact(append(step.Source.Fields, field))
		}
	}
	if step.Change.EditsHPA() && a.Cluster.HPA(scene.HPA).ScaledObject != nil {
		step.Source.Above = a.Cluster.HPA(scene.HPA).ScaledObject.ManagedBy
	}
	if !owner.Waits {
		step.Command = ""
	}
}

// ownerOf goes by what manages a custom workload or, failing that, takes the workload itself as the source.
func ownerOf(scene whatif.Workload) *snapshot.ManagedBy {
	switch w := scene.Facts; {
	case w != nil && w.ManagedBy != nil && (w.TemplateFrom == nil || w.Kind == "Job"):
		return w.ManagedBy
	case w != nil && w.TemplateFrom != nil, snapshot.IsBuiltIn(scene.Object.Ref):
		return nil
	}
	return managedby.Find(managedby.Marks{Labels: scene.Own[0].Labels, Owners: []snapshot.Ref{scene.Object.Ref}})
}

// settingsOf returns the settings that a fix changes, as package managedby knows them.
func settingsOf(fix Fix) []managedby.Setting {
	settings := fix.Change.ManagedSettings()
	switch {
	case fix.Kind == LowerTarget:
		return append(settings, managedby.Target)
	case fix.Kind == ScaleOnContainer:
		return append(settings, managedby.MetricContainer)
	case len(settings) == 0:
		return []managedby.Setting{managedby.Any}
	}
	return settings
}

func injected(scene whatif.Workload, change setting.Change) (all []Injected) {
	next, template := scene.Next(change), scene.Template()
	for _, r := range change.Containers() {
		c := next.Container(r.Container)
		if c == nil || template == nil && c.Injector == "" ||
			template != nil && template.Container(r.Container) != nil {
			continue
		}
		i := Injected{Container: c.Name, Mesh: managedby.Mesh(c.Injector)}
		if i.Mesh != nil {
			i.Annotations = annotationsFor(i.Mesh, r, c.Resources)
		}
		all = append(all, i)
	}
	return all
}

// annotationsFor repeats what does not change, where the mesh would otherwise drop it.
func annotationsFor(mesh *managedby.Injector, r setting.Resources, next snapshot.Resources) (all []Annotation) {
	var memoryRequest, memoryLimit *float64
	if mesh.MemoryRequest != "" {
		r.Request, r.Limit = cmp.Or(r.Request, next.Request), cmp.Or(r.Limit, next.Limit)
		memoryRequest, memoryLimit = next.MemoryRequest, next.MemoryLimit
	}
	addCPU := func(key string, millicores *int64) {
		if millicores != nil {
			all = append(all, Annotation{key, quantity(*millicores)})
		}
	}
	addMemory := func(key string, bytes *float64) {
		if bytes != nil {
			all = append(all, Annotation{key, quantityOf(snapshot.Memory, int64(*bytes))})
		}
	}
	addCPU(mesh.Request, r.Request)
	addCPU(mesh.Limit, r.Limit)
	addMemory(mesh.MemoryRequest, memoryRequest)
	addMemory(mesh.MemoryLimit, memoryLimit)
	return all
}
