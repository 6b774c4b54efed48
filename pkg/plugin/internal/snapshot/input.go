package snapshot

import (
	"strconv"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// TopicInput is the topic of a gap for a part of the input files that may define pods but was not checked.
const TopicInput Topic = "input"

// Stdin is the file name of standard input.
const Stdin = "-"

// Input describes the files that a snapshot was built from.
type Input struct {
	Files int
	// Used, Unrelated and NotChecked count the objects, and the documents that are not objects. Each is counted once.
	// Everything in NotChecked is also recorded as a gap.
	Used, Unrelated, NotChecked int
	// UnrelatedKinds are the kinds of the unrelated objects, sorted.
	UnrelatedKinds []string
	// Written holds the position of each object in the files.
	Written map[kube.ObjectRef]Written
}

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.File == Stdin {
		return "line " + strconv.Itoa(p.Line)
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Written holds the line on which an object begins, and the lines on which its containers' resources are set.
type Written struct {
	Place
	Containers map[string]WrittenResources
	// Locate returns the line of one of the object's fields, or else of the nearest field above it. It is set only for
	// files that are about to be applied.
	Locate func(Field) Place
}

// Field is a path of keys and list indexes. It starts at the named container, or else at the top of the object.
type Field struct {
	Container string
	Path      []string
}

// WrittenResources holds the lines on which one container's resources are set.
type WrittenResources struct {
	Place
	// RequestLine and LimitLine are the lines of the CPU request and the CPU limit, or zero if there is none.
	RequestLine, LimitLine int
}

// PlaceOf returns the line on which the named container's resources are set. If container is empty or unknown, it
// returns the line on which the object begins.
func (x *Index) PlaceOf(id kube.ObjectRef, container string) (Place, bool) {
	if x.Input == nil {
		return Place{}, false
	}
	if resources, known := x.ResourcesOf(id, container); known {
		return resources.Place, true
	}
	written, known := x.Input.Written[id]
	return written.Place, known
}

// ResourcesOf returns where the resources of a workload's or a pod's container are written.
func (x *Index) ResourcesOf(id kube.ObjectRef, container string) (resources WrittenResources, known bool) {
	if x.Input == nil || container == "" {
		return resources, false
	}
	if owner := x.TemplateOwner(x.Workload(id)); owner != nil {
		id = owner.ID()
	}
	resources, known = x.Input.Written[id].Containers[container]
	return resources, known
}

// Unchecked returns the gaps about unchecked input, merged into one gap for each cause. It calls list to join the
// merged gaps' What into one phrase.
func (s *Snapshot) Unchecked(list func([]string) string) (gaps []Gap) {
	type cause struct{ why, next string }
	whatByCause := map[cause][]string{}
	for _, gap := range slicex.Filter(s.Gaps, func(g Gap) bool { return g.Topic == TopicInput }) {
		c := cause{gap.Why, gap.Next}
		if whatByCause[c] == nil {
			gaps = append(gaps, gap)
		}
		whatByCause[c] = append(whatByCause[c], gap.What)
	}
	for i, gap := range gaps {
		gaps[i].What = list(whatByCause[cause{gap.Why, gap.Next}])
	}
	return gaps
}
