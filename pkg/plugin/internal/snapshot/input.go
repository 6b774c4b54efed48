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
	Containers map[string]Place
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
	written, known := x.Input.Written[o.Ungrouped()]
	containers := written.Containers
	if holder := x.TemplateHolder(x.Workload(o.Namespace, o.Ref)); holder != nil {
		containers = x.Input.Written[Object{o.Namespace, holder.Ref}.Ungrouped()].Containers
	}
	if place, has := containers[container]; has && container != "" {
		return place, true
	}
	return written.Place, known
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
