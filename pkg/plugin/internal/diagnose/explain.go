package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pasted is what the user adds to pasted text.
type Pasted struct {
	Request, Limit, Budget *int64
	TopMode                report.TopMode
}

// part is one family's share of the answer.
type part struct {
	answer   []string
	severity report.Severity
}

// Explain gives each thing in a paste the analysis that its own command would.
func Explain(index *snapshot.Index, options Options, given Pasted) *report.Report {
	a := newAnalysis(index, options)
	r := report.New(a.CapturedAt)
	r.Recognised = a.Terminal.Formats
	var parts []part
	add := func(explain func() []string) {
		before := len(r.Findings)
		p := part{answer: explain()}
		for _, f := range r.Findings[before:] {
			if alarming(f.Severity) && f.Severity.Rank() > p.severity.Rank() {
				p.severity = f.Severity
			}
		}
		parts = append(parts, p)
	}
	g := gapList{analysis: a}
	g.addAll(snapshot.TopicPaste)

	add(func() []string {
		replays := a.addHPAs(r, a.HPAs)
		g.pastedHPAs(replays)
		return hpasAnswer(replays)
	})
	add(func() []string { return a.addListings(r, &g, given) })
	add(func() []string { return a.addCgroups(r, given) })
	add(func() []string { return a.addPastedNodes(r, &g, given.Budget) })
	add(func() []string { return a.addPastedPods(r, &g) })
	add(a.eventsAnswer)

	slices.SortStableFunc(parts, func(x, y part) int { return cmp.Compare(y.severity.Rank(), x.severity.Rank()) })
	for _, p := range parts {
		r.Answer = append(r.Answer, p.answer...)
	}
	if len(r.Answer) == 0 {
		r.Answer = []string{"The text has no CPU figures."}
		g.add(report.Gap{What: "CPU use", Why: "the text has none", Next: "Paste \"kubectl top pod --containers\" and \"kubectl describe hpa\"."})
	}
	a.addFixes(r)
	r.Gaps = append(r.Gaps, g.gaps...)
	a.markGuesses(r)
	return r
}

func (a *analysis) addPastedPods(r *report.Report, g *gapList) []string {
	cases := a.podCases(a.Pods)
	if len(cases) == 0 {
		return nil
	}
	slices.SortStableFunc(cases, worstPodFirst)
	for _, c := range cases {
		r.Pods = append(r.Pods, c.view)
	}
	a.includeByWorkload(r, cases, nil)
	measured := where(cases, func(c *podCase) bool { return c.view.Usage != nil })
	if unset := where(measured, func(c *podCase) bool { return c.view.SpecUnknown && c.view.Request == nil && c.view.Limit == nil }); len(unset) > 0 {
		g.add(report.Gap{What: "the request and limit of " + podNames(unset), Why: "the text does not give them", Next: "Paste \"kubectl describe pod\", or pass --cpu-request and --cpu-limit."})
	}
	if len(a.Terminal.Cgroups) == 0 && len(where(measured, (*podCase).throttlingUnknown)) > 0 {
		g.add(report.Gap{What: "throttling", Why: "the text has no counters", Next: "Paste \"kubectl exec POD -- cat /sys/fs/cgroup/cpu.stat\"."})
	}
	if len(where(measured, func(c *podCase) bool { return c.view.NodeCapacity == nil })) > 0 && len(cases) == 1 {
		g.add(nodeSizeNotInInput)
	}
	if len(measured) == 0 && !slices.ContainsFunc(cases, func(c *podCase) bool { return alarming(c.view.Severity) }) && len(r.HPAs)+len(r.Nodes)+len(r.Listings)+len(r.Cgroups) > 0 {
		return nil // the other parts have the figures
	}
	if len(measured) == 0 && slices.ContainsFunc(cases, func(c *podCase) bool { return c.Phase != snapshot.Pending && !c.Finished() }) {
		g.add(report.Gap{What: "CPU use", Why: "the text has none", Next: "Paste \"kubectl top pod --containers\"."})
	}
	if c := cases[0]; len(cases) == 1 {
		return []string{words.Sentences(c.useSentence(), c.verdict())}
	}
	return a.podsAnswer(cases, &report.Report{Gaps: []report.Gap{{}}})
}

func (a *analysis) addPastedNodes(r *report.Report, g *gapList, budget *int64) []string {
	if len(a.Nodes) == 0 {
		return nil
	}
	cases := a.addNodes(r, a.Nodes, budget)
	lacks := func(figure func(*report.Node) *int64) bool {
		return !slices.ContainsFunc(cases, func(c *nodeCase) bool { return figure(&c.view) != nil })
	}
	switch {
	case lacks(func(n *report.Node) *int64 { return n.Usage }):
		g.add(report.Gap{What: "the node's CPU use", Why: "requests and limits are promises, not use", Next: "Paste \"kubectl top node\"."})
	case lacks(func(n *report.Node) *int64 { return n.Requested }), lacks(func(n *report.Node) *int64 { return n.Capacity }):
		g.add(report.Gap{What: "the node's requests or capacity", Why: "the text does not give them", Next: "Paste \"kubectl describe node\"."})
	}
	return nodesAnswer(cases)
}

func (g *gapList) pastedHPAs(replays []*replay) {
	for _, r := range replays {
		unread := slices.ContainsFunc(r.decision.Metrics, func(m autoscale.MetricResult) bool { return m.Failure == autoscale.NotKnown })
		switch {
		case unread && worst(r.findings) == report.Critical:
		case unread && r.HPA.Status != nil && !r.HPA.Metrics[0].TargetUnknown:
			g.add(report.Gap{What: "why the HPA has no reading", Why: "the text does not say", Next: "Paste \"kubectl describe hpa\": its conditions give the cause."})
		case r.HPA.RangeUnknown, !r.currentKnown, unread:
			g.add(report.Gap{What: "the HPA's next decision", Why: "the text lacks its reading, target, range or replica count", Next: "Paste all of \"kubectl describe hpa\"."})
		}
	}
}

// eventsAnswer names rollouts, which explain an alert that no pasted figure shows.
func (a *analysis) eventsAnswer() (answer []string) {
	type rollout struct {
		up, down    map[string]bool
		first, last time.Time
	}
	var order []string
	rollouts := map[string]*rollout{}
	for _, event := range a.Events {
		direction, replicaSet := scaling(event)
		if direction == "" {
			continue
		}
		name := replicaSet[:max(0, strings.LastIndex(replicaSet, "-"))]
		if rollouts[name] == nil {
			order, rollouts[name] = append(order, name), &rollout{up: map[string]bool{}, down: map[string]bool{}, first: event.Last, last: event.Last}
		}
		r := rollouts[name]
		map[string]map[string]bool{"up": r.up, "down": r.down}[direction][replicaSet] = true
		if event.Last.Before(r.first) {
			r.first = event.Last
		} else if event.Last.After(r.last) {
			r.last = event.Last
		}
	}
	var clauses []string
	for _, name := range order {
		r := rollouts[name]
		if replaced := len(r.up) > 0 && len(r.down) > 0 && (len(r.up) > 1 || !maps.Equal(r.up, r.down)); replaced {
			when := words.Duration(a.CapturedAt.Sub(r.last))
			if began := words.Duration(a.CapturedAt.Sub(r.first)); began != when {
				when += " to " + began
			}
			clauses = append(clauses, name+" ("+when+" ago)")
		}
	}
	if len(clauses) > 0 {
		answer = append(answer, "The events show a rollout of "+words.List(clauses)+". If an alert on the limit fired then, start-up is the likely cause: "+
			"it sees each new pod alone, while an HPA averages the Ready pods against their request. \"kubectl cpuwhy pod\" with --watch or --since would confirm it.")
	}
	rescales := slices.DeleteFunc(slices.Clone(a.Events), func(e snapshot.Event) bool { return e.Reason != "SuccessfulRescale" })
	if len(rescales) > 0 && len(a.HPAs) == 0 {
		e := slices.MaxFunc(rescales, func(x, y snapshot.Event) int { return x.Last.Compare(y.Last) })
		answer = append(answer, fmt.Sprintf("HPA %s last scaled %s ago: %s.", e.Object.Name, words.Duration(a.CapturedAt.Sub(e.Last)), e.Message))
	}
	return answer
}

// maxGuesses keeps those of a long paste from burying the answer. Each figure keeps its basis.
const maxGuesses = 20

func (a *analysis) markGuesses(r *report.Report) {
	type object struct{ kind, name string }
	fields := map[object]report.Basis{}
	for _, guess := range a.Terminal.Guesses {
		source := report.Inferred
		if guess.Assumed {
			source = report.Assumed
		}
		if len(r.Guesses) < maxGuesses {
			r.Guesses = append(r.Guesses, report.Guess{Basis: source, Text: guess.Text})
		}
		for _, name := range guess.Objects {
			for _, field := range guess.Fields {
				fields[object{guess.Kind, name}] = fields[object{guess.Kind, name}].With(field, source)
			}
		}
	}
	mark := func(basis *report.Basis, kind, name string) {
		for field, source := range fields[object{kind, name}] {
			*basis = basis.With(field, source)
		}
	}
	for i := range r.Pods {
		mark(&r.Pods[i].Basis, snapshot.PodKind.Kind, r.Pods[i].Name)
	}
	for _, hpa := range r.HPAs {
		for i := range hpa.Metrics {
			mark(&hpa.Metrics[i].Basis, snapshot.HPAKind.Kind, hpa.Name)
		}
	}
}
