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

// addGaps adds a gap for each thing that the text lacks, with the output to paste next.
func addGaps(g *narrate.Gaps, s *survey) {
	g.AddSourceGaps(found.TopicPaste)
	for _, h := range s.HPAs {
		addHPAGaps(g, s.historyOf(h.Subject), h.Findings)
	}
	lackCPUCount := slicex.Filter(firstFew(s.listings), func(l checkedListing) bool {
		return l.Subject.view.CPUs == nil && len(l.Subject.processes) > 0
	})
	if len(lackCPUCount) > 0 {
		addCPUCountGap(g, lackCPUCount[0].Subject)
	}
	if len(s.Nodes) > 0 {
		addNodeGaps(g, s.Nodes)
	}
	addPodGaps(g, s)
}

func addHPAGaps(g *narrate.Gaps, h hpaHistory, findings check.Findings) {
	unread := slices.ContainsFunc(h.Decision.Metrics, func(m autoscale.MetricResult) bool {
		return m.Failure == autoscale.NotKnown
	})
	switch {
	case unread && findings.Worst() == report.Critical:
		// The critical finding already says why the HPA has no reading.
	case showsUnknown(h):
		g.Add("why the HPA has no reading", "the text does not say",
			`Paste "kubectl describe hpa": its conditions give the cause.`)
	case h.RangeUnknown && h.Decision.Deciding != nil && !unread:
		g.Add("whether the HPA's range allows that", "the text lacks its minimum and maximum",
			`Paste all of "kubectl describe hpa".`)
	case h.RangeUnknown, !h.CurrentKnown, unread:
		g.Add("the HPA's next decision", "the text lacks its reading, target, range or replica count",
			`Paste all of "kubectl describe hpa".`)
	}
}

// addCPUCountGap reports that the number of CPUs is unknown. As examples, it converts the busiest process's percentage
// for the three smallest machines that the process fits on.
func addCPUCountGap(g *narrate.Gaps, l *listing) {
	const examples = 3
	busiest := l.processes[0]
	solaris := l.view.Mode == report.Solaris
	var sizes, figures []string
	for cpus := 2.0; len(sizes) < examples; cpus *= 2 {
		switch {
		case solaris:
			figures = append(figures, cpu.Format(math.Round(busiest.ShownPercent*millicoresPerPercent*cpus)))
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
	const pasteNode = `Paste "kubectl describe node".`
	var hasUsage, hasRequests, hasCapacity bool
	for _, n := range nodes {
		node := n.Subject
		hasUsage = hasUsage || node.View.Usage != nil || node.HasInvalidSample()
		hasRequests = hasRequests || node.View.Requested != nil
		hasCapacity = hasCapacity || node.View.Capacity != nil
	}
	g.AddInvalidNodeSamples(nodes)
	switch {
	case !hasUsage:
		g.Add("the node's CPU usage", "the text has only requests and limits", `Paste "kubectl top node".`)
	case !hasRequests && !hasCapacity:
		g.Add("the node's requests and capacity", "the text does not give them", pasteNode)
	case !hasRequests:
		g.Add("the node's requests", "the text does not give them", pasteNode)
	case !hasCapacity:
		g.Add("the node's capacity", "the text does not give it", pasteNode)
	}
}

func addPodGaps(g *narrate.Gaps, s *survey) {
	all := narrate.MeasuredPods(s.Pods)
	g.AddInvalidPodSamples(narrate.SnapshotPodsWhere(all, (*measure.Pod).HasInvalidSample))
	pods := slicex.Filter(all, func(p *measure.Pod) bool { return !p.HasInvalidSample() })
	withUsage := slicex.Filter(pods, func(p *measure.Pod) bool { return p.View.Usage != nil })
	unset := narrate.SnapshotPodsWhere(pods, func(p *measure.Pod) bool {
		if p.View.Usage == nil && p.View.Throttling == nil {
			return false
		}
		return p.View.SpecUnknown && p.View.Request == nil && p.View.Limit == nil
	})
	if len(unset) > 0 {
		g.Add("the request and limit of "+narrate.PodNames(unset), "the text does not give them",
			`Paste "kubectl describe pod", or pass --cpu-request and --cpu-limit.`)
	}
	if len(s.cgroups) == 0 && slices.ContainsFunc(withUsage, (*measure.Pod).ThrottlingUnknown) {
		g.Add("throttling", "the text has no counters", `Paste "kubectl exec POD -- cat /sys/fs/cgroup/cpu.stat".`)
	}
	if len(pods) == 1 && narrate.LacksNodeSize(pods[0]) {
		g.AddNoNodeInInput()
	}
	if len(withUsage) == 0 && podsNeedAnswer(s) && slices.ContainsFunc(pods, narrate.ShouldHaveUsage) &&
		!s.Findings.Has(check.Unschedulable) {
		g.Add("CPU usage", "the text has none", `Paste "kubectl top pod --containers".`)
	}
}
