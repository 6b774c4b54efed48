package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// addGaps says what else to paste.
func addGaps(g *narrate.Gaps, s *survey) {
	g.AddAll(found.TopicPaste)
	for _, h := range s.HPAs {
		addHPAGaps(g, h, s.historyOf(h.Subject))
	}
	unsized := slicex.Filter(firstFew(s.Listings), func(l checkedListing) bool {
		return l.Subject.View.CPUs == nil && len(l.Subject.Processes) > 0
	})
	if len(unsized) > 0 {
		addCPUCountGap(g, unsized[0])
	}
	if len(s.Nodes) > 0 {
		addNodeGaps(g, s.Nodes)
	}
	addPodGaps(g, s)
}

func addHPAGaps(g *narrate.Gaps, h check.HPA, history hpaHistory) {
	unread := slices.ContainsFunc(h.Subject.Decision.Metrics, func(m autoscale.MetricResult) bool {
		return m.Failure == autoscale.NotKnown
	})
	switch {
	case unread && h.Worst() == report.Critical:
	case showsUnknown(history):
		g.Add("why the HPA has no reading", "the text does not say",
			`Paste "kubectl describe hpa": its conditions give the cause.`)
	case h.Subject.RangeUnknown && h.Subject.Decision.Deciding != nil && !unread:
		g.Add("whether the HPA's range lets it do that", "the text lacks its minimum and maximum",
			`Paste all of "kubectl describe hpa".`)
	case h.Subject.RangeUnknown, !h.Subject.CurrentKnown, unread:
		g.Add("the HPA's next decision", "the text lacks its reading, target, range or replica count",
			`Paste all of "kubectl describe hpa".`)
	}
}

// addCPUCountGap works the busiest process out for the three smallest machines that it fits.
func addCPUCountGap(g *narrate.Gaps, l checkedListing) {
	busiest, solaris := l.Subject.Processes[0], l.Subject.View.Mode == report.Solaris
	var sizes, figures []string
	for cpus := 2.0; len(sizes) < 3; cpus *= 2 {
		switch {
		case solaris:
			figures = append(figures, cpu.Format(math.Round(busiest.ShownPercent*10*cpus)))
		case busiest.ShownPercent <= 100*cpus:
			figures = append(figures, words.Percent(busiest.ShownPercent/cpus))
		default:
			continue
		}
		sizes = append(sizes, words.Number(cpus))
	}
	would := "would read " + words.List(figures) + " in Solaris mode"
	if solaris {
		would = "would use " + words.List(figures)
	}
	g.Add("the machine's number of CPUs",
		fmt.Sprintf("the text does not show it. On %s CPUs, %s %s", words.List(sizes), busiest.Command, would),
		"Pass --node-cpus N; nproc on the machine prints it.")
}

func addNodeGaps(g *narrate.Gaps, nodes []check.Node) {
	var used, requested, sized bool
	for _, n := range nodes {
		used = used || n.Subject.View.Usage != nil || n.Subject.HasInvalidSample()
		requested = requested || n.Subject.View.Requested != nil
		sized = sized || n.Subject.View.Capacity != nil
	}
	g.AddInvalidNodeSamples(nodes)
	switch {
	case !used:
		g.Add("the node's CPU use", "requests and limits are promises, not use", `Paste "kubectl top node".`)
	case !requested || !sized:
		g.Add("the node's requests or capacity", "the text does not give them", `Paste "kubectl describe node".`)
	}
}

func addPodGaps(g *narrate.Gaps, s *survey) {
	pods := narrate.MeasuredOf(s.Pods)
	pods = slicex.Filter(pods, func(p *measure.Pod) bool { return !p.HasInvalidSample() })
	g.AddInvalidPodSamples(narrate.FactsWhere(narrate.MeasuredOf(s.Pods), (*measure.Pod).HasInvalidSample))
	withUse := slicex.Filter(pods, func(p *measure.Pod) bool { return p.View.Usage != nil })
	unset := narrate.FactsWhere(pods, func(p *measure.Pod) bool {
		if p.View.Usage == nil && p.View.Throttling == nil {
			return false
		}
		return p.View.SpecUnknown && p.View.Request == nil && p.View.Limit == nil
	})
	if len(unset) > 0 {
		g.Add("the request and limit of "+narrate.PodNames(unset), "the text does not give them",
			`Paste "kubectl describe pod", or pass --cpu-request and --cpu-limit.`)
	}
	if len(s.Cgroups) == 0 && slices.ContainsFunc(withUse, (*measure.Pod).ThrottlingUnknown) {
		g.Add("throttling", "the text has no counters", `Paste "kubectl exec POD -- cat /sys/fs/cgroup/cpu.stat".`)
	}
	if len(pods) == 1 && narrate.LacksNodeSize(pods[0]) {
		g.AddNoNodeInInput()
	}
	if len(withUse) == 0 && podsTell(s) && slices.ContainsFunc(pods, narrate.ShouldHaveUsage) &&
		!s.Findings.Has(check.Unschedulable) {
		g.Add("CPU use", "the text has none", `Paste "kubectl top pod --containers".`)
	}
}
