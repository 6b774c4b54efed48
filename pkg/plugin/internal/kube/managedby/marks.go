package managedby

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Marks is the metadata of an object that shows which tool manages it.
type Marks struct {
	snapshot.Object
	Labels, Annotations snapshot.Labels
	// Owners are the owner references, with the controller first. Other owners are included because OLM and Strimzi do
	// not mark any owner as the controller.
	Owners []snapshot.Ref
	// Writers are the object's field managers.
	Writers []string
	// Appliers are the field managers that use server-side apply.
	Appliers []string
}

// A finder reports whether a tool manages an object, and returns the source: the object in which a change has to be
// made. The source is empty if the metadata does not name it.
type finder func(Marks) (kube.ObjectRef, bool)

// firstOf returns a finder that gives the result of the first finder that matches.
func firstOf(finders ...finder) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		for _, find := range finders {
			if source, found := find(m); found {
				return source, true
			}
		}
		return kube.ObjectRef{}, false
	}
}

// when returns a finder that uses find only if condition matches.
func when(condition, find finder) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		if _, matches := condition(m); !matches {
			return kube.ObjectRef{}, false
		}
		return find(m)
	}
}

func ownedBy(kind string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		i := slices.IndexFunc(m.Owners, func(owner snapshot.Ref) bool { return owner.Kind == kind })
		if i < 0 {
			return kube.ObjectRef{}, false
		}
		return kube.ObjectRef{Kind: kind, Name: m.Owners[i].Name}, true
	}
}

func anyOwner(m Marks) (kube.ObjectRef, bool) {
	if len(m.Owners) == 0 {
		return kube.ObjectRef{}, false
	}
	return ownedBy(m.Owners[0].Kind)(m)
}

// namedByLabel returns a finder that takes the source's name from a label.
func namedByLabel(key string) finder {
	return func(m Marks) (kube.ObjectRef, bool) { return kube.ObjectRef{Name: m.Labels[key]}, m.Labels[key] != "" }
}

func hasManagedByLabel(tool string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		return kube.ObjectRef{}, m.Labels["app.kubernetes.io/managed-by"] == tool
	}
}

// argoApplication finds the Argo CD Application that tracks the object.
func argoApplication(m Marks) (kube.ObjectRef, bool) {
	name := m.Labels["argocd.argoproj.io/instance"]
	// The tracking id has the form APP:GROUP/KIND:NAMESPACE/NAME. An id that names a different object was only copied
	// from that object, and is ignored.
	tracking := strings.Split(m.Annotations["argocd.argoproj.io/tracking-id"], ":")
	tracksThisObject := len(tracking) == 3 &&
		strings.HasSuffix(tracking[1], "/"+m.Kind) && strings.HasSuffix(tracking[2], "/"+m.Name)
	if tracksThisObject {
		name = tracking[0]
	} else if name == "" && slices.Contains(m.Writers, "argocd-controller") {
		// Many tools set this label, so it counts only if Argo CD is a field manager of the object.
		name = m.Labels["app.kubernetes.io/instance"]
	}
	// An Application outside Argo CD's own namespace is written NAMESPACE_NAME.
	if namespace, application, hasNamespace := strings.Cut(name, "_"); hasNamespace {
		return kube.ObjectRef{Namespace: namespace, Name: application}, true
	}
	return kube.ObjectRef{Name: name}, name != ""
}

// flux returns a finder for the labels that the Flux controller of an API group sets. It does not match an object whose
// reconciliation is disabled.
func flux(group string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		source := kube.ObjectRef{Namespace: m.Labels[group+"/namespace"], Name: m.Labels[group+"/name"]}
		return source, source.Name != "" && m.Annotations[group+"/reconcile"] != "disabled"
	}
}

func helmRelease(m Marks) (kube.ObjectRef, bool) {
	source := kube.ObjectRef{
		Namespace: m.Annotations["meta.helm.sh/release-namespace"], Name: m.Annotations["meta.helm.sh/release-name"],
	}
	_, labelled := hasManagedByLabel("Helm")(m)
	return source, labelled || source.Name != ""
}

func appliedBy(fieldManager string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		return kube.ObjectRef{}, slices.Contains(m.Appliers, fieldManager)
	}
}

// flaggerOriginal finds the object that Flagger copies to create a "-primary" object.
func flaggerOriginal(m Marks) (kube.ObjectRef, bool) {
	name, isPrimary := strings.CutSuffix(m.Name, snapshot.PrimarySuffix)
	return kube.ObjectRef{Kind: m.Kind, Name: name}, isPrimary
}

// reconciledAddon matches an object that the add-on manager reconciles. It does not match the mode EnsureExists, in
// which a direct change is kept.
func reconciledAddon(m Marks) (kube.ObjectRef, bool) {
	return kube.ObjectRef{}, m.Labels["addonmanager.kubernetes.io/mode"] == "Reconcile"
}

// Injector is a tool that adds a sidecar container to pods, and reads the sidecar's resources from annotations on the
// pod template.
type Injector struct {
	Name, Container string
	// Mark is the annotation that the injector sets on each pod that it has injected.
	Mark string
	// Request and Limit are the annotations that set the sidecar's CPU request and limit.
	Request, Limit string
	// MemoryRequest and MemoryLimit are the annotations for memory. They are set only for an injector that drops all of
	// its defaults as soon as one annotation is present, so that all four must be given together.
	MemoryRequest, MemoryLimit string
}

// Meshes are the injectors of service meshes. Their containers appear in pods, but not in the workload's template.
var Meshes = []Injector{
	{
		Name: "Istio", Container: "istio-proxy", Mark: "sidecar.istio.io/status",
		Request: "sidecar.istio.io/proxyCPU", Limit: "sidecar.istio.io/proxyCPULimit",
		MemoryRequest: "sidecar.istio.io/proxyMemory", MemoryLimit: "sidecar.istio.io/proxyMemoryLimit",
	},
	{
		Name: "Linkerd", Container: "linkerd-proxy", Mark: "linkerd.io/proxy-version",
		Request: "config.linkerd.io/proxy-cpu-request", Limit: "config.linkerd.io/proxy-cpu-limit",
	},
}

var knativeProxy = Injector{
	Name: "Knative", Container: "queue-proxy",
	Request: "queue.sidecar.serving.knative.dev/cpu-resource-request",
	Limit:   "queue.sidecar.serving.knative.dev/cpu-resource-limit",
}

// Injects reports whether a container of that name may be added to a pod whose template lacks it.
func Injects(container string) bool {
	named := func(i Injector) bool { return i.Container == container }
	return slices.ContainsFunc(Meshes, named) || named(knativeProxy)
}

// Mesh returns the service mesh injector with the given name, or nil.
func Mesh(name string) *Injector {
	if i := slices.IndexFunc(Meshes, func(m Injector) bool { return m.Name == name }); i >= 0 {
		return &Meshes[i]
	}
	return nil
}
