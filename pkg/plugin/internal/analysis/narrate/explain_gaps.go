package narrate

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// paste says what else to paste.
func (g *gaps) paste(s *check.Survey) {
	g.addAll(snapshot.TopicPaste)
	for _, h := range s.HPAs {
		g.pastedHPA(h)
	}
	unsized := where(check.Leading(s.Listings), func(l check.Listing) bool {
		return l.View.CPUs == nil && len(l.Processes) > 0
	})
	if len(unsized) > 0 {
		g.cpuCount(unsized[0])
	}
	if len(s.Nodes) > 0 {
		g.pastedNodes(s.Nodes)
	}
	g.pastedPods(s)
}

func (g *gaps) pastedHPA(h check.HPA) {
	unread := slices.ContainsFunc(h.Decision.Metrics, func(m autoscale.MetricResult) bool {
		return m.Failure == autoscale.NotKnown
	})
	switch {
	case unread && h.Worst() == report.Critical:
	case showsUnknown(h.HPA):
		g.add("why the HPA has no reading", "the text does not say",
			`Paste "kubectl describe hpa": its conditions give the cause.`)
	case h.RangeUnknown && h.Decision.Deciding != nil && !unread:
		g.add("whether the HPA's range lets it do that", "the text lacks its minimum and maximum",
			`Paste all of "kubectl describe hpa".`)
	case h.RangeUnknown, !h.CurrentKnown, unread:
		g.add("the HPA's next decision", "the text lacks its reading, target, range or replica count",
			`Paste all of "kubectl describe hpa".`)
	}
}

// cpuCount works the busiest process out for the three smallest machines that it fits.
func (g *gaps) cpuCount(l check.Listing) {
	busiest, solaris := l.Processes[0], l.View.Mode == report.Solaris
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
	g.add("the machine's number of CPUs",
		fmt.Sprintf("the text does not show it. On %s CPUs, %s %s", words.List(sizes), busiest.Command, would),
		"Pass --node-cpus N; nproc on the machine prints it.")
}

func (g *gaps) pastedNodes(nodes []check.Node) {
	var used, requested, sized bool
	for _, n := range nodes {
		used = used || n.View.Usage != nil || n.Misreported()
		requested = requested || n.View.Requested != nil
		sized = sized || n.View.Capacity != nil
	}
	g.misreportedNodes(nodes)
	switch {
	case !used:
		g.add("the node's CPU use", "requests and limits are promises, not use", `Paste "kubectl top node".`)
	case !requested || !sized:
		g.add("the node's requests or capacity", "the text does not give them", `Paste "kubectl describe node".`)
	}
}

func (g *gaps) pastedPods(s *check.Survey) {
	pods := measuredOf(s.Pods)
	pods = where(pods, func(p *measure.Pod) bool { return !p.Misreported() })
	g.misreported(factsWhere(measuredOf(s.Pods), (*measure.Pod).Misreported))
	withUse := where(pods, func(p *measure.Pod) bool { return p.View.Usage != nil })
	unset := factsWhere(pods, func(p *measure.Pod) bool {
		if p.View.Usage == nil && p.View.Throttling == nil {
			return false
		}
		return p.View.SpecUnknown && p.View.Request == nil && p.View.Limit == nil
	})
	if len(unset) > 0 {
		g.add("the request and limit of "+podNames(unset), "the text does not give them",
			`Paste "kubectl describe pod", or pass --cpu-request and --cpu-limit.`)
	}
	if len(s.Cgroups) == 0 && slices.ContainsFunc(withUse, (*measure.Pod).ThrottlingUnknown) {
		g.add("throttling", "the text has no counters", `Paste "kubectl exec POD -- cat /sys/fs/cgroup/cpu.stat".`)
	}
	if len(pods) == 1 && lacksNodeSize(pods[0]) {
		g.noNodeInInput()
	}
	if len(withUse) == 0 && podsTell(s) && slices.ContainsFunc(pods, shouldHaveUse) &&
		!s.Findings.Has(check.Unschedulable) {
		g.add("CPU use", "the text has none", `Paste "kubectl top pod --containers".`)
	}
}
