package managedby

import (
	"slices"
	"strings"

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

// source is the object that a finder found. Any part may be unknown.
type source struct{ kind, namespace, name string }

type finder func(Marks) (source, bool)

func first(finders ...finder) finder {
	return func(m Marks) (source, bool) {
		for _, find := range finders {
			if s, found := find(m); found {
				return s, true
			}
		}
		return source{}, false
	}
}

func when(condition, find finder) finder {
	return func(m Marks) (source, bool) {
		if _, holds := condition(m); !holds {
			return source{}, false
		}
		return find(m)
	}
}

func ownedBy(kind string) finder {
	return func(m Marks) (source, bool) {
		i := slices.IndexFunc(m.Owners, func(owner snapshot.Ref) bool { return owner.Kind == kind })
		if i < 0 {
			return source{}, false
		}
		return source{kind: kind, name: m.Owners[i].Name}, true
	}
}

func anyOwner(m Marks) (source, bool) {
	if len(m.Owners) == 0 {
		return source{}, false
	}
	return ownedBy(m.Owners[0].Kind)(m)
}

func label(key string) finder {
	return func(m Marks) (source, bool) { return source{name: m.Labels[key]}, m.Labels[key] != "" }
}

func managedBy(tool string) finder {
	return func(m Marks) (source, bool) { return source{}, m.Labels["app.kubernetes.io/managed-by"] == tool }
}

func argoApplication(m Marks) (source, bool) {
	name := m.Labels["argocd.argoproj.io/instance"]
	// APP:GROUP/KIND:NAMESPACE/NAME. One that names another object was only copied.
	tracking := strings.Split(m.Annotations["argocd.argoproj.io/tracking-id"], ":")
	if len(tracking) == 3 && strings.HasSuffix(tracking[1], "/"+m.Kind) && strings.HasSuffix(tracking[2], "/"+m.Name) {
		name = tracking[0]
	} else if name == "" && slices.Contains(m.Writers, "argocd-controller") {
		name = m.Labels["app.kubernetes.io/instance"] // alone it is only a convention
	}
	if namespace, application, elsewhere := strings.Cut(name, "_"); elsewhere {
		return source{namespace: namespace, name: application}, true
	}
	return source{name: name}, name != ""
}

func flux(group string) finder {
	return func(m Marks) (source, bool) {
		s := source{namespace: m.Labels[group+"/namespace"], name: m.Labels[group+"/name"]}
		return s, s.name != "" && m.Annotations[group+"/reconcile"] != "disabled"
	}
}

func helmRelease(m Marks) (source, bool) {
	s := source{
		namespace: m.Annotations["meta.helm.sh/release-namespace"], name: m.Annotations["meta.helm.sh/release-name"],
	}
	_, labelled := managedBy("Helm")(m)
	return s, labelled || s.name != ""
}

func appliedBy(fieldManager string) finder {
	return func(m Marks) (source, bool) { return source{}, slices.Contains(m.Appliers, fieldManager) }
}

// flaggerOriginal is the object that Flagger copies a primary from.
func flaggerOriginal(m Marks) (source, bool) {
	name, isPrimary := strings.CutSuffix(m.Name, snapshot.PrimarySuffix)
	return source{kind: m.Kind, name: name}, isPrimary
}

// reconciledAddon leaves out the mode EnsureExists, in which a change lasts.
func reconciledAddon(m Marks) (source, bool) {
	return source{}, m.Labels["addonmanager.kubernetes.io/mode"] == "Reconcile"
}
