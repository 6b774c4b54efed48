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

// newReport returns the command's report without its findings. If only is empty, the report covers all components.
func newReport(s *check.Survey, checked []checkedComponent, only snapshot.Component) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Components = []report.Component{}
	var components []*component
	var findings check.Findings
	for _, result := range checked {
		components = append(components, result.Subject)
		findings = append(findings, result.Findings...)
		r.Components = append(r.Components, result.Subject.view)
	}
	g := narrate.NewGaps(s)
	addGaps(g, components, only)
	r.Gaps = g.List
	r.Answer = openingAnswer(components, findings, g.List)
	return r
}

// openingAnswer returns the sentences that open the report: the usage of the busiest component, and then what is wrong
// or was not checked.
func openingAnswer(components []*component, findings check.Findings, gaps []report.Gap) []string {
	measured := slicex.Filter(components, func(c *component) bool { return c.view.Usage != nil })
	usage := "The control plane's CPU usage is unknown."
	if len(measured) > 0 {
		byUsage := func(x, y *component) int { return cmp.Compare(*x.view.Usage, *y.view.Usage) }
		busiest := slices.MaxFunc(measured, byUsage)
		usage = describeUsage(&busiest.view, instanceName(busiest, components), len(measured) > 1)
	}
	problems := narrate.Problems(findings)
	switch {
	case len(problems) > 0:
		return []string{usage, "What is wrong: " + words.List(problems) + "."}
	case len(measured) == 0:
		return []string{usage}
	case len(gaps) > 0:
		unchecked := words.List(slicex.Map(gaps, func(gap report.Gap) string { return gap.What }))
		return []string{usage, "Not checked: " + unchecked + ". No problem shows in the rest."}
	}
	return []string{usage, "Nothing is wrong with it."}
}

// instanceName returns the component's name. If there are several instances of its kind, it adds the node, or else
// the pod.
func instanceName(c *component, components []*component) string {
	v := &c.view
	sameKind := slicex.Filter(components, func(other *component) bool { return other.kind == c.kind })
	switch {
	case len(sameKind) == 1:
	case v.Node != "":
		return v.Name + " on node " + v.Node
	case v.Pod != nil:
		return v.Name + " in pod " + v.Pod.Name
	}
	return v.Name
}

// describeUsage returns the sentence about a component's CPU usage. If amongOthers is true, the sentence calls it the
// busiest component.
func describeUsage(v *report.Component, name string, amongOthers bool) string {
	sentence := name + " uses "
	if amongOthers {
		sentence = "The busiest component is " + name + ", at "
	}
	sentence += cpu.Format(*v.Usage) + ": " + words.Percent(*v.PercentOf.Core) + " of one core"
	if percent := v.PercentOf.NodeCapacity; percent != nil {
		sentence += ", and " + words.Percent(*percent) + " of its node"
	}
	if v.WindowSeconds != nil {
		sentence += " (mean of " + words.Seconds(*v.WindowSeconds) + ")"
	}
	return sentence + "."
}

// addGaps adds the gaps from the reading, and the gaps for components whose usage, node size or pod is unknown.
func addGaps(g *narrate.Gaps, components []*component, only snapshot.Component) {
	g.AddSourceGaps(snapshot.TopicControlPlane)
	var unmeasured []*measure.Pod
	var nodeSizeUnknown []*snapshot.Pod
	hasPod := map[snapshot.Component]bool{}
	for _, c := range components {
		if c.pod == nil {
			continue
		}
		hasPod[c.kind] = true
		if c.view.Usage == nil {
			unmeasured = append(unmeasured, c.pod)
		} else if c.view.PercentOf.NodeCapacity == nil {
			nodeSizeUnknown = append(nodeSizeUnknown, c.pod.Pod)
		}
	}
	g.AddMissingUsage(unmeasured)
	g.AddMissingNodeSize(nodeSizeUnknown)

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
			"Use the provider's monitoring, or top on the machine.")
	}
}
