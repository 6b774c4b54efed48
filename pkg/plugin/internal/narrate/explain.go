package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// part is one family's share of the answer to a paste.
type part struct {
	answer   []string
	findings check.Findings
}

// Explain is the report on a paste, but for its findings. The most alarming family answers first.
func Explain(s *check.Survey) *report.Report {
	facts := s.Cluster.Facts
	r := report.New(facts.CapturedAt)
	r.Recognised = facts.Terminal.Formats
	r.HPAs, r.Nodes, r.Pods = hpaViews(s), nodeViews(s.Nodes), podViews(s.Pods)
	addListings(r, s.Listings)
	for _, cgroup := range s.Cgroups {
		r.Cgroups = append(r.Cgroups, cgroup.Cgroup)
	}
	markGuesses(r, facts.Terminal.Guesses)

	g := gapsOf(s)
	g.paste(s)
	listings, cgroups := check.Leading(s.Listings), check.Leading(s.Cgroups)
	parts := []part{
		{hpasAnswer(s.HPAs), check.All(s.HPAs)},
		{each(listings, listingSentence), check.All(listings)},
		{each(cgroups, cgroupSentence), check.All(cgroups)},
		{nodesAnswer(s.Nodes, facts.CapturedAt), check.All(s.Nodes)},
		{pastedPodsAnswer(s), check.All(s.Pods)},
		{eventsAnswer(s.Cluster), nil},
	}
	slices.SortStableFunc(parts, func(x, y part) int { return check.ByAlarm(x.findings, y.findings) })
	for _, p := range parts {
		r.Answer = append(r.Answer, p.answer...)
	}
	if len(r.Answer) == 0 {
		r.Answer = []string{"The text has no CPU figures."}
		g.add("CPU use", "the text has none", `Paste "kubectl top pod --containers" and "kubectl describe hpa".`)
	}
	r.Gaps = g.list
	return r
}

func each[T, U any](items []T, tell func(T) U) (told []U) {
	for _, item := range items {
		told = append(told, tell(item))
	}
	return told
}

// podsTell reports whether the pasted pods have something to say that the other parts do not.
func podsTell(s *check.Survey) bool {
	hasUse := slices.ContainsFunc(s.Pods, func(p check.Pod) bool { return p.View.Usage != nil })
	alone := len(s.HPAs)+len(s.Nodes)+len(s.Listings)+len(s.Cgroups) == 0
	return len(s.Pods) > 0 && (hasUse || alone || troubled(s.Pods) > 0)
}

func pastedPodsAnswer(s *check.Survey) []string {
	if !podsTell(s) {
		return nil
	} else if len(s.Pods) > 1 {
		verdict := cmp.Or(needyPods(s.Pods, nil), coverageOf(s).allClear("their"))
		return []string{words.Sentences(totalUse(s.Pods), verdict)}
	}
	p := s.Pods[0]
	verdict := podProblems(p.Findings, nil, 1)
	if !alarmed(p.Findings) && p.View.Usage != nil {
		verdict = calmPod(p)
		if p.ThrottlingUnknown() && len(s.Cgroups) == 0 {
			verdict += " Whether it is throttled is unknown."
		}
	}
	return []string{words.Sentences(podUse(p, p.String()), verdict)}
}

func cgroupSentence(g check.Cgroup) string {
	subject, t := words.Sentences("The cgroup", g.Path), g.Throttling
	switch {
	case t == nil && g.Limit != nil:
		return subject + " has a limit of " + cpu.Format(*g.Limit) + ". Whether that throttles it is in its cpu.stat."
	case t == nil, t.Periods == 0 && t.SinceStart:
		return subject + " shows no quota at work, and so no throttling."
	}
	sentence := fmt.Sprintf("%s was throttled in %s of its %.0f active periods %s",
		subject, words.Percent(t.PercentOfPeriods), t.Periods, phrase.ThrottlingWindow(t))
	if seconds := t.ThrottledSeconds; seconds != nil && *seconds < 1 {
		sentence += ", for " + words.Number(1000**seconds) + "ms in all"
	} else if seconds != nil {
		sentence += ", for " + words.Number(*seconds) + "s in all"
	}
	if !g.Has(check.Throttled) {
		return sentence + ". That is negligible."
	}
	return sentence + "."
}

// eventsAnswer names rollouts, which explain an alert that no pasted figure shows.
func eventsAnswer(cluster *measure.Cluster) (answer []string) {
	ago := func(t time.Time) string { return words.Duration(cluster.Facts.CapturedAt.Sub(t)) }
	rollouts := each(cluster.Rollouts(), func(r measure.Rollout) string {
		when := ago(r.Last)
		if began := ago(r.First); began != when {
			when += " to " + began
		}
		return r.Deployment + " (" + when + " ago)"
	})
	if len(rollouts) > 0 {
		answer = append(answer, "The events show a rollout of "+words.List(rollouts)+". "+
			"If an alert on the limit fired then, start-up is the likely cause: it sees each new pod alone, "+
			"while an HPA averages the Ready pods against their request. "+
			`"kubectl cpuwhy pod" with --watch or --since would confirm it.`)
	}
	if e := cluster.LastRescale(); e != nil && len(cluster.Facts.HPAs) == 0 {
		answer = append(answer, fmt.Sprintf("HPA %s last scaled %s ago: %s.", e.Object.Name, ago(e.Last), e.Message))
	}
	return answer
}
