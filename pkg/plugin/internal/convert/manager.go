package convert

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// manager finds the tool that would undo a direct change. Argo CD and Flux come before Helm, which they wrap.
func manager(meta *metav1.ObjectMeta) *snapshot.Manager {
	found := func(tool, kind, name string) *snapshot.Manager {
		if name == "" {
			return &snapshot.Manager{Tool: tool}
		}
		return &snapshot.Manager{Tool: tool, Source: kind + " " + name}
	}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		if owner.Kind == "ScaledObject" {
			return found("KEDA", owner.Kind, owner.Name)
		}
		return found("an operator", owner.Kind, owner.Name)
	}
	tracked, _, _ := strings.Cut(meta.Annotations["argocd.argoproj.io/tracking-id"], ":")
	application := cmp.Or(tracked, meta.Labels["argocd.argoproj.io/instance"])
	switch managedBy := meta.Labels["app.kubernetes.io/managed-by"]; {
	case managedBy == "keda-operator":
		return found("KEDA", "ScaledObject", meta.Labels["scaledobject.keda.sh/name"])
	case application != "":
		return found("Argo CD", "Application", application)
	case meta.Labels["helm.toolkit.fluxcd.io/name"] != "":
		return found("Flux", "HelmRelease", meta.Labels["helm.toolkit.fluxcd.io/name"])
	case meta.Labels["kustomize.toolkit.fluxcd.io/name"] != "":
		return found("Flux", "Kustomization", meta.Labels["kustomize.toolkit.fluxcd.io/name"])
	case managedBy == "Helm" || meta.Annotations["meta.helm.sh/release-name"] != "":
		return found("Helm", "release", meta.Annotations["meta.helm.sh/release-name"])
	}
	return nil
}
