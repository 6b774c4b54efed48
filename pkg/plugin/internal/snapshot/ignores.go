package snapshot

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// IgnoreAnnotation is the annotation that lists the ids of the findings to ignore for an object.
const IgnoreAnnotation = "cpuwhy/ignore"

// Ignores are the ids of findings to ignore, from IgnoreAnnotation or from --ignore.
type Ignores []string

// ParseIgnores splits a list of ids at commas and spaces. It returns nil if there are no ids.
func ParseIgnores(listed string) Ignores {
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(listed, ",", " ")))
}

// Ignoring is an object that has IgnoreAnnotation, together with the ids in that annotation.
type Ignoring struct {
	Object
	Ignores
}

// Ignoring returns the workloads, HPAs and pods that have IgnoreAnnotation.
func (s *Snapshot) Ignoring() (all []Ignoring) {
	add := func(o Object, ids Ignores) {
		if len(ids) > 0 {
			all = append(all, Ignoring{o, ids})
		}
	}
	for _, w := range s.Workloads {
		add(w.Object, w.Ignores)
	}
	for _, hpa := range s.HPAs {
		add(hpa.Object(), hpa.Ignores)
	}
	for _, pod := range s.Pods {
		add(pod.Object(), pod.Ignores)
	}
	return all
}

// IsIgnored reports whether the finding with this id is ignored for a workload or a bare pod. It can be ignored by
// --ignore, or by an annotation on the object, on its HPA or on its template owner.
func (x *Index) IsIgnored(id string, object kube.ObjectRef) bool {
	if x.ignores == nil {
		x.ignores = map[kube.ObjectRef]Ignores{}
		for _, i := range x.Ignoring() {
			x.ignores[i.ID()] = i.Ignores
		}
		for _, hpa := range slicex.Filter(x.HPAs, func(h *HPA) bool { return len(h.Ignores) > 0 }) {
			target := hpa.TargetID()
			x.ignores[target] = slices.Concat(x.ignores[target], hpa.Ignores)
		}
	}
	if owner := x.TemplateOwner(x.Workload(object)); owner != nil && slices.Contains(owner.Ignores, id) {
		return true
	}
	return slices.Contains(x.Given.Ignores, id) || slices.Contains(x.ignores[object], id)
}
