package diff

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// isAbsent reports whether a workload is known not to exist. A dump is taken to have all workloads of a namespace, if
// it has any.
func isAbsent(live *snapshot.Index, o snapshot.Object) bool {
	if live.Workload(o.ID()) != nil {
		return false
	}
	if !snapshot.IsBuiltIn(o.Ref) {
		// A custom resource with several templates is a workload for each, whose name is longer than the object's.
		isPartOf := func(w *snapshot.Workload) bool {
			return w.Namespace == o.Namespace && w.Kind == o.Kind && strings.HasPrefix(o.Name, w.Name+".")
		}
		if slices.ContainsFunc(live.Workloads, isPartOf) {
			return false
		}
	}
	if live.Covering(snapshot.List{Of: snapshot.ListedWorkloads(o.Kind), Namespace: o.Namespace}) != nil {
		return true
	}
	isAlike := func(w *snapshot.Workload) bool {
		return w.Namespace == o.Namespace && (w.Kind == o.Kind || snapshot.IsBuiltIn(o.Ref))
	}
	return live.Source == snapshot.FileSource && slices.ContainsFunc(live.Workloads, isAlike) &&
		len(live.OwnPods(o.Namespace, o.Ref)) == 0
}

// whyNotComparable says what is missing to compare a workload that may exist, or returns "". manifest is nil if the
// files have only other objects that apply to the workload.
func whyNotComparable(live *snapshot.Index, o snapshot.Object, manifest *snapshot.Workload) string {
	w := live.Workload(o.ID())
	if w == nil {
		return "it is not among the live objects that were read"
	}
	pods := snapshot.List{Of: snapshot.ListedPods, Namespace: o.Namespace, Selector: w.Selector}
	hpas := snapshot.List{Of: snapshot.ListedHPAs, Namespace: o.Namespace}
	owner := live.TemplateOwner(w)
	switch {
	case manifest != nil && (owner == nil || owner.Template == nil):
		return "its live pod template is not known"
	case live.Source == snapshot.ClusterSource && live.Covering(pods) == nil:
		return "its pods were not all read"
	case live.Covering(hpas) == nil && live.GapAbout(snapshot.TopicHPAs) != nil:
		return "it is not known whether an HPA scales it"
	case w.AtZero() && live.Successor(w) != nil && live.Workload(live.Successor(w).In(o.Namespace)) == nil:
		return live.Successor(w).String() + " runs its pods, and was not read"
	}
	return ""
}

// withFlaggerPrimaries returns the files as Flagger would promote them. Flagger keeps a workload at 0 replicas, and
// copies its template and its HPA to the primary objects that serve the traffic.
func withFlaggerPrimaries(live *snapshot.Index, files *snapshot.Snapshot) *snapshot.Snapshot {
	promoted := *files
	promoted.Workloads, promoted.HPAs = slices.Clone(files.Workloads), slices.Clone(files.HPAs)
	written := files.Input.Written
	for i, w := range files.Workloads {
		if primary := live.FlaggerPrimary(live.Workload(w.ID())); primary != nil {
			copied := *w
			copied.Object, copied.ManifestReplicas = primary.Object, primary.Replicas
			promoted.Workloads[i] = &copied
			written[copied.ID()] = written[w.ID()]
		}
	}
	for i, hpa := range files.HPAs {
		if primary := live.FlaggerPrimary(live.Workload(hpa.TargetID())); primary != nil {
			copied := *hpa
			copied.Name, copied.Target = hpa.Name+snapshot.PrimarySuffix, primary.Ref
			promoted.HPAs[i] = &copied
			written[copied.ID()] = written[hpa.ID()]
		}
	}
	return &promoted
}
