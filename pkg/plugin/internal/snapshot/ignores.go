package snapshot

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// IgnoreAnnotation lists the ids of findings that are accepted for an object.
const IgnoreAnnotation = "cpuwhy/ignore"

// Ignores are the ids in an object's IgnoreAnnotation.
type Ignores []string

// ParseIgnores reads ids between commas or spaces. It is nil if there are none.
func ParseIgnores(listed string) Ignores {
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(listed, ",", " ")))
}

// Ignoring is an object with the annotation.
type Ignoring struct {
	Object
	Ignores
}

// Ignoring lists the objects that have the annotation.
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

// IsIgnored reports whether a finding is accepted for a workload or a bare pod: by the user's flag, by its own
// annotation, or by that of its HPA or of what holds its template.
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
	if holder := x.TemplateOwner(x.Workload(object)); holder != nil &&
		slices.Contains(holder.Ignores, id) {
		return true
	}
	return slices.Contains(x.Given.Ignores, id) || slices.Contains(x.ignores[object], id)
}
