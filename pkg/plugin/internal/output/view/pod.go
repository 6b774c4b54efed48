package view

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pods is the view of the pod command. It shows the details of one workload or pod, or otherwise a list. With NoHeaders
// it shows only the rows.
func Pods(p *Page, r *report.Report) {
	switch {
	case p.NoHeaders:
		p.PodList(AfterChange(r).Pods)
	case p.addCustomOrWhatIf(r):
	case len(r.Workloads) == 1 || len(r.Workloads) == 0 && len(r.Pods) == 1:
		p.oneWorkloadOrPod(r)
	case len(r.Workloads) > 0 && !p.showsEveryRow():
		p.listView(r, func() { p.overview(r.Workloads) })
	default:
		p.listView(r, func() { p.PodList(r.Pods) })
	}
}

func (p *Page) oneWorkloadOrPod(r *report.Report) {
	p.FitIn(ViewLines)
	p.singleView(r, func() {
		if len(r.Pods) == 1 {
			p.Denominators(&r.Pods[0])
			p.ContainerTable(&r.Pods[0])
		} else if len(r.Pods) > 1 {
			p.workload(&r.Workloads[0], r.Pods)
		}
	}, func() {})
}

// workload adds the figures of a workload that has several pods, and a table of those pods.
func (p *Page) workload(w *report.Workload, pods []report.Pod) {
	p.WorkloadDenominators(w)
	if i := slices.IndexFunc(pods, hasUsage); i >= 0 && len(w.Revisions) == 0 {
		p.SettingNotes(&pods[i], p.shownFigures(&pods[i]))
	}
	limit := p.Capacity([...]int{6, 4, 3, 2})
	if !p.showsEveryRow() {
		pods = First(p, worstAndBusiest(pods, limit, w.Busiest), limit, "pod")
	}
	t := p.podTable(pods)
	t.Column("STATE").Hidden = !slices.ContainsFunc(pods, func(pod report.Pod) bool { return stateOf(pod) != "" })
	if !p.Wide {
		t.Optional = []string{"NAMESPACE", "FINDINGS", ofTargetHeader, "%LIM"}
		t.Column(ofTargetHeader).Hidden = t.Column(ofTargetHeader).Hidden || w.HPA == nil
	}
	// The table of denominators above has explained these columns.
	for _, header := range []string{"USAGE", "%REQ", "%LIM", ofTargetHeader} {
		t.Column(header).Legend = ""
	}
	t.UncountedRows = max(len(t.Rows)-limit, 0)
	p.Add(t)
}

// worstAndBusiest reorders the pods, which are sorted worst first, so that the busiest pod is among the first limit.
func worstAndBusiest(pods []report.Pod, limit int, busiest *report.Busiest) []report.Pod {
	i := slices.IndexFunc(pods, func(pod report.Pod) bool { return busiest != nil && pod.Name == busiest.Name })
	if i < limit {
		return pods
	}
	return slices.Concat(pods[:limit-1], pods[i:i+1], pods[limit-1:i], pods[i+1:])
}

// shownFigures returns the pod's figures, or the container's figures if the user gave -c.
func (p *Page) shownFigures(pod *report.Pod) report.Figures {
	if p.Container != "" && len(pod.Containers) == 1 {
		return pod.Containers[0].Figures
	}
	return pod.Figures
}

// unsetText returns the text for a missing request or limit: Unknown if the spec was not read, and otherwise absent.
func unsetText(pod *report.Pod, absent string) string {
	if pod.SpecUnknown {
		return Unknown
	}
	return absent
}

// SettingNotes explains any way in which a pod's request or limit is not simply the sum over its containers. It also
// adds the pod's own notes.
func (p *Page) SettingNotes(pod *report.Pod, f report.Figures) {
	var notes, podLevel, unlimited []string
	if f.RequestInForce != nil {
		notes = append(notes, "The request in force is still "+cpu.Format(*f.RequestInForce)+".")
	}
	if p.Container == "" && !pod.SpecUnknown {
		if pod.PodLevelRequest {
			podLevel = append(podLevel, "request")
		}
		if pod.PodLevelLimit {
			podLevel = append(podLevel, "limit")
		}
		if len(podLevel) > 0 {
			verb := words.Pick(len(podLevel), " is", " are")
			notes = append(notes, "The "+words.List(podLevel)+verb+" set for the pod as a whole.")
		}
		if reserved := pod.SchedulerRequest; reserved != nil && (f.Request == nil || *reserved != *f.Request) {
			why := words.If(f.RequestInForce == nil, ", which covers init containers and overhead too")
			notes = append(notes, "The scheduler reserves "+cpu.Format(*reserved)+why+".")
		}
		someLimited := false
		for _, c := range pod.Containers {
			if c.Role == "app" || c.Role == "sidecar" {
				someLimited = someLimited || c.Limit != nil
				if c.Limit == nil {
					unlimited = append(unlimited, c.Name)
				}
			}
		}
		if someLimited && f.Limit == nil {
			verb := words.Pick(len(unlimited), " has", " have")
			notes = append(notes, "The pod has no limit, because "+words.List(unlimited)+verb+" none.")
		}
	}
	notes = append(notes, pod.Notes...)
	p.Paragraph(words.Sentences(notes...), Unstyled)
}

// ContainerTable adds a table with the usage, settings, throttling and waiting of each of a pod's containers.
func (p *Page) ContainerTable(pod *report.Pod) {
	if len(pod.Containers) == 0 {
		return
	}
	running := pod.Phase == "Running" || pod.Usage != nil || pod.Throttling != nil
	t := NewTable(
		Left("CONTAINER"),
		Right("USAGE").When(running),
		Right("REQUEST"),
		Right("LIMIT"),
		Left("THROTTLED").When(running),
		Left("WAITING").When(slices.ContainsFunc(pod.Containers, containerHasWaiting)),
	)
	for _, c := range pod.Containers {
		name, unmeasured := c.Name, Unknown
		if c.Role != "app" && c.Role != "" {
			name += " (" + c.Role + ")"
		}
		if c.Role == "init" {
			unmeasured = None
		}
		unset := unsetText(pod, "none")
		t.Add(
			Plain(name),
			Amount(c.Usage, unmeasured),
			Amount(c.Request, unset),
			Amount(c.Limit, unset),
			p.throttlingCell(pod, c),
			waitingCell(c),
		)
	}
	p.Add(t)
}

func (p *Page) throttlingCell(pod *report.Pod, c report.Container) Cell {
	t := c.Throttling
	switch {
	case t == nil && c.Unenforced:
		return Plain("no: the limit is not enforced")
	case t == nil && (c.Role == "init" || c.Limit == nil && !pod.PodLevelLimit && !pod.SpecUnknown):
		return Plain(None)
	case p.pending && (t == nil || t.SinceStart):
		return Plain(pendingFigure)
	case t == nil:
		return Plain(Unknown)
	case t.RuledOutBy != "":
		return Plain(aboutZero + " " + windowOf(t.WindowSeconds, false))
	}
	return Plain(words.Percent(t.PercentOfPeriods) + " of periods " + windowOf(t.WindowSeconds, t.SinceStart))
}

func waitingCell(c report.Container) Cell {
	w := c.Waiting
	switch {
	case w == nil && c.Role == "init":
		return Plain(None)
	case w == nil:
		return Plain(Unknown)
	case w.SinceStart:
		return Plain(words.Percent(w.PercentOfTime) + " since start")
	}
	return Plain(words.Percent(w.PercentOfTime) + " over " + words.Seconds(w.WindowSeconds))
}

func windowOf(seconds *float64, sinceStart bool) string {
	if sinceStart || seconds == nil {
		return "since it started"
	}
	return "over " + words.Seconds(*seconds)
}

func containerHasWaiting(c report.Container) bool { return c.Waiting != nil }
