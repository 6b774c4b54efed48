package snapshot

import "strconv"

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
	// Written is keyed without the group.
	Written map[Object]Written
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

// Ungrouped is the object as a key: "extensions" and "apps" Deployments are the same.
func (o Object) Ungrouped() Object {
	o.Group = ""
	return o
}

// PlaceOf is that of an object or, if it has a name and is known, of its container.
func (x *Index) PlaceOf(o Object, container string) (Place, bool) {
	if x.Input == nil {
		return Place{}, false
	}
	if resources, known := x.ResourcesOf(o, container); known {
		return resources.Place, true
	}
	written, known := x.Input.Written[o.Ungrouped()]
	return written.Place, known
}

// ResourcesOf returns where the resources of a workload's or a pod's container are written.
func (x *Index) ResourcesOf(o Object, container string) (resources WrittenResources, known bool) {
	if x.Input == nil || container == "" {
		return resources, false
	}
	if holder := x.TemplateHolder(x.Workload(o.Namespace, o.Ref)); holder != nil {
		o.Ref = holder.Ref
	}
	resources, known = x.Input.Written[o.Ungrouped()].Containers[container]
	return resources, known
}

// Unchecked has one gap for each cause that kept part of the input from being checked. list words its things.
func (s *Snapshot) Unchecked(list func([]string) string) (gaps []Gap) {
	type cause struct{ why, next string }
	things := map[cause][]string{}
	for _, gap := range keep(s.Gaps, func(g Gap) bool { return g.Topic == TopicInput }) {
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
