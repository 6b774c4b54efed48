package snapshot

import (
	"strconv"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// TopicInput is a part of the files that may hold pods, and was not checked.
const TopicInput Topic = "input"

// Stdin is the file name of standard input.
const Stdin = "-"

// Input is the account of the files that a snapshot was made from.
type Input struct {
	Files int
	// Each object, or document that is none, is counted once. Each that is not checked is also in a gap.
	Used, Unrelated, NotChecked int
	// UnrelatedKinds are in order.
	UnrelatedKinds []string
	Written        map[kube.ObjectRef]Written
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

// Written is where an object begins, and where the resources of its containers are set.
type Written struct {
	Place
	Containers map[string]WrittenResources
}

// WrittenResources is where the resources of a container are set.
type WrittenResources struct {
	Place
	// RequestLine and LimitLine are those of its CPU, or zero.
	RequestLine, LimitLine int
}

// PlaceOf is that of an object or, if it has a name and is known, of its container.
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
	if holder := x.TemplateOwner(x.Workload(id)); holder != nil {
		id = holder.ID()
	}
	resources, known = x.Input.Written[id].Containers[container]
	return resources, known
}

// Unchecked has one gap for each cause that kept part of the input from being checked. list words its things.
func (s *Snapshot) Unchecked(list func([]string) string) (gaps []Gap) {
	type cause struct{ why, next string }
	things := map[cause][]string{}
	for _, gap := range slicex.Filter(s.Gaps, func(g Gap) bool { return g.Topic == TopicInput }) {
		c := cause{gap.Why, gap.Next}
		if things[c] == nil {
			gaps = append(gaps, gap)
		}
		things[c] = append(things[c], gap.What)
	}
	for i, gap := range gaps {
		gaps[i].What = list(things[cause{gap.Why, gap.Next}])
	}
	return gaps
}
