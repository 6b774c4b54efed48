package convert

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// manager finds the tool that would undo a direct change.
func manager(kind string, meta *metav1.ObjectMeta) *snapshot.ManagedBy {
	marks := managedby.Marks{
		Object: snapshot.Object{Namespace: meta.Namespace, Ref: snapshot.Ref{Kind: kind, Name: meta.Name}},
		Labels: meta.Labels, Annotations: meta.Annotations,
	}
	for _, owner := range meta.OwnerReferences {
		place := len(marks.Owners)
		if owner.Controller != nil && *owner.Controller {
			place = 0
		}
		marks.Owners = slices.Insert(marks.Owners, place, ref(owner.APIVersion, owner.Kind, owner.Name))
	}
	for _, entry := range meta.ManagedFields {
		marks.Writers = append(marks.Writers, entry.Manager)
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			marks.Appliers = append(marks.Appliers, entry.Manager)
		}
	}
	return managedby.Find(marks)
}
