package backtest

import (
	"cmp"
	"errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Comparison is a workload's recorded load, run with today's settings and with a change that may replace its template
// and its HPA.
type Comparison struct {
	// Timeline is the history as it was recorded.
	Timeline *timeline.Timeline
	// View has the actual run, the replay, the two runs that are compared, and the notes.
	View           report.Backtest
	Today, Changed Shortages
	// Period names the time that was run again, such as "the last 7 days".
	Period string
	// Doubt says why the runs cannot be relied on, or is empty.
	Doubt string
	// Contradicted is true if the history may belong to other pods. The runs must not be used then.
	Contradicted bool
}

// Shortages are the times in which the pods of one run are short of CPU.
type Shortages struct {
	// AtMax is nil if maxReplicas never holds the HPA back.
	AtMax     *timeline.TimeAtMax
	NearLimit []TimeNearLimit
}

// TimeNearLimit is the time in which one container of a run is near its limit. The container's name is empty for a
// pod-level limit.
type TimeNearLimit struct {
	timeline.Shortage
	Container string
	Limit     int64
}

// Compare runs the history of a simulated workload twice, without the simulation's change and with it. The history must
// have only that workload. The error says why it cannot be run.
func Compare(sim *whatif.Simulation, history *snapshot.History, asked timeline.Options) (*Comparison, error) {
	today := newSide(sim.Before, sim.Before.Workload, history, asked)
	changed := newSide(sim.After, sim.Base, historyAfter(sim, history), asked)
	if today == nil || changed == nil {
		return nil, errors.New("there are too few readings of its containers in that time")
	}
	if changed.readsLike(today) {
		changed.past = today.past // Only that has the bursts which the real HPA read.
	}
	was, wasErr := today.runWith(setting.Change{})
	change := sim.Change
	change.Replicas = nil // An HPA overrules a count at once, and without an HPA the count is in the state.
	is, isErr := changed.runWith(change)
	if err := cmp.Or(wasErr, isErr); err != nil {
		return nil, err
	}
	c := &Comparison{
		Timeline: today.timeline, View: today.past.View, Today: was.Shortages, Changed: is.Shortages,
		Period: narrate.RecordedPeriod(today.past), Contradicted: today.contradicted(),
	}
	c.View.Actual = narrate.RunView(today.past.Actual, c.View.Unit, false)
	c.View.Summary = []string{}
	reportReplay(&c.View, today.backtest)
	c.View.Today, c.View.Changed = &was.view, &is.view
	c.View.Notes = backtestNotes(changed.backtest, is.rerun)
	if today.obstacle == noObstacle && !today.trusted() {
		c.Doubt = distrustText(today.backtest)
	}
	if changed.obstacle == noCPUMetric {
		const recorded = "The HPA does not scale on CPU, so the replica counts are the recorded ones, within its range."
		c.View.Notes = append(c.View.Notes, report.Step{Title: "Not replayed", Text: recorded})
	}
	return c, nil
}

// historyAfter returns the history as if the pods had always had the containers that the change gives them. It leaves
// out what was recorded of the HPA, apart from its counts, because that belongs to other settings.
func historyAfter(sim *whatif.Simulation, history *snapshot.History) *snapshot.History {
	changes := whatif.CompareContainers(sim.Before.Workload.Spec(), sim.After.Workload.Spec())
	subject := history.Subjects[0]
	subject.Runs = nil
	for _, run := range history.Subjects[0].Runs {
		run.Container = changes.NameAfter(run.Container)
		if run.Container != "" {
			subject.Runs = append(subject.Runs, run)
		}
	}
	if recorded := subject.HPA; recorded != nil {
		subject.HPA = &snapshot.PastHPA{Current: recorded.Current, Desired: recorded.Desired}
	}
	after := *history
	after.Subjects = []snapshot.Subject{subject}
	return &after
}
