package narrate

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// ControlPlane is the control-plane command's report, but for its findings. only may be empty, for all components.
func ControlPlane(s *check.Survey, only snapshot.Component) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Components = []report.Component{}
	for _, k := range s.Components {
		r.Components = append(r.Components, k.View)
	}
	g := gapsOf(s)
	g.components(s.Components, only)
	r.Gaps, r.Answer = g.list, controlPlaneAnswer(s.Components, g.list)
	return r
}

func controlPlaneAnswer(components []check.Component, gaps []report.Gap) []string {
	measured := where(components, func(k check.Component) bool { return k.View.Usage != nil })
	use := "The control plane's CPU use is unknown."
	if len(measured) > 0 {
		byUse := func(x, y check.Component) int { return cmp.Compare(*x.View.Usage, *y.View.Usage) }
		busiest := slices.MaxFunc(measured, byUse)
		use = componentUse(&busiest.View, instanceName(busiest, components), len(measured) > 1)
	}
	var findings check.Findings
	for _, k := range components {
		findings = append(findings, k.Findings...)
	}
	switch all := problems(findings); {
	case len(all) > 0:
		return []string{use, words.Capitalized(words.List(all)) + "."}
	case len(measured) == 0:
		return []string{use}
	case len(gaps) > 0:
		unchecked := words.List(each(gaps, func(gap report.Gap) string { return gap.What }))
		return []string{use, "Not checked: " + unchecked + ". No fault shows in the rest."}
	}
	return []string{use, "Nothing is wrong with it."}
}

// instanceName tells a component from the others of its kind, by its node or else by its pod.
func instanceName(k check.Component, all []check.Component) string {
	v := &k.View
	switch alike := where(all, func(other check.Component) bool { return other.Kind == k.Kind }); {
	case len(alike) == 1:
	case v.Node != "":
		return v.Name + " on node " + v.Node
	case v.Pod != nil:
		return v.Name + " in pod " + v.Pod.Name
	}
	return v.Name
}

func componentUse(v *report.Component, name string, amongOthers bool) string {
	sentence := name + " uses "
	if amongOthers {
		sentence = "The busiest component is " + name + ", at "
	}
	sentence += cpu.Format(*v.Usage) + ": " + words.Percent(*v.PercentOf.Core) + " of one core"
	if share := v.PercentOf.NodeCapacity; share != nil {
		sentence += ", and " + words.Percent(*share) + " of its node"
	}
	if v.WindowSeconds != nil {
		sentence += " (mean of " + words.Seconds(*v.WindowSeconds) + ")"
	}
	return sentence + "."
}

func (g *gaps) components(components []check.Component, only snapshot.Component) {
	g.addAll(snapshot.TopicControlPlane)
	var unmeasured []*measure.Pod
	var unsized []*snapshot.Pod
	hasPod := map[snapshot.Component]bool{}
	for _, k := range where(components, func(k check.Component) bool { return k.Pod != nil }) {
		hasPod[k.Kind] = true
		if k.View.Usage == nil {
			unmeasured = append(unmeasured, k.Pod)
		} else if k.View.PercentOf.NodeCapacity == nil {
			unsized = append(unsized, k.Pod.Pod)
		}
	}
	g.usage(unmeasured)
	g.nodeSize(unsized)

	var podless []string
	for _, kind := range snapshot.Components {
		if (only == "" || only == kind) && !hasPod[kind] {
			podless = append(podless, string(kind))
		}
	}
	switch {
	case g.facts.ControlPlane == nil:
		g.add("what the components are busy with", "the input has none of their metrics",
			`Run "kubectl cpuwhy control-plane" on the cluster; --save keeps them.`)
	case len(podless) > 0 && !g.facts.ComponentPodsUnread():
		g.add("the pod, request and node of "+words.List(podless),
			"there is no such pod, as in a managed cluster or k3s",
			"The provider's monitoring, or top on the machine, has the rest.")
	}
}
