package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pods is the pod command's report, but for its findings.
func Pods(s *check.Survey, since time.Duration) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Pods, r.HPAs = append([]report.Pod{}, podViews(s.Pods)...), hpaViews(s)

	g := gapsOf(s)
	g.pods(s.Pods)
	g.hpaInputs(s.HPAs)
	switch len(s.Pods) {
	case 0:
	case 1:
		p := s.Pods[0]
		r.Answer = paragraphs(podUse(p), words.Sentences(podVerdict(p), podsHPA(p, s.HPAs)), controlPlaneHint(s.Pods))
	default:
		onlyHPA := ""
		if len(s.HPAs) == 1 {
			onlyHPA = decision("HPA "+s.HPAs[0].Name, s.HPAs[0])
		}
		r.Answer = paragraphs(manyPods(s.Pods, s.HPAs, len(g.list) > 0), onlyHPA, controlPlaneHint(s.Pods))
	}
	g.history(s.Timelines, since)
	r.Gaps = g.list
	addTimelines(r, s.Timelines)
	return r
}

func podViews(pods []check.Pod) (views []report.Pod) {
	views = slices.Grow(views, len(pods))
	for _, p := range pods {
		v := p.View
		v.Findings, v.Severity = p.IDs(), p.Worst()
		if p.Focus != "" {
			v.Containers = where(v.Containers, func(k report.Container) bool { return k.Name == p.Focus })
		}
		views = append(views, v)
	}
	return views
}

func manyPods(pods []check.Pod, hpas []check.HPA, hasGaps bool) string {
	var total int64
	measured := where(pods, func(p check.Pod) bool { return p.Focused().Usage != nil })
	for _, p := range measured {
		total += *p.Focused().Usage
	}
	use := someUse("pods", len(pods), len(measured), total) + "."
	switch len(measured) {
	case 0:
		use = fmt.Sprintf("There is no CPU use to show for these %d pods.", len(pods))
	case len(pods):
		use = fmt.Sprintf("%d pods use %s together.", len(pods), cpu.Format(total))
	}

	var needy []string
	troubledPods, troubledHPAs := troubled(pods), troubled(hpas)
	if troubledPods > 0 {
		needy = append(needy, words.Count(troubledPods, "pod"))
	}
	if troubledHPAs > 0 {
		needy = append(needy, words.Count(troubledHPAs, "HPA"))
	}
	switch {
	case len(needy) > 0:
		return use + " " + words.List(needy) + words.Pick(troubledPods+troubledHPAs, " needs", " need") + " attention."
	case hasGaps:
		return use + " " + nothingWrongInPart
	}
	return use + " Nothing is wrong with their CPU."
}

func troubled[S check.Subject](subjects []S) (count int) {
	for _, s := range subjects {
		if alarmed(s.Found()) {
			count++
		}
	}
	return count
}

func podUse(p check.Pod) string {
	subject := p.String()
	if p.View.Template && p.Owner != nil {
		subject = p.Owner.Kind + " " + snapshot.Key{Namespace: p.Namespace, Name: p.Owner.Name}.String()
	}
	opening := subject
	if p.Focus != "" {
		subject = "container " + p.Focus + " of " + subject
		opening = words.Capitalized(subject)
	}
	switch usage := p.Focused().Usage; {
	case usage != nil:
		when := sampleClause(p.View.WindowSeconds, p.View.Timestamp, p.Now)
		return opening + " uses " + cpu.Format(*usage) + when + "."
	case p.Finished():
		return fmt.Sprintf("%s has ended (%s): it uses no CPU, and its request is released.", opening, p.Phase)
	case p.Phase == snapshot.Pending:
		return opening + " is Pending, so it has no CPU use to show."
	case p.Phase == "" && !p.View.SpecUnknown:
		return opening + " is only a manifest here, so its CPU use is unknown."
	}
	return "The CPU use of " + subject + " is unknown."
}

func podVerdict(p check.Pod) string {
	const mostProblems = 2
	if all := problems(p.Findings); len(all) > 0 {
		return "It " + words.List(all[:min(len(all), mostProblems)]) + "."
	}
	if p.Focused().Usage == nil {
		return ""
	}
	verdict := "That is " + sharesClause(p.Focused().PercentOf)
	holdsBack := func(f *check.Finding) bool { return f.Check.HoldsBack }
	switch {
	case p.View.SpecUnknown || slices.ContainsFunc(p.Findings, holdsBack):
		return verdict + "."
	case p.ThrottlingUnknown():
		return verdict + "; whether it is throttled is unknown."
	case p.Unlimited():
		return verdict + ", and it has no limit to hold it back."
	}
	return verdict + ", and it is not held back."
}

func sharesClause(of report.PercentOf) string {
	var shares []string
	if of.Request != nil {
		shares = append(shares, words.Percent(*of.Request)+" of its request")
	}
	if of.Limit != nil {
		shares = append(shares, words.Percent(*of.Limit)+" of its limit")
	}
	return cmp.Or(words.List(shares), words.Percent(*of.Core)+" of one core")
}

func podsHPA(p check.Pod, hpas []check.HPA) string {
	i := slices.IndexFunc(hpas, func(h check.HPA) bool { return h.HPA == p.HPA })
	if i < 0 {
		return ""
	}
	sentence := decision("Its HPA", hpas[i])
	if member := p.HPA.SetsAside(p.Pod.Pod); member != nil && p.HPA.Decision.Outcome == autoscale.Computed {
		return sentence + " It does not count this pod's use: " + causes[member.Cause] + "."
	}
	return sentence
}

// controlPlaneHint points from a view of control plane pods to the command that explains them.
func controlPlaneHint(pods []check.Pod) string {
	only := pods[0].Component()
	for _, p := range pods {
		switch kind := p.Component(); {
		case kind == "":
			return ""
		case kind != only:
			only = ""
		}
	}
	return words.Sentences("This is the control plane, where use above the request is normal.",
		"See what it is busy with: kubectl cpuwhy control-plane", string(only))
}
