package backtest

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// NothingToTune opens the answer where there is no history. Its gap says why.
const NothingToTune = "Nothing can be tuned without the workload's history, which --since reads from Prometheus."

// Unscaled is the past of a workload that has no HPA.
func Unscaled(past *timeline.HPAPast) report.Backtest {
	v := past.View
	v.Actual, v.Summary = narrate.RunView(past.Actual, v.Unit, false), []string{"No HPA scales it."}
	return v
}

// AddTuning adds the outcome of --tune. hpasUnread says that an HPA may exist although none is known.
func AddTuning(v *report.Backtest, t *Tuning, hpasUnread bool) {
	v.Verdict = t.Verdict
	refusal := "No settings are recommended for " + backtested(t.Backtest)
	switch {
	case t.Obstacle != NoObstacle:
		v.Answer = []string{refusal + ": " + obstacleText(t.Backtest)}
		return
	case t.Contradicted():
		v.Answer = []string{refusal + ". " + distrustText(t.Backtest)}
		return
	case !t.Trusted():
		v.Answer = []string{refusal + ", because its backtest cannot be relied on. " + distrustText(t.Backtest)}
		return
	case t.Verdict == report.Untunable:
		v.Answer = []string{refusal + ": no HPA scales it, and " + holds[t.Held] + "."}
		return
	}
	if t.Searched {
		v.Short = &t.Short
	}
	v.Today = new(rerunView(t.Backtest, t.Today()))
	v.Candidates = slicex.Map(t.Candidates, func(c Candidate) report.Candidate { return candidateView(t, c) })
	if v.Notes = backtestNotes(t.Backtest, t.Today()); t.Searched {
		v.Notes = append(v.Notes, report.Step{Title: "Searched", Text: searchText(t)})
	}
	basis := "No HPA scales it."
	if t.Replayed != nil {
		basis = fidelityText(t.Backtest)
	} else if hpasUnread {
		basis = "The HPAs could not be read. If one scales it, a new request changes its count, so check first."
	}
	v.Answer = narrate.Paragraphs(unmendedText(v, t), verdictText(v, t), hotPodText(t), basis)
}

// unmendedText comes before any lesser gain.
func unmendedText(v *report.Backtest, t *Tuning) string {
	if !t.Unmended() || t.Verdict == report.TooLittle {
		return ""
	}
	short := backtested(t.Backtest) + " was short of CPU or of headroom in " + narrate.LastSpan(v)
	if t.Refusal != nil {
		return short + ", and " + phrase.Refuser(t.Refusal) + " refuses better settings."
	}
	return short + ", and no settings that were tried mend that at a fair cost."
}

// hotPodText names the pod that decides the request.
func hotPodText(t *Tuning) string {
	if t.Past.Load.HotPod == "" {
		return ""
	}
	return "Pod " + t.Past.Load.HotPod + " used far more than the others, and the one request has to cover it. " +
		"A more even load would need less."
}

var holds = map[Hold]string{
	UnknownSpec:   "its pods' spec is not known",
	SetByVPA:      "a VPA sets its request",
	SetForThePod:  "its resources are set for the pod as a whole",
	SetByPlatform: "its platform rounds a request to sizes of its own",
	KeepsClass:    "its request has to equal its limit, to keep its QoS class or its own cores",
}

func verdictText(v *report.Backtest, t *Tuning) string {
	subject, span := backtested(t.Backtest), narrate.LastSpan(v)
	switch {
	case t.Verdict == report.TooLittle:
		return fmt.Sprintf("%s has %s of history, which is too little to act on: it takes a day, and a week is better.",
			subject, words.Seconds(t.Past.Load.KnownSeconds))
	case t.Verdict == report.Keep && t.Short:
		return ""
	case t.Verdict == report.Keep && t.Refusal != nil:
		return fmt.Sprintf("Keep what you have: %s refuses the better settings for %s.", phrase.Refuser(t.Refusal), subject)
	case t.Verdict == report.Keep && t.Workload.HPA == nil:
		return fmt.Sprintf("Keep what you have: the request of %s covers its usage in %s, and %s. %s",
			subject, span, noSmallerRequestText(t), busiestPodText(t))
	case t.Verdict == report.Keep:
		return fmt.Sprintf("Keep what you have: over %s, no other settings for %s were clearly better and no riskier.",
			span, subject)
	}
	best, view := t.Candidates[0], v.Candidates[0]
	change := named(t, best.Change).Describe()
	var still string
	if best.Short && !t.Unmended() {
		still = "That eases its shortage of CPU, and does not end it."
	}
	if best.Goal == report.Sized {
		advice := fmt.Sprintf("Give %s %s, going by %s.", subject, change, span)
		return words.Sentences(advice, busiestPodText(t), view.Summary, view.Risks, still)
	}
	advice := fmt.Sprintf("%s would have been %s over %s with %s.", subject, best.Goal, span, change)
	return words.Sentences(advice, view.Summary, view.Risks, still)
}

func noSmallerRequestText(t *Tuning) string {
	if t.Throttled() {
		return "its limit may have hidden a higher demand"
	}
	return "a smaller one would leave too little headroom"
}

func busiestPodText(t *Tuning) string {
	load := t.Past.Load
	past := fmt.Sprintf("Its busiest pod had a p99 of %s and a peak of %s",
		cpu.Format(measure.RoundedUp(load.BusiestQuantile(0.99))), cpu.Format(t.Past.Timeline.View.Peak))
	if load.Present.Busiest == 0 {
		return past + "."
	}
	return past + ", and uses " + cpu.Format(load.Present.Busiest) + " now."
}

// named keeps the container's name only where --what-if would need it.
func named(t *Tuning, c setting.Change) setting.Change {
	if !c.EditsPods() || !severalContainers(t) {
		c.Container = ""
	}
	return c
}

func severalContainers(t *Tuning) bool { return len(t.Workload.Draft().LongRunning()) > 1 }

func candidateView(t *Tuning, c Candidate) report.Candidate {
	v := report.Candidate{
		Run: rerunView(t.Backtest, c.Rerun), Goal: c.Goal, Settings: c.Change.Settings(),
		Container: named(t, c.Change).Container,
		Summary:   "Against today's settings, " + gains(&c.Figures, &t.Today().Figures) + ".",
		Short:     c.Short,
		Risks:     risingRisks(&c.Figures, &t.Today().Figures),
		Caveat:    candidateCaveat(t, c),
	}
	var told string
	for i, step := range c.Steps {
		advice := report.Advice{
			Text: words.Sentences(step.Text().Step, narrate.PlaceText(step)), Command: step.Command, Also: i > 0,
			Effect: stepEffect(step, i == len(c.Steps)-1),
		}
		if step.Source != nil && narrate.SourceText(step.Source) != told {
			told = narrate.SourceText(step.Source)
			advice.Text = words.Sentences(advice.Text, told)
		}
		v.Advice = append(v.Advice, advice)
	}
	return v
}

func candidateCaveat(t *Tuning, c Candidate) string {
	var all []string
	if c.Min < t.Today().Min {
		all = append(all, "Keep the minimum if it is there for availability.")
	}
	touchier := t.Past.UsageOnTarget(c.Settings) < t.Past.UsageOnTarget(t.Today().Settings) || c.Min < t.Today().Min
	if touchier && (t.Past.Load.Start.Seen == 0 || t.Past.Timeline.Rebased) {
		all = append(all, "No whole start is on record: if a new pod spikes once it is Ready, this overshoots.")
	}
	if c.Max > t.Today().Max && c.Request < t.Today().Request && t.Today().Figures.SecondsAtMax == 0 {
		all = append(all, "The higher maximum lets the smaller pods together request as much CPU as today's can.")
	}
	return words.Sentences(all...)
}

// stepEffect is empty for a step that restarts nothing and has passed every check.
func stepEffect(step advise.Advice, last bool) string {
	untried := narrate.Unchecked(step.Simulation.Before.Workload, step.Change, step.Change.Max != nil || step.Change.Min != nil)
	if !step.Change.EditsPods() && (step.Source == nil || !step.Source.Owner.ReplacesPods) {
		return untried
	}
	var wait, class string
	if !last {
		wait = "Go on once all are new."
	}
	if advise.LosesClass(step.Simulation) {
		class = advise.ToBurstable
	}
	return words.Sentences(narrate.Restarts(step), wait, class, untried)
}

func searchText(t *Tuning) string {
	var held, wall string
	if t.Held != NotHeld {
		held = "The request is left as it is, because " + holds[t.Held] + "."
	} else if severalContainers(t) && (t.Workload.HPA == nil || t.Past.Container == "") {
		held = "The request is that of " + t.Container + "; -c picks another container."
	}
	if t.Refusal != nil && t.Verdict != report.Keep && !t.Unmended() {
		wall = "Better settings are refused by " + phrase.Refuser(t.Refusal) + "."
	}
	if t.Workload.HPA == nil {
		return words.Sentences("A request has to cover the busiest pod, in the past and at present.", held, wall)
	}
	tried := words.Count(t.Tried, "setting") + ", each on all of the " + words.Seconds(t.Today().Figures.Seconds) + "."
	return words.Sentences(tried, held, wall)
}
