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

// These are the places where a change can be made.
const (
	// InInput is for a manifest, which is changed in its file, and for pasted text, which names no cluster.
	InInput Place = iota
	// InCluster is for an object that a kubectl command can change.
	InCluster
	// InStaticPod is for a static pod, which is changed in its manifest on the node.
	InStaticPod
	// InBarePod is for a pod that belongs to no workload.
	InBarePod
	// InUnreadWorkload is for a workload of a built-in kind that was not read.
	InUnreadWorkload
	// InOwner is for a workload of a custom kind, or one whose template could not be read.
	InOwner
	// InOtherPods is for a change to the pods of another workload.
	InOtherPods
	// Nowhere is for advice that changes nothing.
	Nowhere
)

// rollingKinds are the built-in kinds that replace their pods when the template changes.
var rollingKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}

// rollsOut reports whether a new template reaches all of a workload's pods by itself. It is false for a nil workload.
func rollsOut(w *snapshot.Workload) bool {
	return w != nil && (!snapshot.IsBuiltIn(w.Ref) || slices.Contains(rollingKinds, w.Kind)) && !w.Rollout.Paused &&
		w.Strategy.Type != snapshot.OnDelete && w.Strategy.Partition == 0 && !w.Strategy.Manual
}

func (a *Advisor) placeOf(fix Fix, workload whatif.Workload) Place {
	own, change := workload.Own, fix.Change
	switch {
	case fix.Kind == blocked, fix.Kind == inspect, isWaiting(fix.Kind):
		return Nowhere
	case change.OwnPodsOnly:
		return InOtherPods
	case len(own) > 0 && own[0].From == snapshot.FromTemplate, a.Cluster.Facts.Source == snapshot.PasteSource:
		return InInput
	case change.EditsHPA(), change.EndsRefusal != nil, change.InPlace != "",
		workload.Template() != nil && snapshot.IsBuiltIn(workload.TemplateOwner.Ref):
		return InCluster
	case len(own) == 0:
		return InInput
	case own[0].Static:
		return InStaticPod
	case own[0].Workload() == nil:
		return InBarePod
	case workload.Facts == nil && snapshot.IsBuiltIn(workload.Object.Ref):
		return InUnreadWorkload
	}
	return InOwner
}

// Locate fills in where the step's change is made and with which command: its Place, Command, Source and Injected.
func (a *Advisor) Locate(step *Advice, workload whatif.Workload) {
	var managedBy *snapshot.ManagedBy
	namespace := workload.Object.Namespace
	step.Place = a.placeOf(step.Fix, workload)
	change := step.Change
	switch {
	case step.Kind == inspect:
		step.Command = a.kubectl.inspect(step.inspected)
	case step.Place == InOwner:
		managedBy = managedByOf(workload)
		step.Injected = injected(workload, change)
	case step.Place != InCluster:
		// No command can make the change.
	case change.EndsRefusal != nil:
		step.Command = a.kubectl.changePolicy(namespace, change.EndsRefusal)
		managedBy = workload.Policy.Rules.ManagedByOf(change.EndsRefusal)
	case change.InPlace != "":
		step.Command = a.kubectl.resize(namespace, change, workload.Draft())
	case change.EditsHPA():
		step.Command = a.kubectl.editHPA(workload.HPA, change)
		managedBy = workload.HPA.ManagedBy
	case change.Runtime != nil:
		managedBy = workload.TemplateOwner.ManagedBy
		step.Command = a.kubectl.setRuntime(workload.TemplateOwner, change.Container, change.Runtime)
	default:
		step.Injected = injected(workload, change)
		managedBy = workload.TemplateOwner.ManagedBy
		step.Command = a.kubectl.setResources(workload.TemplateOwner, change.Containers(), step.Injected)
	}
	if managedBy == nil {
		return
	}
	owner := managedby.Of(managedBy)
	step.Source = &Source{ManagedBy: *managedBy, Owner: owner}
	for _, changed := range settingsOf(step.Fix) {
		if field := owner.Field(changed, step.Change.Container); field != "" {
			step.Source.Fields = slices.Compact(append(step.Source.Fields, field))
		}
	}
	if step.Change.EditsHPA() && a.Cluster.HPA(workload.HPA).ScaledObject != nil {
		step.Source.Parent = a.Cluster.HPA(workload.HPA).ScaledObject.ManagedBy
	}
	if !owner.RevertsOnNextRun {
		step.Command = ""
	}
}

// managedByOf returns what manages a workload. If nothing manages a workload of a custom kind, it looks up that
// workload itself as the source of the pods. It returns nil if the workload takes its template from another one, unless
// it is a managed Job.
func managedByOf(workload whatif.Workload) *snapshot.ManagedBy {
	w := workload.Facts
	switch {
	case w != nil && w.ManagedBy != nil && (w.TemplateFrom == nil || w.Kind == "Job"):
		return w.ManagedBy
	case w != nil && w.TemplateFrom != nil, snapshot.IsBuiltIn(workload.Object.Ref):
		return nil
	}
	return managedby.Find(managedby.Marks{Labels: workload.Own[0].Labels, Owners: []snapshot.Ref{workload.Object.Ref}})
}

// settingsOf returns the settings that a fix changes, as package managedby knows them.
func settingsOf(fix Fix) []managedby.Setting {
	settings := fix.Change.ManagedSettings()
	switch {
	case fix.Kind == lowerTarget:
		return append(settings, managedby.Target)
	case fix.Kind == scaleOnContainer:
		return append(settings, managedby.MetricContainer)
	case len(settings) == 0:
		return []managedby.Setting{managedby.Any}
	}
	return settings
}

// injected returns the changed containers that are injected into the pods rather than written in the template.
func injected(workload whatif.Workload, change setting.Change) (all []Injected) {
	next, template := workload.Next(change), workload.Template()
	for _, r := range change.Containers() {
		c := next.Container(r.Container)
		inTemplate := template != nil && template.Container(r.Container) != nil
		if c == nil || inTemplate || template == nil && c.Injector == "" {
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

// annotationsFor returns the annotations that give a mesh's sidecar the new resources. Some meshes drop all of their
// defaults once any annotation is set, so for those it repeats the values that do not change.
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
