package convert

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// appliedVersion returns the apiVersion of the manifest that was last applied to an object, on the client or on the
// server. It returns "" if that is not known.
func appliedVersion(meta *metav1.ObjectMeta) string {
	var applied metav1.TypeMeta
	if json.Unmarshal([]byte(meta.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil {
		return applied.APIVersion
	}
	for _, entry := range meta.ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			return entry.APIVersion
		}
	}
	return ""
}

// managedBy returns the tool that manages an object and would revert a direct change, or nil.
func managedBy(kind string, meta *metav1.ObjectMeta) *snapshot.ManagedBy {
	marks := managedby.Marks{
		Object: snapshot.Object{Namespace: meta.Namespace, Ref: snapshot.Ref{Kind: kind, Name: meta.Name}},
		Labels: meta.Labels, Annotations: meta.Annotations,
	}
	for _, owner := range meta.OwnerReferences {
		index := len(marks.Owners)
		if owner.Controller != nil && *owner.Controller {
			index = 0
		}
		marks.Owners = slices.Insert(marks.Owners, index, ref(owner.APIVersion, owner.Kind, owner.Name))
	}
	for _, entry := range meta.ManagedFields {
		marks.Writers = append(marks.Writers, entry.Manager)
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			marks.Appliers = append(marks.Appliers, entry.Manager)
		}
	}
	return managedby.Find(marks)
}

// IsManifest reports whether an object was never stored by an API server.
func IsManifest(meta *metav1.ObjectMeta) bool {
	return meta.UID == "" && meta.CreationTimestamp.IsZero()
}

func key(meta *metav1.ObjectMeta) snapshot.Key {
	return snapshot.Key{Namespace: meta.Namespace, Name: meta.Name}
}

func ref(apiVersion, kind, name string) snapshot.Ref {
	// A malformed apiVersion leaves the group empty. The kind alone is enough to find a built-in workload.
	version, _ := schema.ParseGroupVersion(apiVersion)
	// The controllers also accept a kind in lower case, but in no other spelling.
	if known, ok := snapshot.BuiltInIgnoringCase(kind); ok && kind == strings.ToLower(kind) {
		kind = known.Kind
	}
	return snapshot.Ref{Group: version.Group, Kind: kind, Name: name}
}

func ignores(meta *metav1.ObjectMeta) snapshot.Ignores {
	return snapshot.ParseIgnores(meta.Annotations[snapshot.IgnoreAnnotation])
}

func optionalTime(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
