package render

import (
	"fmt"
	"io"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pods writes the full view of one pod, or a row for each of several. With NoHeaders it writes only rows.
func Pods(w io.Writer, r *report.Report, options Options) error {
	p := newPage(w, options)
	if p.NoHeaders {
		p.podList(asChanged(r).Pods)
		return p.flush()
	}
	if r.WhatIf != nil {
		p.whatIf(r)
		return p.flush()
	}
	p.answer(r)
	p.trends(r)
	p.timelines(r.Timelines)
	if len(r.Pods) == 1 {
		p.denominators(&r.Pods[0])
		p.containers(&r.Pods[0])
	} else if len(r.Pods) > 1 {
		p.podList(r.Pods)
	}
	p.findings(r.Findings, len(r.Pods) > 1)
	p.gaps(r.Gaps)
	return p.flush()
}

// subject returns the figures that the view is about: the pod's, or with -c the container's.
func (p *page) subject(pod *report.Pod) report.Figures {
	if p.Container != "" && len(pod.Containers) == 1 {
		return pod.Containers[0].Figures
	}
	return pod.Figures
}

func absentSetting(pod *report.Pod, absent string) string {
	if pod.SpecUnknown {
		return unknown
	}
	return absent
}

func (p *page) denominators(pod *report.Pod) {
	f := p.subject(pod)
	measured := f.Usage != nil
	t := newTable(
		left("AGAINST"),
		right("WHICH IS"),
		right("USE").when(measured),
		left("").when(measured),
		left("WHERE YOU SEE IT"),
	)
	row := func(name string, size cell, share *float64, where string) {
		t.add(text(name), size, percent(share, ""), p.bar(share), cell{where, faint})
	}
	if hpa := pod.HPA; hpa != nil {
		name := "HPA target"
		if hpa.Container != "" && p.Container == "" {
			name += " (" + hpa.Container + ")"
		}
		size, where := p.hpaTarget(hpa, f)
		row(name, size, f.PercentOf.HPATarget, where)
	}
	unset := absentSetting(pod, "none")
	requestSeenIn := onlyIf(f.Request != nil, "kubectl get hpa, k9s %CPU/R")
	row("request", amount(f.Request, unset), f.PercentOf.Request, requestSeenIn)
	limitSeenIn := onlyIf(f.Limit != nil, "limit alerts, k9s %CPU/L")
	row("limit", amount(f.Limit, unset), f.PercentOf.Limit, limitSeenIn)
	if measured {
		row("one core", text("1000m"), f.PercentOf.Core, "top (Irix mode), docker stats")
		node := "node"
		if pod.NodeCapacity != nil {
			unit := words.Pick(*pod.NodeCapacity/cpu.Core, " CPU", " CPUs")
			node += ", " + words.Number(float64(*pod.NodeCapacity)/cpu.Core) + unit
		}
		row(node, amount(pod.NodeCapacity, unknown), f.PercentOf.NodeCapacity, "top (Solaris mode, Shift+I)")
		if p.Wide {
			row("allocatable", amount(pod.NodeAllocatable, unknown), f.PercentOf.NodeAllocatable, "kubectl top node")
		}
	}
	p.table(t)
	p.settingNotes(pod, f)
}

func (p *page) hpaTarget(hpa *report.PodHPA, f report.Figures) (size cell, where string) {
	switch {
	case !hpa.ScalesOnCPU:
		return text("none"), "its HPA does not look at CPU"
	case p.Container != "" && f.HPATarget == nil:
		return text("none"), "none for this container alone"
	case hpa.TargetUtilization == nil:
		return amount(f.HPATarget, unknown), "the HPA's averageValue"
	case f.HPATarget == nil:
		return text("none"), fmt.Sprintf("%d%% of an incomplete request", *hpa.TargetUtilization)
	}
	return amount(f.HPATarget, unknown), fmt.Sprintf("%d%% of the request", *hpa.TargetUtilization)
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// settingNotes say where the request or the limit is not the plain sum of the containers'.
func (p *page) settingNotes(pod *report.Pod, f report.Figures) {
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
			why := onlyIf(f.RequestInForce == nil, ", which covers init containers and overhead too")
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
	if len(notes) > 0 {
		p.paragraph(cell{}, 0, text(words.Sentences(notes...)))
	}
}

func (p *page) containers(pod *report.Pod) {
	if len(pod.Containers) == 0 {
		return
	}
	running := pod.Phase == "Running" || pod.Usage != nil
	t := newTable(
		left("CONTAINER"),
		right("USE").when(running),
		right("REQUEST"),
		right("LIMIT"),
		left("THROTTLED").when(running),
	)
	for _, c := range pod.Containers {
		name, unmeasured := c.Name, unknown
		if c.Role != "app" && c.Role != "" {
			name += " (" + c.Role + ")"
		}
		if c.Role == "init" {
			unmeasured = none
		}
		unset := absentSetting(pod, "none")
		t.add(
			text(name),
			amount(c.Usage, unmeasured),
			amount(c.Request, unset),
			amount(c.Limit, unset),
			throttlingInFull(pod, c),
		)
	}
	p.table(t)
}

func throttlingInFull(pod *report.Pod, c report.Container) cell {
	t := c.Throttling
	switch {
	case t == nil && c.Unenforced:
		return text("no: the kernel has no quota for it")
	case t == nil && (c.Role == "init" || c.Limit == nil && !pod.PodLevelLimit && !pod.SpecUnknown):
		return text(none)
	case t == nil:
		return text(unknown)
	}
	window := "since it started"
	if !t.SinceStart && t.WindowSeconds != nil {
		window = "over " + words.Seconds(*t.WindowSeconds)
	}
	return text(words.Percent(t.PercentOfPeriods) + " of periods " + window)
}
