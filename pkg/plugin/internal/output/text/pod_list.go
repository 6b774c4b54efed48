package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (p *page) podList(pods []report.Pod) {
	if len(pods) == 0 && !p.NoHeaders {
		return
	}
	p.table(p.podTable(pods))
	if !p.NoHeaders && slices.ContainsFunc(pods, hasUse) {
		p.note(words.Sentences(useLegend(pods),
			"%REQ, %LIM and %HPA are of the request, the limit and the HPA's target.", p.heldBackLegend(pods)))
	}
}

const (
	// measuring stands for a figure that is on its way, and aboutZero for throttling that was ruled out uncounted.
	measuring = "..."
	aboutZero = "~0%"
	// lifetimeMark follows a figure that is not of the present.
	lifetimeMark = "*"
)

func hasUse(pod report.Pod) bool { return pod.Usage != nil }

func hasWaiting(pod report.Pod) bool { return pod.Waiting != nil }

// marked leaves the cells of --no-headers plain, since no legend would explain a mark.
func (p *page) marked(figure string, sinceStart bool) string {
	return figure + onlyIf(sinceStart && !p.NoHeaders, lifetimeMark)
}

func (p *page) podTable(pods []report.Pod) *table {
	elsewhere := func(pod report.Pod) bool { return pod.Namespace != pods[0].Namespace }
	severalNamespaces := slices.ContainsFunc(pods, elsewhere)
	// Without usage, the settings are all that there is to show.
	measured := slices.ContainsFunc(pods, hasUse) || p.NoHeaders
	settings := p.Wide || !measured
	t := newTable(
		left("NAMESPACE").when(severalNamespaces || p.AllNamespaces),
		left("POD"),
		left("CONTAINER").when(p.Containers),
		right("USE").when(measured),
		right("REQUEST").when(settings),
		right("LIMIT").when(settings),
		right("TARGET").when(settings),
		right("%REQ").when(measured),
		right("%LIM").when(measured),
		right("%HPA").when(measured),
		right("%CORE").when(measured && p.Wide),
		right("%NODE").when(measured && p.Wide),
		right("THROTTLED").when(measured),
		// A script finds the columns of --no-headers by their places, so those do not depend on the kernel.
		right("WAITING").when(slices.ContainsFunc(pods, hasWaiting) && !p.NoHeaders),
		left("NODE").when(p.Wide),
		left("FINDINGS"),
		left("STATE").when(false),
	)
	for i := range pods {
		pod := &pods[i]
		if !p.Containers {
			t.add(p.podRow(pod, "", p.subject(pod))...)
			continue
		}
		for _, c := range pod.Containers {
			if c.Role != "init" || c.Usage != nil {
				t.add(p.podRow(pod, c.Name, c.Figures)...)
			}
		}
	}
	return t
}

func (p *page) podRow(pod *report.Pod, container string, f report.Figures) []cell {
	idle := pod.Phase != "Running" && pod.Phase != "" && pod.Phase != "Unknown"
	unread := func(expected bool) string {
		if (expected || pod.SpecUnknown) && !idle {
			return unknown
		}
		return none
	}
	runsLimited := func(c report.Container) bool { return c.Limit != nil && c.Role != "init" }
	limited := f.Limit != nil || container == "" && slices.ContainsFunc(pod.Containers, runsLimited)
	unenforced := slices.ContainsFunc(pod.Containers, func(c report.Container) bool { return c.Unenforced })
	throttled, waiting := text(unread(limited && !unenforced)), text(unread(true))
	switch t := f.Throttling; {
	case p.pending && throttled.text == unknown && (t == nil || t.SinceStart):
		throttled = text(measuring)
	case t != nil:
		throttled = text(p.marked(words.Percent(t.PercentOfPeriods), t.SinceStart))
		if t.RuledOutBy != "" && !p.NoHeaders {
			throttled = text(aboutZero)
		}
	}
	if w := f.Waiting; w != nil {
		waiting = text(p.marked(words.Percent(w.PercentOfTime), w.SinceStart))
	}
	compact := func(c cell) cell { return text(strings.Replace(c.text, " cores", "", 1)) } // one word, for awk
	unset := absentSetting(pod, none)
	return []cell{
		text(pod.Namespace),
		text(pod.Name),
		text(container),
		compact(amount(f.Usage, unread(true))),
		compact(amount(f.Request, unset)),
		compact(amount(f.Limit, unset)),
		compact(amount(f.HPATarget, none)),
		percent(f.PercentOf.Request, unread(f.Request != nil && f.Usage == nil)),
		percent(f.PercentOf.Limit, unread(f.Limit != nil)),
		percent(f.PercentOf.HPATarget, unread(f.HPATarget != nil)),
		percent(f.PercentOf.Core, unread(true)),
		percent(f.PercentOf.NodeCapacity, unread(true)),
		throttled,
		waiting,
		text(cmp.Or(pod.Node, none)),
		p.findingIDs(pod),
		text(cmp.Or(stateOf(*pod), none)),
	}
}

// stateOf is empty for a running pod outside a rollout.
func stateOf(pod report.Pod) string {
	return words.Sentences(string(pod.Age), onlyIf(pod.Phase != "Running", pod.Phase))
}

// findingIDs names the worst finding, or in a wide table all of them.
func (p *page) findingIDs(pod *report.Pod) cell {
	var ids []string
	for _, id := range pod.Findings {
		ids = append(ids, string(id))
	}
	if !p.Wide {
		ids = ids[:min(len(ids), 1)]
	}
	return cell{cmp.Or(strings.Join(ids, ","), none), severityStyle(pod.Severity)}
}

// windows gathers those of a column.
type windows struct {
	shortest, longest float64
	someSinceStart    bool
}

func (w *windows) add(seconds *float64, sinceStart bool) {
	w.someSinceStart = w.someSinceStart || sinceStart
	if seconds != nil && !sinceStart {
		w.shortest, w.longest = min(cmp.Or(w.shortest, *seconds), *seconds), max(w.longest, *seconds)
	}
}

// String is "15s" or "15s to 20s". It is empty without a window.
func (w *windows) String() string {
	from, to := words.Seconds(w.shortest), words.Seconds(w.longest)
	return onlyIf(w.longest > 0, onlyIf(from != to, from+" to ")+to)
}

func useLegend(pods []report.Pod) string {
	var use windows
	for _, pod := range pods {
		use.add(pod.WindowSeconds, false)
	}
	return onlyIf(use.longest > 0, "USE is a mean of "+use.String()+".")
}

// heldBackLegend explains the columns THROTTLED and WAITING.
func (p *page) heldBackLegend(pods []report.Pod) string {
	var throttling, waiting windows
	for _, pod := range pods {
		if t := pod.Throttling; t != nil && (!t.SinceStart || !p.pending) {
			throttling.add(t.WindowSeconds, t.SinceStart)
		}
		if w := pod.Waiting; w != nil {
			waiting.add(&w.WindowSeconds, w.SinceStart)
		}
	}
	explain := func(meaning string, w windows) string {
		return onlyIf(w.longest > 0 || w.someSinceStart, meaning+onlyIf(w.longest > 0, " in the last "+w.String())+".")
	}
	return words.Sentences(
		explain("THROTTLED is the share of active periods", throttling),
		explain("WAITING is the share of time spent waiting for a CPU", waiting),
		onlyIf(throttling.someSinceStart || waiting.someSinceStart,
			"A "+lifetimeMark+" marks a figure for a container's whole life, and not for now."),
	)
}
