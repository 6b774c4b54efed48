package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// recentEvents returns a workload's current problems, followed by its recent restarts, probe failures, scalings and
// rollout, newest first.
func recentEvents(r measure.Recent, replicas int) []report.Event {
	var events []report.Event
	add := func(at time.Time, kind report.EventKind, text string) {
		events = append(events, report.Event{Time: at, Kind: kind, Text: text})
	}
	for _, restarts := range r.Restarts {
		add(restarts.At, report.RestartEvent, restartSentence(restarts))
	}
	for _, p := range r.Probes {
		add(p.At, report.ProbeEvent, probeSentence(p))
	}
	for _, s := range r.Scalings {
		add(s.At, report.ScalingEvent, scalingSentence(s))
	}
	if r.Revision > 0 {
		add(r.RolledOut, report.RolloutEvent, fmt.Sprintf("The rollout of revision %d began.", r.Revision))
	} else if !r.RolledOut.IsZero() {
		add(r.RolledOut, report.RolloutEvent, "A rollout began.")
	}
	slices.SortStableFunc(events, func(x, y report.Event) int { return y.Time.Compare(x.Time) })
	return append(currentProblems(r, replicas), events...)
}

// currentProblems returns a workload's current problems as events without a time: a blocked rollout, waiting containers
// and unready pods.
func currentProblems(r measure.Recent, replicas int) (events []report.Event) {
	add := func(kind report.EventKind, text string) {
		events = append(events, report.Event{Kind: kind, Text: text})
	}
	if refused := r.Rollout.Refused; refused != nil {
		add(report.RolloutEvent, "Its new pods are refused: "+refused.Message)
	}
	switch {
	case r.Rollout.Paused:
		add(report.RolloutEvent, "Its rollout is paused, so a change to its template reaches no pod.")
	case r.Rollout.Overdue != nil:
		add(report.RolloutEvent, "Its rollout is stuck: it made no progress within its deadline.")
	case r.Stuck:
		add(report.RolloutEvent, "Its rollout is stuck: a new pod has not been Ready for over 10 min.")
	}
	for _, w := range r.Waiting {
		add(report.WaitingEvent, fmt.Sprintf("Container %s is in %s%s.", w.Container, w.Reason, inPods(w.Pods)))
	}
	if r.Unready > 0 {
		add(report.UnreadyEvent, words.Capitalized(unreadyClause(r.Unready, replicas))+".")
	}
	return events
}

func unreadyClause(unready, replicas int) string {
	if replicas == 1 {
		return "the pod is not Ready"
	}
	return words.Count(unready, "pod") + words.Pick(unready, " is", " are") + " not Ready"
}

// inPods returns a suffix such as " in 3 pods", or "" for one pod.
func inPods(pods int) string { return words.Pick(pods, "", fmt.Sprintf(" in %d pods", pods)) }

func restartSentence(r measure.Restarts) string {
	how := "restarted"
	exit := r.Exit
	switch {
	case r.Kill != nil:
		how = "was killed by its " + r.Kill.Probe + " probe"
	case exit == nil:
	case exit.Reason == "OOMKilled":
		how = "was killed for its memory (OOMKilled)"
	default:
		how = fmt.Sprintf("exited with code %d", exit.Code)
	}
	return fmt.Sprintf("Container %s %s: %s%s.", r.Container, how, words.Count(r.Total, "restart"), inPods(r.Pods))
}

var probeFaults = map[snapshot.ProbeFault]string{
	snapshot.TimedOut:     "timed out",
	snapshot.NotListening: "found nothing listening",
}

func probeSentence(p measure.ProbeFailures) string {
	probe := "The " + p.Kind + " probe"
	if p.Container != "" {
		probe += " of " + p.Container
	}
	fault := cmp.Or(probeFaults[p.Fault], "failed")
	return fmt.Sprintf("%s %s: %s%s.", probe, fault, words.Count(p.Total, "failure"), inPods(p.Pods))
}

// rescaleReasons shortens the reasons in the HPA controller's SuccessfulRescale events.
var rescaleReasons = strings.NewReplacer(
	"cpu resource utilization (percentage of request)", "CPU",
	"cpu container resource utilization (percentage of request)", "a container's CPU",
	" resource utilization (percentage of request)", "",
	"cpu resource", "CPU",
	"All metrics", "all metrics",
	"Current number of replicas", "it was",
	"Spec.M", "m",
)

// labelSelector matches an external metric's label selector, which the controller prints in its events as a Go struct.
var labelSelector = lazyregexp.New(`\((&LabelSelector|nil).*\)`)

func scalingSentence(s measure.Scaling) string {
	switch {
	case !s.ByHPA && s.To != nil:
		return "It was scaled to " + words.Count(*s.To, "replica") + "."
	case !s.ByHPA:
		return "It was scaled."
	case s.To == nil:
		return "The HPA changed the count; no event says why."
	}
	sentence := "The HPA scaled to " + words.Count(*s.To, "replica")
	if s.Why != "" {
		sentence += ": " + rescaleReasons.Replace(labelSelector().ReplaceAllString(s.Why, ""))
	}
	return sentence + words.Pick(s.Times, "", fmt.Sprintf(" (%d times)", s.Times)) + "."
}

// recentIssue is a workload's worst recent problem that is not a finding, such as a restart or a stuck rollout. The
// zero value means that there is none.
type recentIssue struct {
	// brief is the text for a table cell, and sentence is the text for the opening answer.
	brief, sentence string
	kind            report.EventKind
}

// worstRecentIssue returns the worst of a workload's recent problems.
func worstRecentIssue(r measure.Recent) recentIssue {
	for _, restarts := range r.Restarts {
		if restarts.Kill == nil {
			continue
		}
		sentence := fmt.Sprintf("Its %s probe keeps killing container %s", restarts.Kill.Probe, restarts.Container)
		if restarts.Kill.Slow && restarts.UncheckedLimit != nil {
			sentence += " for being slow, which its " + cpu.Format(*restarts.UncheckedLimit) + " limit may cause"
		}
		brief := "is killed by its " + restarts.Kill.Probe + " probe"
		return recentIssue{brief, sentence + ".", report.ProbeEvent}
	}
	switch {
	case r.Rollout.Refused != nil:
		return recentIssue{"has its new pods refused", "Its new pods are refused.", report.RolloutEvent}
	case len(r.Waiting) > 0:
		state := "is in " + r.Waiting[0].Reason
		return recentIssue{state, "Container " + r.Waiting[0].Container + " " + state + ".", report.WaitingEvent}
	case r.Stuck && !r.Rollout.Paused:
		return recentIssue{"has a stuck rollout", "Its rollout is stuck.", report.RolloutEvent}
	case len(r.Restarts) > 0:
		sentence := "Container " + r.Restarts[0].Container + " has restarted within the hour."
		return recentIssue{"has just restarted", sentence, report.RestartEvent}
	case r.Unready > 0:
		sentence := words.Capitalized(unreadyClause(r.Unready, 0)) + "."
		return recentIssue{"has pods that are not Ready", sentence, report.UnreadyEvent}
	}
	return recentIssue{}
}

// sentenceUnlessCovered returns the issue's sentence, or "" if the findings make it redundant. That is so if a finding
// already reports the probe's kills, or if the issue is only unready pods and there is an alarm.
func (issue recentIssue) sentenceUnlessCovered(findings check.Findings) string {
	reportsKill := func(f *check.Finding) bool {
		_, inLoop := f.Figures.(check.KillLoop)
		throttling, throttled := f.Figures.(check.Throttling)
		return inLoop && f.Severity.Alarming() || throttled && throttling.Kill != nil
	}
	alreadyReported := issue.kind == report.ProbeEvent && slices.ContainsFunc(findings, reportsKill)
	outranked := issue.kind == report.UnreadyEvent && HasAlarm(findings)
	if alreadyReported || outranked {
		return ""
	}
	return issue.sentence
}
