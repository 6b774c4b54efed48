package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddSimulation adds one workload's trial to a what-if, but for its findings. then is the survey just after the change.
func AddSimulation(w *report.WhatIf, object kube.ObjectRef, t *whatif.Simulation, then *check.Survey) {
	w.Pods = append(w.Pods, PodViews(then.Pods)...)
	w.HPAs = append(w.HPAs, HPAViews(then)...)

	o := t.Outcome()
	o.Object, o.Fit = object, fitSentence(t.Fit())
	o.Before.Reading, o.After.Reading = stageReading(t.Before), stageReading(t.After)
	if o.Converged != nil {
		o.Converged.Reading = stageReading(t.Converged)
	}
	if t.After.HPA != nil && !refusedAtOnce(t) {
		o.Brief = trialAnswer(t, o, "At the present load it would "+hpaCourse(t)+".")
	}
	w.Outcomes = append(w.Outcomes, o)
	w.Answer = append(w.Answer, trialAnswer(t, o, trialSentence(t, o)))
	for _, assumption := range assumptions(t) {
		if !slices.Contains(w.Assumptions, assumption) {
			w.Assumptions = append(w.Assumptions, assumption)
		}
	}
}

func stageReading(s *whatif.State) string {
	if s.HPA == nil || s.HPA.Subject.PodMetric() == nil {
		return ""
	}
	return metricDisplay(s.HPA.Subject.PodMetric())
}

func refusedAtOnce(t *whatif.Simulation) bool {
	return t.After.Workload.AdmissionFailure != nil && t.Change.EditsPods()
}

// trialAnswer opens with a refusal of the change itself, because its figures would then never come about.
func trialAnswer(t *whatif.Simulation, o report.Outcome, course string) string {
	refusals := check.Core.AdmissionFailures(t.AdmissionFailure())
	if len(refusals) == 0 {
		return words.Sentences(course, alarmsBrought(t.NewAlarms()))
	}
	refused := refusals[0]
	why := refused.Figures.Describe().Summary + " [" + string(refused.Check.ID) + "]"
	if !refusedAtOnce(t) {
		others := t.NewAlarms().Where(func(f *check.Finding) bool { return f.AdmissionFailure == nil })
		return words.Sentences(course, alarmsBrought(others), "But "+lowerOpening(why))
	}
	return fmt.Sprintf("%s would not work for %s. %s The figures are as if it did.",
		words.Capitalized(t.Change.Describe()), o.Object.Title(), why)
}

// lowerOpening keeps the capitals of a kind's name.
func lowerOpening(sentence string) string {
	if strings.HasPrefix(sentence, "LimitRange") {
		return sentence
	}
	return strings.ToLower(sentence[:1]) + sentence[1:]
}

func trialSentence(t *whatif.Simulation, o report.Outcome) string {
	with := "With " + t.Change.Describe() + ", "
	subject := o.Object.Title()
	switch {
	case t.After.HPA != nil:
		return with + "the HPA of " + subject + " would " + hpaCourse(t) + "."
	case o.After.PercentOf.Request != nil:
		return with + fmt.Sprintf("%s would use %s a pod, %s of its request. No HPA scales it.",
			subject, cpu.Format(*o.After.Usage), words.Percent(*o.After.PercentOf.Request))
	case o.After.TotalRequested == nil:
		return with + subject + " would request no CPU."
	}
	return with + subject + " would request " + cpu.Format(*o.After.TotalRequested) + " in all."
}

// hpaCourse is what the HPA would do, as a verb phrase.
func hpaCourse(t *whatif.Simulation) string {
	h, reading := t.After.HPA, readingClause(t.After.HPA)
	switch {
	case t.NeverConverges:
		return reading + "not come to rest"
	case len(t.Moves) > 0:
		return fmt.Sprintf("%sgo from %d to %s", reading, h.Subject.Current, countInRange(h, t.Moves[len(t.Moves)-1].Replicas))
	case t.Converged != nil:
		return reading + "stay at " + countInRange(h, h.Subject.Current)
	case HasAlarm(h.Findings):
		return "not scale (" + Headline(h.Findings[0]) + ")"
	}
	return "decide once it has a reading, which it lacks now"
}

func readingClause(h *check.HPA) string {
	m := h.Subject.PodMetric()
	if m == nil || m.Proposal == nil {
		return ""
	}
	return fmt.Sprintf("read %s at %s against %s, and ", phrase.Metric(m.Metric), phrase.Measured(m), phrase.Target(m))
}

func countInRange(h *check.HPA, replicas int32) string {
	count := words.Count(replicas, "replica")
	switch replicas {
	case h.Subject.Min:
		return count + ", its minimum"
	case h.Subject.Max:
		return count + ", its maximum"
	}
	return count
}

func alarmsBrought(alarms check.Findings) string {
	var ids []string
	for _, id := range alarms.IDs() {
		ids = append(ids, string(id))
	}
	if len(ids) == 0 {
		return ""
	}
	return "That would bring " + words.Pick(len(ids), "the warning ", "the warnings ") + words.List(ids) + "."
}

func assumptions(t *whatif.Simulation) []string {
	all := []string{
		"Total demand is the present use, times any load, and spreads evenly over the replicas up to their limits.",
	}
	if t.Before.Workload.Sampled {
		all = append(all, "Use is what --sample measured, for the pods that it covers, and the HPA reads the same.")
	}
	if len(t.Moves) > 0 {
		all = append(all, "New pods start at once and without a spike, so the times are the shortest possible.")
		if slices.ContainsFunc(t.After.HPA.Subject.Metrics, func(m snapshot.Metric) bool { return !m.IsCPU() }) {
			all = append(all, "Memory stays the same for each pod, and other metrics in total.")
		}
	}
	scene := t.Before.Workload
	if next := scene.Next(t.Change); next != nil && t.Change.EditsPods() {
		for _, c := range next.LongRunning() {
			if hold := scene.Policy.VPAOf(c); hold != nil && hold.SetsRequest {
				all = append(all, "The change is to the template, and VPA "+hold.Name+" goes on setting the request.")
			}
		}
		if why := advise.WhyNoRollout(scene); why != "" {
			all = append(all, why)
		}
	}
	// Nobody expects a manifest to know the cluster that it is meant for.
	if len(scene.Own) > 0 && scene.Own[0].From != snapshot.FromTemplate {
		all = append(all, Paragraphs(Unchecked(scene, t.Change, t.Last().Workload.Replicas() > scene.Replicas()))...)
	}
	limited := func(p check.Pod) bool { return p.Has(check.Throttled) || p.Has(check.NearLimit) }
	if t.Before.ThrottlingUnknown() || slices.ContainsFunc(t.Before.Pods, limited) {
		all = append(all, "A throttled pod's true demand is unknown, and may be above its use.")
	}
	if slices.ContainsFunc(t.Before.Pods, func(p check.Pod) bool { return p.Subject.MayBeStarved() }) {
		all = append(all, "A starved pod's usage can understate its demand, so these figures may be too low.")
	}
	if slices.ContainsFunc(t.Before.Pods, func(p check.Pod) bool { return measure.FarAboveLimit(p.Subject.View.Figures) }) {
		all = append(all, "Limits are enforced, though the present usage is far above one.")
	}
	return all
}

func fitSentence(fit *whatif.Fit) string {
	switch {
	case fit == nil:
		return ""
	case fit.Nodes == 0:
		return "Whether the pods would fit is unknown: none of them is on a node."
	case !fit.Known:
		return "Whether the pods would fit is unknown: the requests on their nodes were not read."
	}
	nodes := words.Pick(fit.Nodes, "Its node has", "Its nodes have")
	pods := words.Count(fit.Replicas, "pod") + " of " + cpu.Format(fit.Request)
	if *fit.Fits() {
		return nodes + " room for " + pods + "."
	}
	return fmt.Sprintf("%s room for only %d of %s; the rest need another node.", nodes, fit.Headroom, pods)
}
