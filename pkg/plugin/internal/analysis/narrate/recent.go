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

// recentEvents has what is so now, and then the newest first.
func recentEvents(r measure.Recent, replicas int) []report.Event {
	var events []report.Event
	add := func(at time.Time, kind report.EventKind, text string) {
		events = append(events, report.Event{Time: at, Kind: kind, Text: text})
	}
	for _, k := range r.Restarts {
		add(k.At, report.RestartEvent, restartSentence(k))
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
	return append(presentState(r, replicas), events...)
}

func presentState(r measure.Recent, replicas int) (state []report.Event) {
	add := func(kind report.EventKind, text string) { state = append(state, report.Event{Kind: kind, Text: text}) }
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
	return state
}

func unreadyClause(unready, replicas int) string {
	if replicas == 1 {
		return "the pod is not Ready"
	}
	return words.Count(unready, "pod") + words.Pick(unready, " is", " are") + " not Ready"
}

func inPods(pods int) string { return words.Pick(pods, "", fmt.Sprintf(" in %d pods", pods)) }

func restartSentence(r measure.Restarts) string {
	how := "restarted"
	switch exit := r.Exit; {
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

// rescaleReasons shorten the controller's words.
var rescaleReasons = strings.NewReplacer(
	"cpu resource utilization (percentage of request)", "CPU",
	"cpu container resource utilization (percentage of request)", "a container's CPU",
	" resource utilization (percentage of request)", "",
	"cpu resource", "CPU",
	"All metrics", "all metrics",
	"Current number of replicas", "it was",
	"Spec.M", "m",
)

// labelSelector is Go's printing of an external metric's selector.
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

// trouble is the worst thing that has happened to a workload, short of a finding. Its parts are empty if none has.
type trouble struct {
	// brief is for a table, and sentence for the answer.
	brief, sentence string
	kind            report.EventKind
}

func troubleOf(r measure.Recent) trouble {
	for _, k := range r.Restarts {
		if k.Kill == nil {
			continue
		}
		sentence := fmt.Sprintf("Its %s probe keeps killing container %s", k.Kill.Probe, k.Container)
		if k.Kill.Slow && k.Unread != nil {
			sentence += " for being slow, which its " + cpu.Format(*k.Unread) + " limit may cause"
		}
		return trouble{"is killed by its " + k.Kill.Probe + " probe", sentence + ".", report.ProbeEvent}
	}
	switch {
	case r.Rollout.Refused != nil:
		return trouble{"has its new pods refused", "Its new pods are refused.", report.RolloutEvent}
	case len(r.Waiting) > 0:
		state := "is in " + r.Waiting[0].Reason
		return trouble{state, "Container " + r.Waiting[0].Container + " " + state + ".", report.WaitingEvent}
	case r.Stuck && !r.Rollout.Paused:
		return trouble{"has a stuck rollout", "Its rollout is stuck.", report.RolloutEvent}
	case len(r.Restarts) > 0:
		sentence := "Container " + r.Restarts[0].Container + " has restarted within the hour."
		return trouble{"has just restarted", sentence, report.RestartEvent}
	case r.Unready > 0:
		sentence := words.Capitalized(unreadyClause(r.Unready, 0)) + "."
		return trouble{"has pods that are not Ready", sentence, report.UnreadyEvent}
	}
	return trouble{}
}

// beside is the sentence, unless a finding already tells it, or matters more.
func (t trouble) beside(findings check.Findings) string {
	tellsOfKill := func(f *check.Finding) bool {
		_, inLoop := f.Figures.(check.KillLoop)
		throttling, throttled := f.Figures.(check.Throttling)
		return inLoop && f.Severity.Alarming() || throttled && throttling.Kill != nil
	}
	if t.kind == report.ProbeEvent && slices.ContainsFunc(findings, tellsOfKill) ||
		t.kind == report.UnreadyEvent && HasAlarm(findings) {
		return ""
	}
	return t.sentence
}
