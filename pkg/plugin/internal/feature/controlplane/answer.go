package controlplane

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// tell is the control-plane command's report, but for its findings. only may be empty, for all components.
func tell(s *check.Survey, components []checkedComponent, only snapshot.Component) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Components = []report.Component{}
	for _, k := range components {
		r.Components = append(r.Components, k.Subject.View)
	}
	g := narrate.GapsOf(s)
	addGaps(g, components, only)
	r.Gaps, r.Answer = g.List, controlPlaneAnswer(components, g.List)
	return r
}

func controlPlaneAnswer(components []checkedComponent, gaps []report.Gap) []string {
	measured := slicex.Filter(components, func(k checkedComponent) bool { return k.Subject.View.Usage != nil })
	use := "The control plane's CPU use is unknown."
	if len(measured) > 0 {
		byUse := func(x, y checkedComponent) int { return cmp.Compare(*x.Subject.View.Usage, *y.Subject.View.Usage) }
		busiest := slices.MaxFunc(measured, byUse)
		use = componentUse(&busiest.Subject.View, instanceName(busiest, components), len(measured) > 1)
	}
	var findings check.Findings
	for _, k := range components {
		findings = append(findings, k.Findings...)
	}
	switch all := narrate.Problems(findings); {
	case len(all) > 0:
		return []string{use, words.Capitalized(words.List(all)) + "."}
	case len(measured) == 0:
		return []string{use}
	case len(gaps) > 0:
		unchecked := words.List(slicex.Map(gaps, func(gap report.Gap) string { return gap.What }))
		return []string{use, "Not checked: " + unchecked + ". No fault shows in the rest."}
	}
	return []string{use, "Nothing is wrong with it."}
}

// instanceName tells a component from the others of its kind, by its node or else by its pod.
func instanceName(k checkedComponent, all []checkedComponent) string {
	v := &k.Subject.View
	switch alike := slicex.Filter(all, func(other checkedComponent) bool { return other.Subject.Kind == k.Subject.Kind }); {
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

func addGaps(g *narrate.Gaps, components []checkedComponent, only snapshot.Component) {
	g.AddAll(snapshot.TopicControlPlane)
	var unmeasured []*measure.Pod
	var unsized []*snapshot.Pod
	hasPod := map[snapshot.Component]bool{}
	for _, k := range slicex.Filter(components, func(k checkedComponent) bool { return k.Subject.Pod != nil }) {
		hasPod[k.Subject.Kind] = true
		if k.Subject.View.Usage == nil {
			unmeasured = append(unmeasured, k.Subject.Pod)
		} else if k.Subject.View.PercentOf.NodeCapacity == nil {
			unsized = append(unsized, k.Subject.Pod.Pod)
		}
	}
	g.AddUsage(unmeasured)
	g.AddNodeSize(unsized)

	var podless []string
	for _, kind := range snapshot.Components {
		if (only == "" || only == kind) && !hasPod[kind] {
			podless = append(podless, string(kind))
		}
	}
	switch {
	case g.Facts.ControlPlane == nil:
		g.Add("what the components are busy with", "the input has none of their metrics",
			`Run "kubectl cpuwhy control-plane" on the cluster; --save keeps them.`)
	case len(podless) > 0 && !g.Facts.ComponentPodsUnread():
		g.Add("the pod, request and node of "+words.List(podless),
			"there is no such pod, as in a managed cluster or k3s",
			"The provider's monitoring, or top on the machine, has the rest.")
	}
}
