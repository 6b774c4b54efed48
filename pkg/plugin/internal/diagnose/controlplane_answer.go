package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (a *analysis) controlPlaneGaps(cases []*componentCase, only snapshot.Component) []report.Gap {
	g := gapList{analysis: a}
	explained := g.addAll(snapshot.TopicControlPlane)
	var unmeasured, unsized []*podCase
	var podless []string
	for _, kind := range snapshot.Components {
		if (only == "" || only == kind) && !slices.ContainsFunc(cases, func(c *componentCase) bool { return c.kind == kind && c.pod != nil }) {
			podless = append(podless, string(kind))
		}
	}
	for _, c := range cases {
		switch {
		case c.pod == nil:
		case c.view.Usage == nil:
			unmeasured = append(unmeasured, c.pod)
		case c.view.PercentOf.NodeCapacity == nil:
			unsized = append(unsized, c.pod)
		}
	}
	g.usage(unmeasured)
	g.explain(snapshot.TopicNodeSize, unsized, func([]*podCase) report.Gap { return nodeSizeNotInInput })
	listFailed := explained && slices.ContainsFunc(g.gaps, func(gap report.Gap) bool { return strings.HasSuffix(gap.What, "'s pods") })
	switch {
	case a.ControlPlane == nil:
		g.add(report.Gap{What: "what the components are busy with", Why: "the input has none of their metrics", Next: "Run \"kubectl cpuwhy control-plane\" on the cluster; --save keeps them."})
	case len(podless) > 0 && !listFailed:
		g.add(report.Gap{
			What: "the pod, request and node of " + words.List(podless), Why: "there is no such pod, as in a managed cluster or k3s",
			Next: "The provider's monitoring, or top on the machine, has the rest.",
		})
	}
	return g.gaps
}

func controlPlaneAnswer(cases []*componentCase, r *report.Report) []string {
	measured := slices.DeleteFunc(slices.Clone(cases), func(c *componentCase) bool { return c.view.Usage == nil })
	answer := []string{"The control plane's CPU use is unknown."}
	if len(measured) > 0 {
		top := slices.MaxFunc(measured, func(x, y *componentCase) int { return cmp.Compare(*x.view.Usage, *y.view.Usage) })
		answer[0] = top.useSentence(len(measured) > 1)
	}
	var problems []string
	for _, c := range cases {
		for _, f := range c.findings {
			if alarming(f.Severity) && !slices.Contains(problems, f.headline) {
				problems = append(problems, f.headline)
			}
		}
	}
	switch {
	case len(problems) > 0:
		return append(answer, words.Capitalized(words.List(problems))+".")
	case len(measured) == 0:
		return answer
	case len(r.Gaps) > 0:
		return append(answer, "Nothing is wrong in what could be read.")
	}
	return append(answer, "Nothing is wrong with it.")
}

func (c *componentCase) useSentence(amongOthers bool) string {
	v := &c.view
	sentence := v.Name + " uses "
	if amongOthers {
		sentence = "The busiest component is " + v.Name + ", at "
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

// controlPlaneHint points from a view of control plane pods to the command that explains them.
func controlPlaneHint(cases []*podCase) string {
	kind := cases[0].Component()
	if slices.ContainsFunc(cases, func(c *podCase) bool { return c.Component() == "" }) {
		return ""
	}
	if slices.ContainsFunc(cases, func(c *podCase) bool { return c.Component() != kind }) {
		kind = ""
	}
	return fmt.Sprintf("This is the control plane, where use above the request is normal. See what it is busy with: %s",
		strings.TrimSpace("kubectl cpuwhy control-plane "+string(kind)))
}
