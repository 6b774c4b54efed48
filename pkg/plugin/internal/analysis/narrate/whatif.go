package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddSimulation adds one workload's simulation to a what-if report, without its findings. after is the survey of the
// workload just after the change.
func AddSimulation(w *report.WhatIf, object kube.ObjectRef, sim *whatif.Simulation, after *check.Survey) {
	w.Pods = append(w.Pods, PodViews(after.Pods)...)
	w.HPAs = append(w.HPAs, HPAViews(after)...)

	o := Outcome(object, sim)
	o.Fit = fitSentence(sim.Fit())
	if sim.After.HPA != nil && !sim.RefusedImmediately() {
		o.Brief = simulationAnswer(sim, o, "At the present load it would "+hpaReaction(sim)+".")
	}
	w.Outcomes = append(w.Outcomes, o)
	w.Answer = append(w.Answer, simulationAnswer(sim, o, simulationSummary(sim, o)))
	const demand = "Total demand is the present usage, times any load, and spreads evenly over the replicas up to " +
		"their limits."
	for _, assumption := range append([]string{demand}, assumptions(sim)...) {
		if !slices.Contains(w.Assumptions, assumption) {
			w.Assumptions = append(w.Assumptions, assumption)
		}
	}
}

// Outcome returns the outcome of a workload's simulation, with the HPA's readings in words.
func Outcome(object kube.ObjectRef, sim *whatif.Simulation) report.Outcome {
	o := sim.Outcome()
	o.Object = object
	o.Before.Reading, o.After.Reading = stateReading(sim.Before), stateReading(sim.After)
	if o.Converged != nil {
		o.Converged.Reading = stateReading(sim.Converged)
	}
	return o
}

// stateReading formats the HPA's reading and target in one state of a simulation. It returns "" if there is no HPA with
// a metric from pod samples.
func stateReading(s *whatif.State) string {
	if s.HPA == nil || s.HPA.Subject.PodMetric() == nil {
		return ""
	}
	return metricDisplay(s.HPA.Subject.PodMetric())
}

// simulationAnswer returns the answer for one simulation: the given summary, any new alarms, and any admission failure.
// If the change itself would be refused, the answer says only that, because the simulated figures would never occur.
func simulationAnswer(sim *whatif.Simulation, o report.Outcome, summary string) string {
	refusals := check.Core.AdmissionFailures(sim.AdmissionFailure())
	if len(refusals) == 0 {
		return words.Sentences(summary, describeNewAlarms(sim.NewAlarms()))
	}
	refused := refusals[0]
	text, id := refused.Figures.Describe(), " ["+string(refused.Check.ID)+"]"
	if !sim.RefusedImmediately() {
		others := sim.NewAlarms().Where(func(f *check.Finding) bool { return f.AdmissionFailure == nil })
		refusal := "But " + phrase.Refusal(refused.AdmissionFailure.Refusal) + "."
		caveat := words.Capitalized(text.Caveat) + "." + id
		return words.Sentences(summary, describeNewAlarms(others), refusal, caveat)
	}
	return fmt.Sprintf("%s would not work for %s. %s The figures below assume that it worked.",
		words.Capitalized(sim.Change.Describe()), o.Object.Title(), text.Summary+id)
}

// simulationSummary summarizes a simulation in one sentence: what the HPA would do or, without an HPA, what the
// workload would use or request.
func simulationSummary(sim *whatif.Simulation, o report.Outcome) string {
	with := "With " + sim.Change.Describe() + ", "
	subject := o.Object.Title()
	switch {
	case sim.After.HPA != nil:
		return with + "the HPA of " + subject + " would " + hpaReaction(sim) + "."
	case o.After.PercentOf.Request != nil:
		return with + fmt.Sprintf("%s would use %s a pod, %s of its request. No HPA scales it.",
			subject, cpu.Format(*o.After.Usage), words.Percent(*o.After.PercentOf.Request))
	case o.After.TotalRequested == nil:
		return with + subject + " would request no CPU."
	}
	return with + subject + " would request " + cpu.Format(*o.After.TotalRequested) + " in all."
}

// hpaReaction returns what the HPA would do after the change, as a verb phrase to follow "would".
func hpaReaction(sim *whatif.Simulation) string {
	h := sim.After.HPA
	reading := readingClause(h)
	switch {
	case sim.NeverConverges:
		return reading + "never settle"
	case len(sim.Moves) > 0:
		final := sim.Moves[len(sim.Moves)-1].Replicas
		return fmt.Sprintf("%sgo from %d to %s", reading, h.Subject.Current, describeReplicas(h, final))
	case sim.Converged != nil:
		return reading + "stay at " + describeReplicas(h, h.Subject.Current)
	case HasAlarm(h.Findings):
		return "not scale (" + Headline(h.Findings[0]) + ")"
	}
	return "decide once it has a reading, which it lacks now"
}

// readingClause returns the start of a verb phrase, such as "read CPU at 41% against 75%, and ". It returns "" if the
// HPA has no reading.
func readingClause(h *check.HPA) string {
	m := h.Subject.PodMetric()
	if m == nil || m.Proposal == nil {
		return ""
	}
	return fmt.Sprintf("read %s at %s against %s, and ", phrase.Metric(m.Metric), phrase.Measured(m), phrase.Target(m))
}

// describeReplicas formats a replica count, and notes if it is the HPA's minimum or maximum.
func describeReplicas(h *check.HPA, replicas int32) string {
	count := words.Count(replicas, "replica")
	switch replicas {
	case h.Subject.Min:
		return count + ", its minimum"
	case h.Subject.Max:
		return count + ", its maximum"
	}
	return count
}

// describeNewAlarms lists the ids of the alarms that a change would cause, by severity. It returns "" if there are
// none.
func describeNewAlarms(alarms check.Findings) string {
	var lists []string
	addList := func(severity report.Severity, noun string) {
		found := alarms.Where(func(f *check.Finding) bool { return f.Severity == severity })
		ids := slicex.Map(found.IDs(), func(id report.FindingID) string { return string(id) })
		if len(ids) > 0 {
			lists = append(lists, "the "+words.Pick(len(ids), noun, noun+"s")+" "+words.List(ids))
		}
	}
	addList(report.Critical, "critical finding")
	addList(report.Warning, "warning")
	if len(lists) == 0 {
		return ""
	}
	return "That would cause " + strings.Join(lists, ", and ") + "."
}

// fitSentence states whether the simulated pods would fit on the workload's nodes. It returns "" for nil.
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
		return nodes + " enough free CPU for " + pods + "."
	}
	return fmt.Sprintf("%s free CPU for only %d of %s; the rest need another node.", nodes, fit.Headroom, pods)
}
