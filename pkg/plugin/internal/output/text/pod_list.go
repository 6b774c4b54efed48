package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (p *Page) PodList(pods []report.Pod) {
	if len(pods) == 0 && !p.NoHeaders {
		return
	}
	p.Table(p.podTable(pods))
	if !p.NoHeaders && slices.ContainsFunc(pods, hasUse) {
		p.Note(words.Sentences(useLegend(pods),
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
func (p *Page) marked(figure string, sinceStart bool) string {
	return figure + words.If(sinceStart && !p.NoHeaders, lifetimeMark)
}

func (p *Page) podTable(pods []report.Pod) *table {
	elsewhere := func(pod report.Pod) bool { return pod.Namespace != pods[0].Namespace }
	severalNamespaces := slices.ContainsFunc(pods, elsewhere)
	// Without usage, the settings are all that there is to show.
	measured := slices.ContainsFunc(pods, hasUse) || p.NoHeaders
	settings := p.Wide || !measured
	t := NewTable(
		Left("NAMESPACE").When(severalNamespaces || p.AllNamespaces),
		Left("POD"),
		Left("CONTAINER").When(p.Containers),
		Right("USE").When(measured),
		Right("REQUEST").When(settings),
		Right("LIMIT").When(settings),
		Right("TARGET").When(settings),
		Right("%REQ").When(measured),
		Right("%LIM").When(measured),
		Right("%HPA").When(measured),
		Right("%CORE").When(measured && p.Wide),
		Right("%NODE").When(measured && p.Wide),
		Right("THROTTLED").When(measured),
		// A script finds the columns of --no-headers by their places, so those do not depend on the kernel.
		Right("WAITING").When(slices.ContainsFunc(pods, hasWaiting) && !p.NoHeaders),
		Left("NODE").When(p.Wide),
		Left("FINDINGS"),
		Left("STATE").When(false),
	)
	for i := range pods {
		pod := &pods[i]
		if !p.Containers {
			t.Add(p.podRow(pod, "", p.subject(pod))...)
			continue
		}
		for _, c := range pod.Containers {
			if c.Role != "init" || c.Usage != nil {
				t.Add(p.podRow(pod, c.Name, c.Figures)...)
			}
		}
	}
	return t
}

func (p *Page) podRow(pod *report.Pod, container string, f report.Figures) []Cell {
	idle := pod.Phase != "Running" && pod.Phase != "" && pod.Phase != "Unknown"
	unread := func(expected bool) string {
		if (expected || pod.SpecUnknown) && !idle {
			return Unknown
		}
		return None
	}
	runsLimited := func(c report.Container) bool { return c.Limit != nil && c.Role != "init" }
	limited := f.Limit != nil || container == "" && slices.ContainsFunc(pod.Containers, runsLimited)
	unenforced := slices.ContainsFunc(pod.Containers, func(c report.Container) bool { return c.Unenforced })
	throttled, waiting := Plain(unread(limited && !unenforced)), Plain(unread(true))
	switch t := f.Throttling; {
	case p.pending && throttled.text == Unknown && (t == nil || t.SinceStart):
		throttled = Plain(measuring)
	case t != nil:
		throttled = Plain(p.marked(words.Percent(t.PercentOfPeriods), t.SinceStart))
		if t.RuledOutBy != "" && !p.NoHeaders {
			throttled = Plain(aboutZero)
		}
	}
	if w := f.Waiting; w != nil {
		waiting = Plain(p.marked(words.Percent(w.PercentOfTime), w.SinceStart))
	}
	compact := func(c Cell) Cell { return Plain(strings.Replace(c.text, " cores", "", 1)) } // one word, for awk
	unset := absentSetting(pod, None)
	return []Cell{
		Plain(pod.Namespace),
		Plain(pod.Name),
		Plain(container),
		compact(Amount(f.Usage, unread(true))),
		compact(Amount(f.Request, unset)),
		compact(Amount(f.Limit, unset)),
		compact(Amount(f.HPATarget, None)),
		Percent(f.PercentOf.Request, unread(f.Request != nil && f.Usage == nil)),
		Percent(f.PercentOf.Limit, unread(f.Limit != nil)),
		Percent(f.PercentOf.HPATarget, unread(f.HPATarget != nil)),
		Percent(f.PercentOf.Core, unread(true)),
		Percent(f.PercentOf.NodeCapacity, unread(true)),
		throttled,
		waiting,
		Plain(cmp.Or(pod.Node, None)),
		p.findingIDs(pod),
		Plain(cmp.Or(stateOf(*pod), None)),
	}
}

// stateOf is empty for a running pod outside a rollout.
func stateOf(pod report.Pod) string {
	return words.Sentences(string(pod.Age), words.If(pod.Phase != "Running", pod.Phase))
}

// findingIDs names the worst finding, or in a wide table all of them.
func (p *Page) findingIDs(pod *report.Pod) Cell {
	var ids []string
	for _, id := range pod.Findings {
		ids = append(ids, string(id))
	}
	if !p.Wide {
		ids = ids[:min(len(ids), 1)]
	}
	return Cell{cmp.Or(strings.Join(ids, ","), None), severityStyle(pod.Severity)}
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
	return words.If(w.longest > 0, words.If(from != to, from+" to ")+to)
}

func useLegend(pods []report.Pod) string {
	var use windows
	for _, pod := range pods {
		use.add(pod.WindowSeconds, false)
	}
	return words.If(use.longest > 0, "USE is a mean of "+use.String()+".")
}

// heldBackLegend explains the columns THROTTLED and WAITING.
func (p *Page) heldBackLegend(pods []report.Pod) string {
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
		return words.If(w.longest > 0 || w.someSinceStart, meaning+words.If(w.longest > 0, " in the last "+w.String())+".")
	}
	return words.Sentences(
		explain("THROTTLED is the share of active periods", throttling),
		explain("WAITING is the share of time spent waiting for a CPU", waiting),
		words.If(throttling.someSinceStart || waiting.someSinceStart,
			"A "+lifetimeMark+" marks a figure for a container's whole life, and not for now."),
	)
}
