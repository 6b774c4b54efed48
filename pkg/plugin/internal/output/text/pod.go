package text

import (
	"io"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pods writes the full view of one workload or pod, or else a list. With NoHeaders it writes only rows.
func Pods(w io.Writer, r *report.Report, options Options) error {
	options.pending = r.Pending
	switch p := NewPage(w, options); {
	case p.NoHeaders:
		p.PodList(asChanged(r).Pods)
		return p.Flush()
	case p.drawCustom(r):
		return p.Flush()
	case r.WhatIf != nil:
		p.WhatIf(r, p.Outcome)
		return p.Flush()
	case len(r.Workloads) == 1 || len(r.Workloads) == 0 && len(r.Pods) == 1:
		return Fit(w, options, ViewLines, func(p *Page) { p.oneSubject(r) })
	}
	return list(w, options, func(p *Page) {
		rows := func() { p.PodList(r.Pods) }
		if len(r.Workloads) > 0 && !p.everyRow() {
			rows = func() { p.overview(r.Workloads) }
		}
		p.listOf(r, rows)
	})
}

func (p *Page) oneSubject(r *report.Report) {
	p.oneOf(r, func() {
		if len(r.Pods) == 1 {
			p.Denominators(&r.Pods[0])
			p.ContainerTable(&r.Pods[0])
		} else if len(r.Pods) > 1 {
			p.workload(&r.Workloads[0], r.Pods)
		}
	}, func() {})
}

// subject returns the figures that the view is about: the pod's, or with -c the container's.
func (p *Page) subject(pod *report.Pod) report.Figures {
	if p.Container != "" && len(pod.Containers) == 1 {
		return pod.Containers[0].Figures
	}
	return pod.Figures
}

func absentSetting(pod *report.Pod, absent string) string {
	if pod.SpecUnknown {
		return Unknown
	}
	return absent
}

// SettingNotes say where the request or the limit is not the plain sum of the containers'.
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
	if notes = append(notes, pod.Notes...); len(notes) > 0 {
		p.Paragraph(Cell{}, 0, Plain(words.Sentences(notes...)))
	}
}

func (p *Page) ContainerTable(pod *report.Pod) {
	if len(pod.Containers) == 0 {
		return
	}
	running := pod.Phase == "Running" || pod.Usage != nil || pod.Throttling != nil
	t := NewTable(
		Left("CONTAINER"),
		Right("USE").When(running),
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
		unset := absentSetting(pod, "none")
		t.Add(
			Plain(name),
			Amount(c.Usage, unmeasured),
			Amount(c.Request, unset),
			Amount(c.Limit, unset),
			p.throttlingInFull(pod, c),
			waitingInFull(c),
		)
	}
	p.Table(t)
}

func (p *Page) throttlingInFull(pod *report.Pod, c report.Container) Cell {
	t := c.Throttling
	switch {
	case t == nil && c.Unenforced:
		return Plain("no: the limit is not enforced")
	case t == nil && (c.Role == "init" || c.Limit == nil && !pod.PodLevelLimit && !pod.SpecUnknown):
		return Plain(None)
	case p.pending && (t == nil || t.SinceStart):
		return Plain(measuring)
	case t == nil:
		return Plain(Unknown)
	case t.RuledOutBy != "":
		return Plain(aboutZero + " " + windowOf(t.WindowSeconds, false))
	}
	return Plain(words.Percent(t.PercentOfPeriods) + " of periods " + windowOf(t.WindowSeconds, t.SinceStart))
}

func waitingInFull(c report.Container) Cell {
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
