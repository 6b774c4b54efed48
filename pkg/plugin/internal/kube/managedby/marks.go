package managedby

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Marks are what an owner leaves on an object.
type Marks struct {
	snapshot.Object
	Labels, Annotations snapshot.Labels
	// Owners have the controller first. OLM and Strimzi mark none as that.
	Owners []snapshot.Ref
	// Writers are its field managers, and Appliers those of them that apply it server-side.
	Writers, Appliers []string
}

type finder func(Marks) (kube.ObjectRef, bool)

func first(finders ...finder) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		for _, find := range finders {
			if s, found := find(m); found {
				return s, true
			}
		}
		return kube.ObjectRef{}, false
	}
}

func when(condition, find finder) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		if _, holds := condition(m); !holds {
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

func label(key string) finder {
	return func(m Marks) (kube.ObjectRef, bool) { return kube.ObjectRef{Name: m.Labels[key]}, m.Labels[key] != "" }
}

func managedBy(tool string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		return kube.ObjectRef{}, m.Labels["app.kubernetes.io/managed-by"] == tool
	}
}

func argoApplication(m Marks) (kube.ObjectRef, bool) {
	name := m.Labels["argocd.argoproj.io/instance"]
	// APP:GROUP/KIND:NAMESPACE/NAME. One that names another object was only copied.
	tracking := strings.Split(m.Annotations["argocd.argoproj.io/tracking-id"], ":")
	if len(tracking) == 3 && strings.HasSuffix(tracking[1], "/"+m.Kind) && strings.HasSuffix(tracking[2], "/"+m.Name) {
		name = tracking[0]
	} else if name == "" && slices.Contains(m.Writers, "argocd-controller") {
		name = m.Labels["app.kubernetes.io/instance"] // alone it is only a convention
	}
	if namespace, application, elsewhere := strings.Cut(name, "_"); elsewhere {
		return kube.ObjectRef{Namespace: namespace, Name: application}, true
	}
	return kube.ObjectRef{Name: name}, name != ""
}

func flux(group string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		s := kube.ObjectRef{Namespace: m.Labels[group+"/namespace"], Name: m.Labels[group+"/name"]}
		return s, s.Name != "" && m.Annotations[group+"/reconcile"] != "disabled"
	}
}

func helmRelease(m Marks) (kube.ObjectRef, bool) {
	s := kube.ObjectRef{
		Namespace: m.Annotations["meta.helm.sh/release-namespace"], Name: m.Annotations["meta.helm.sh/release-name"],
	}
	_, labelled := managedBy("Helm")(m)
	return s, labelled || s.Name != ""
}

func appliedBy(fieldManager string) finder {
	return func(m Marks) (kube.ObjectRef, bool) {
		return kube.ObjectRef{}, slices.Contains(m.Appliers, fieldManager)
	}
}

// flaggerOriginal is the object that Flagger copies a primary from.
func flaggerOriginal(m Marks) (kube.ObjectRef, bool) {
	name, isPrimary := strings.CutSuffix(m.Name, snapshot.PrimarySuffix)
	return kube.ObjectRef{Kind: m.Kind, Name: name}, isPrimary
}

// reconciledAddon leaves out the mode EnsureExists, in which a change lasts.
func reconciledAddon(m Marks) (kube.ObjectRef, bool) {
	return kube.ObjectRef{}, m.Labels["addonmanager.kubernetes.io/mode"] == "Reconcile"
}
