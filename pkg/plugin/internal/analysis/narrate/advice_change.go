package narrate

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// AdviceView returns the report form of a fix without its sentences: the command, the changed settings and their owner.
func AdviceView(a advise.Advice) report.Advice {
	return report.Advice{Command: a.Command, Change: changeView(a), ManagedBy: managedByView(a)}
}

// changeView returns the settings that a fix changes, or nil if it sets no value.
func changeView(a advise.Advice) *report.NewSettings {
	workload, c := a.Simulation.Before.Workload, a.Change
	switch {
	case a.Place == advise.Nowhere:
		return nil
	case c.EndsRefusal != nil:
		return boundsChange(workload.Object.Namespace, c.EndsRefusal)
	case c.EditsHPA():
		return hpaChange(workload.HPA, c)
	case !c.EditsPods():
		return nil
	}
	view := &report.NewSettings{Object: workload.Object.ID(), InPlace: c.InPlace != ""}
	if view.InPlace {
		view.Object = kube.ObjectRef{Kind: snapshot.PodKind.Kind, Namespace: workload.Object.Namespace, Name: c.InPlace}
	} else if workload.TemplateOwner != nil {
		view.Object = workload.TemplateOwner.ID()
	}
	for _, r := range c.Containers() {
		container := report.ContainerChange{Name: r.Container, Request: r.Request, Limit: r.Limit}
		if ptr.Deref(r.Limit, 1) == 0 {
			container.Limit, container.RemovesLimit = nil, true
		}
		view.Containers = append(view.Containers, container)
	}
	if runtime := c.Runtime; runtime != nil {
		view.Containers = append(view.Containers, report.ContainerChange{
			Name: c.Container, RuntimeSetting: string(runtime.Setting), RuntimeCPUs: runtime.Count,
		})
	}
	return view
}

func hpaChange(hpa *snapshot.HPA, c setting.Change) *report.NewSettings {
	view := &report.NewSettings{
		Object: hpa.ID(), MinReplicas: c.Min, MaxReplicas: c.Max, TargetUtilization: c.Target,
		UpWindow: (*float64)(c.UpWindow), DownWindow: (*float64)(c.DownWindow),
	}
	if i := c.TargetIn(hpa); c.Target != nil && i >= 0 {
		view.MetricContainer = hpa.Metrics[i].Container
	}
	if c.Metric != nil {
		metric := c.Metric.With
		view.TargetUtilization, view.Target = metric.Target.Utilization, metric.Target.AverageMilli
		view.MetricContainer = metric.Container
	}
	return view
}

func boundsChange(namespace string, r *admission.Refusal) *report.NewSettings {
	kind := "ResourceQuota"
	if r.By == admission.LimitRange {
		kind = "LimitRange"
	}
	object := kube.ObjectRef{Kind: kind, Namespace: namespace, Name: r.Name}
	return &report.NewSettings{Object: object, Bounds: advise.BoundsFor(r)}
}

// managedByView returns what owns the changed settings, or nil. A service mesh owns those of its sidecar, and whatever
// manages the workload then owns the annotations that tell the mesh.
func managedByView(a advise.Advice) (view *report.ManagedBy) {
	of := func(m *snapshot.ManagedBy) *report.ManagedBy {
		if m == nil {
			return nil
		}
		return &report.ManagedBy{Tool: m.Tool, Source: m.Source, Namespace: m.Namespace}
	}
	if a.Source != nil {
		view = of(&a.Source.ManagedBy)
		view.Fields, view.Parent = a.Source.Fields, of(a.Source.Parent)
	}
	if i := slices.IndexFunc(a.Injected, func(c advise.Injected) bool { return c.Mesh != nil }); i >= 0 {
		keys := slicex.Map(a.Injected[i].Annotations, func(a advise.Annotation) string { return a.Key })
		return &report.ManagedBy{Tool: a.Injected[i].Mesh.Name, Fields: keys, Parent: view}
	}
	return view
}
