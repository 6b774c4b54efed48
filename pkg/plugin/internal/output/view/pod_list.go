package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// pendingFigure stands for a figure that is still being read.
	pendingFigure = "..."
	// aboutZero stands for throttling that was ruled out without counting the periods.
	aboutZero = "~0%"
	// lifetimeMark follows a figure that covers a container's whole lifetime, and not the present.
	lifetimeMark = "*"
	// ofTargetHeader heads the column with the usage as a multiple of the HPA's target.
	ofTargetHeader = "xTARGET"
)

// PodList adds a table with a row for each pod, or for each container with --containers.
func (p *Page) PodList(pods []report.Pod) {
	if len(pods) == 0 && !p.NoHeaders {
		return
	}
	p.Add(p.podTable(pods))
}

func hasUsage(pod report.Pod) bool { return pod.Usage != nil }

func hasWaiting(pod report.Pod) bool { return pod.Waiting != nil }

// withLifetimeMark appends lifetimeMark to a lifetime figure, except with --no-headers, which has no legend for it.
func (p *Page) withLifetimeMark(figure string, sinceStart bool) string {
	return figure + words.If(sinceStart && !p.NoHeaders, lifetimeMark)
}

func (p *Page) podTable(pods []report.Pod) *Table {
	elsewhere := func(pod report.Pod) bool { return pod.Namespace != pods[0].Namespace }
	severalNamespaces := slices.ContainsFunc(pods, elsewhere)
	// If no pod has a known usage, show the settings instead.
	measured := slices.ContainsFunc(pods, hasUsage) || p.NoHeaders
	settings := p.Wide || !measured
	usage, throttling, waiting := p.windowsOf(pods)
	t := NewTable(
		Left("NAMESPACE").When(severalNamespaces || p.AllNamespaces),
		Left("POD"),
		Left("CONTAINER").When(p.Containers),
		Right("USAGE").When(measured).Explained(usage.usageLegend()),
		Right("REQUEST").When(settings),
		Right("LIMIT").When(settings),
		Right("TARGET").When(settings),
		Right("%REQ").When(measured).Explained("%REQ is of the request."),
		Right("%LIM").When(measured).Explained("%LIM is of the limit."),
		Right(ofTargetHeader).When(measured).Explained(ofTargetHeader+" is a multiple of the HPA's target."),
		Right("%CORE").When(measured && p.Wide),
		Right("%NODE").When(measured && p.Wide),
		Right("THROTTLED").When(measured).
			Explained(throttling.legend("THROTTLED is the percentage of active CFS periods")),
		// Scripts find the columns of --no-headers by position, so this optional column is left out there.
		Right("WAITING").When(slices.ContainsFunc(pods, hasWaiting) && !p.NoHeaders).
			Explained(waiting.legend("WAITING is the percentage of time spent waiting for a CPU")),
		Left("NODE").When(p.Wide),
		Left("FINDINGS"),
		Left("STATE").When(false),
	)
	for i := range pods {
		pod := &pods[i]
		if !p.Containers {
			t.Add(p.podRow(pod, "", p.shownFigures(pod))...)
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
	inactive := pod.Phase != "Running" && pod.Phase != "" && pod.Phase != "Unknown"
	// placeholder returns Unknown for a figure that should exist but was not read, and otherwise None.
	placeholder := func(expected bool) string {
		if (expected || pod.SpecUnknown) && !inactive {
			return Unknown
		}
		return None
	}
	runsLimited := func(c report.Container) bool { return c.Limit != nil && c.Role != "init" }
	limited := f.Limit != nil || container == "" && slices.ContainsFunc(pod.Containers, runsLimited)
	unenforced := slices.ContainsFunc(pod.Containers, func(c report.Container) bool { return c.Unenforced })
	throttled, waiting := Plain(placeholder(limited && !unenforced)), Plain(placeholder(true))
	t := f.Throttling
	switch {
	case p.pending && throttled.Text == Unknown && (t == nil || t.SinceStart):
		throttled = Plain(pendingFigure)
	case t != nil:
		throttled = Plain(p.withLifetimeMark(words.Percent(t.PercentOfPeriods), t.SinceStart))
		if t.RuledOutBy != "" && !p.NoHeaders {
			throttled = Plain(aboutZero)
		}
	}
	if w := f.Waiting; w != nil {
		waiting = Plain(p.withLifetimeMark(words.Percent(w.PercentOfTime), w.SinceStart))
	}
	target := ofTarget
	if p.NoHeaders {
		target = Percent // Scripts read this column as a percentage, and no target is printed beside it.
	}
	unset := unsetText(pod, None)
	return []Cell{
		Plain(pod.Namespace),
		Plain(pod.Name),
		Plain(container),
		compactAmount(f.Usage, placeholder(true)),
		compactAmount(f.Request, unset),
		compactAmount(f.Limit, unset),
		compactAmount(f.HPATarget, None),
		Percent(f.PercentOf.Request, placeholder(f.Request != nil && f.Usage == nil)),
		Percent(f.PercentOf.Limit, placeholder(f.Limit != nil)),
		target(f.PercentOf.HPATarget, placeholder(f.HPATarget != nil)),
		Percent(f.PercentOf.Core, placeholder(true)),
		Percent(f.PercentOf.NodeCapacity, placeholder(true)),
		throttled,
		waiting,
		Plain(cmp.Or(pod.Node, None)),
		p.findingIDs(pod),
		Plain(cmp.Or(stateOf(*pod), None)),
	}
}

// stateOf returns the text of the STATE column: the revision's age during a rollout, and any phase other than Running.
func stateOf(pod report.Pod) string {
	return words.Sentences(string(pod.Age), words.If(pod.Phase != "Running", pod.Phase))
}

// findingIDs returns a cell with the id of the pod's worst finding, or in a wide table with the ids of all of them.
func (p *Page) findingIDs(pod *report.Pod) Cell {
	var ids []string
	for _, id := range pod.Findings {
		ids = append(ids, string(id))
	}
	if !p.Wide {
		ids = ids[:min(len(ids), 1)]
	}
	return Styled(cmp.Or(strings.Join(ids, ","), None), severityStyle(pod.Severity))
}

// windowRange collects the shortest and the longest measurement window of the figures in one column.
type windowRange struct {
	shortest, longest float64
	someSinceStart    bool
}

func (w *windowRange) add(seconds *float64, sinceStart bool) {
	w.someSinceStart = w.someSinceStart || sinceStart
	if seconds != nil && !sinceStart {
		w.shortest = min(cmp.Or(w.shortest, *seconds), *seconds)
		w.longest = max(w.longest, *seconds)
	}
}

// String returns a text such as "15s" or "15s to 20s". It returns an empty string if no figure had a window.
func (w *windowRange) String() string {
	from, to := words.Seconds(w.shortest), words.Seconds(w.longest)
	return words.If(w.longest > 0, words.If(from != to, from+" to ")+to)
}

func (w *windowRange) usageLegend() string {
	return words.If(w.longest > 0, "USAGE is a mean of "+w.String()+".")
}

// legend completes the sentence that says what a column means with the column's windows.
func (w *windowRange) legend(meaning string) string {
	const lifetime = " where marked " + lifetimeMark + ", a container's whole life"
	switch {
	case w.longest > 0:
		return meaning + ", over the last " + w.String() + words.If(w.someSinceStart, " or,"+lifetime) + "."
	case w.someSinceStart:
		return meaning + ", over a container's whole life (" + lifetimeMark + ") and not now."
	}
	return ""
}

// windowsOf returns the windows of the pods' usage, throttling and waiting.
func (p *Page) windowsOf(pods []report.Pod) (usage, throttling, waiting windowRange) {
	for _, pod := range pods {
		usage.add(pod.WindowSeconds, false)
		if t := pod.Throttling; t != nil && (!t.SinceStart || !p.pending) {
			throttling.add(t.WindowSeconds, t.SinceStart)
		}
		if w := pod.Waiting; w != nil {
			waiting.add(&w.WindowSeconds, w.SinceStart)
		}
	}
	return usage, throttling, waiting
}
