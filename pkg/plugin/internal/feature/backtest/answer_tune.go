package backtest

import (
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// NothingToTune opens the answer if there is no history. The report has a gap that says why.
const NothingToTune = "Nothing can be tuned without the workload's history, which --since reads from Prometheus."

// unscaledView returns the report on the history of a workload that has no HPA.
func unscaledView(past *timeline.HPAPast) report.Backtest {
	v := past.View
	v.Actual = narrate.RunView(past.Actual, v.Unit, false)
	v.Summary = []string{"No HPA scales it."}
	return v
}

// reportTuning adds the outcome of --tune to the report.
func reportTuning(v *report.Backtest, t *tuning) {
	v.Verdict, v.Reason = t.verdict, reasonText(t)
	noAdvice := "No settings are recommended for " + subjectName(t.backtest)
	switch {
	case t.obstacle != noObstacle:
		v.Answer = []string{noAdvice + ": " + obstacleText(t.backtest)}
		return
	case t.contradicted():
		v.Answer = []string{noAdvice + ". " + distrustText(t.backtest)}
		return
	case !t.trusted():
		v.Answer = []string{noAdvice + ", because its backtest cannot be relied on. " + distrustText(t.backtest)}
		return
	case t.verdict == report.Untunable:
		v.Answer = []string{noAdvice + ": no HPA scales it, and " + lockTexts[t.lock] + "."}
		return
	}
	if t.searched {
		v.Short = new(t.short)
	}
	if t.verdict != report.TooLittle {
		v.Requested = t.meanRequests()
	}
	v.Today = new(rerunView(t.backtest, t.today()))
	v.Candidates = slicex.Map(t.candidates, func(c candidate) report.Candidate { return candidateView(t, c) })
	v.Notes = backtestNotes(t.backtest, t.today())
	if t.searched {
		v.Notes = append(v.Notes, report.Step{Title: "Searched", Text: searchText(t)})
	}
	basis := "No HPA scales it."
	if t.replayed != nil {
		basis = fidelityText(t.backtest)
	} else if t.advisor.Cluster.Facts.GapAbout(snapshot.TopicHPAs) != nil {
		basis = "The HPAs could not be read. Check for one first: a new request would change how it scales."
	}
	v.Answer = narrate.Paragraphs(staysShortText(t), verdictText(v, t), hotPodText(t), basis)
}

// reasonText says in a few words why nothing is recommended although something might be, or why the advice falls short.
// It returns "" if neither is so.
func reasonText(t *tuning) string {
	switch {
	case t.obstacle != noObstacle:
		return strings.TrimSuffix(obstacleText(t.backtest), ".")
	case t.contradicted():
		return "its history contradicts its present usage, and may be another's"
	case t.voidedBy != nil:
		return string(t.voidedBy.Check.ID) + " has to be fixed first"
	case !t.trusted():
		return fmt.Sprintf("a replay of its HPA is off by %.1f replicas on average", t.fidelity.MeanError)
	case t.verdict == report.Untunable:
		return lockTexts[t.lock]
	case t.verdict == report.TooLittle:
		return "it has only " + words.Seconds(t.past.Load.KnownSeconds) + " of history, and needs a day"
	case t.refusal != nil:
		return phrase.Refuser(t.refusal) + " refuses better settings"
	case t.staysShort():
		return "no settings fix the shortage at a reasonable cost"
	}
	return ""
}

// staysShortText says that the workload was short of CPU and that no candidate fixes that, if this is so. It opens the
// answer, because it matters more than any saving.
func staysShortText(t *tuning) string {
	if !t.staysShort() || t.verdict == report.TooLittle {
		return ""
	}
	short := subjectName(t.backtest) + " had too little CPU or headroom in " + narrate.RecordedPeriod(t.past)
	if t.refusal != nil {
		return short + ", and " + phrase.Refuser(t.refusal) + " refuses better settings."
	}
	return short + ", and none of the settings tried fixes that at a reasonable cost."
}

// hotPodText names a pod that used far more than the others, and so decides the request. It returns "" if there is no
// such pod.
func hotPodText(t *tuning) string {
	if t.past.Load.HotPod == "" {
		return ""
	}
	return "Pod " + t.past.Load.HotPod + " used far more than the others, and the request has to cover it. " +
		"A more even load would need less."
}

// lockTexts says in words why a request is not tuned.
var lockTexts = map[requestLock]string{
	unknownSpec:    "its pods' spec is not known",
	setByVPA:       "a VPA sets its request",
	setForThePod:   "its resources are set for the pod as a whole",
	setByPlatform:  "its platform rounds requests to fixed sizes",
	mustEqualLimit: "its request has to equal its limit, to keep its QoS class or its exclusive CPUs",
}

// verdictText returns the main recommendation. It returns "" if the workload stays short of CPU and there is no
// candidate, which staysShortText reports.
func verdictText(v *report.Backtest, t *tuning) string {
	subject, period := subjectName(t.backtest), narrate.RecordedPeriod(t.past)
	switch {
	case t.verdict == report.TooLittle:
		return fmt.Sprintf("%s has only %s of history. Tuning needs at least a day, and a week is better.",
			subject, words.Seconds(t.past.Load.KnownSeconds))
	case t.verdict == report.Keep && t.short:
		return ""
	case t.verdict == report.Keep && t.refusal != nil:
		return fmt.Sprintf("Keep today's settings: %s refuses the better settings for %s.",
			phrase.Refuser(t.refusal), subject)
	case t.verdict == report.Keep && t.workload.HPA == nil:
		return fmt.Sprintf("Keep today's settings: the request of %s covers its usage in %s, and %s. %s",
			subject, period, noSmallerRequestText(t), busiestPodText(t))
	case t.verdict == report.Keep:
		return fmt.Sprintf("Keep today's settings: over %s, nothing was clearly better for %s without more risk.",
			period, subject)
	}
	best, view := t.candidates[0], v.Candidates[0]
	change := withContainerIfNeeded(t, best.change).Describe()
	var still string
	if best.short && !t.staysShort() {
		still = "That reduces its CPU shortage, but does not end it."
	}
	if best.goal == report.Sized {
		advice := fmt.Sprintf("Give %s %s, based on %s.", subject, change, period)
		return words.Sentences(advice, busiestPodText(t), view.Summary, view.Risks, still)
	}
	advice := fmt.Sprintf("%s would have been %s over %s with %s.", subject, best.goal, period, change)
	return words.Sentences(advice, view.Summary, view.Risks, still)
}

func noSmallerRequestText(t *tuning) string {
	if t.throttled() {
		return "its limit may have hidden a higher demand"
	}
	return "a smaller one would leave too little headroom"
}

func busiestPodText(t *tuning) string {
	load := t.past.Load
	past := fmt.Sprintf("Its busiest pod had a p99 of %s and a peak of %s",
		cpu.Format(measure.RoundedUp(load.BusiestQuantile(0.99))), cpu.Format(t.past.Timeline.View.Peak))
	if load.Present.Busiest == 0 {
		return past + "."
	}
	return past + ", and uses " + cpu.Format(load.Present.Busiest) + " now."
}

// withContainerIfNeeded returns the change with the container's name only if --what-if would need that name.
func withContainerIfNeeded(t *tuning, c setting.Change) setting.Change {
	if !c.EditsPods() || !severalContainers(t) {
		c.Container = ""
	}
	return c
}

func severalContainers(t *tuning) bool { return len(t.workload.Draft().LongRunning()) > 1 }

func candidateView(t *tuning, c candidate) report.Candidate {
	v := report.Candidate{
		Run: rerunView(t.backtest, c.rerun), Goal: c.goal, Settings: c.change.Settings(),
		Container: withContainerIfNeeded(t, c.change).Container,
		Summary:   "Compared with today's settings, " + gains(&c.figures, &t.today().figures) + ".",
		Short:     c.short,
		Risks:     risingRisks(&c.figures, &t.today().figures),
		Caveat:    candidateCaveat(t, c),
	}
	var lastSource string
	for i, step := range c.advice {
		advice := narrate.AdviceView(step)
		advice.Text = words.Sentences(step.Text().Step, narrate.PlaceText(step))
		advice.Effect = stepEffect(step, i == len(c.advice)-1)
		advice.Also = i > 0
		if step.Source != nil && narrate.SourceText(step.Source) != lastSource {
			lastSource = narrate.SourceText(step.Source)
			advice.Text = words.Sentences(advice.Text, lastSource)
		}
		v.Advice = append(v.Advice, advice)
	}
	return v
}

// candidateCaveat returns the warnings about a candidate that its backtest cannot show.
func candidateCaveat(t *tuning, c candidate) string {
	var all []string
	if c.Min < t.today().Min {
		all = append(all, "Keep the minimum if it is there for availability.")
	}
	scalesSooner := t.past.UsageOnTarget(c.Settings) < t.past.UsageOnTarget(t.today().Settings) || c.Min < t.today().Min
	startUpUnknown := t.past.Load.Start.Seen == 0 || t.past.Timeline.Rebased
	if scalesSooner && startUpUnknown {
		all = append(all, "No full start-up was recorded. If new pods spike once Ready, this scales up too far.")
	}
	if c.Max > t.today().Max && c.Request < t.today().Request && t.today().figures.SecondsAtMax == 0 {
		all = append(all, "The pods are smaller, so the maximum is higher to allow the same total CPU.")
	}
	return words.Sentences(all...)
}

// stepEffect says what a step restarts, and which admission checks could not be made. It returns "" if the step
// restarts nothing and all checks were made.
func stepEffect(step advise.Advice, last bool) string {
	changesRange := step.Change.Max != nil || step.Change.Min != nil
	unchecked := narrate.UncheckedAdmission(step.Simulation.Before.Workload, step.Change, changesRange)
	if !step.Change.EditsPods() && (step.Source == nil || !step.Source.Owner.ReplacesPods) {
		return unchecked
	}
	var wait, class string
	if !last {
		wait = "Wait for the rollout before the next step."
	}
	if advise.LosesGuaranteed(step.Simulation) {
		class = advise.ToBurstable
	}
	return words.Sentences(narrate.RestartEffect(step), wait, class, unchecked)
}

// searchText says what the search covered, and what it had to leave out.
func searchText(t *tuning) string {
	var request, refused string
	if t.lock != notLocked {
		request = "The request is left as it is, because " + lockTexts[t.lock] + "."
	} else if severalContainers(t) && (t.workload.HPA == nil || t.past.Container == "") {
		request = "The request is for container " + t.container + "; -c picks another."
	}
	if t.refusal != nil && t.verdict != report.Keep && !t.staysShort() {
		refused = "Better settings are refused by " + phrase.Refuser(t.refusal) + "."
	}
	if t.workload.HPA == nil {
		return words.Sentences("A request has to cover the busiest pod, in the past and at present.", request, refused)
	}
	tried := words.Count(t.tried, "setting") + ", each over the full " + words.Seconds(t.today().figures.Seconds) + "."
	return words.Sentences(tried, request, refused)
}
