package render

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
			"%REQ, %LIM and %HPA are of the request, the limit and the HPA's target.", throttlingLegend(pods)))
	}
}

func hasUse(pod report.Pod) bool { return pod.Usage != nil }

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
	throttled := text(unread(limited && !unenforced))
	if f.Throttling != nil {
		throttled = text(words.Percent(f.Throttling.PercentOfPeriods))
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

func useLegend(pods []report.Pod) string {
	var shortest, longest float64
	for _, pod := range pods {
		if window := pod.WindowSeconds; window != nil {
			shortest, longest = min(cmp.Or(shortest, *window), *window), max(longest, *window)
		}
	}
	from, to := words.Seconds(shortest), words.Seconds(longest)
	return onlyIf(longest > 0, "USE is a mean of "+onlyIf(from != to, from+" to ")+to+".")
}

func throttlingLegend(pods []report.Pod) (legend string) {
	for _, pod := range pods {
		if t := pod.Throttling; t != nil && t.SinceStart {
			return "THROTTLED is the share of active periods since the container started."
		} else if t != nil {
			legend = "THROTTLED is the share of active periods in the window read."
		}
	}
	return legend
}
