package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the heights of the charts, in lines of text.
const (
	usageRows      = 10
	throttlingRows = 3
	readingRows    = 5
	replicaRows    = 4
)

const (
	// maxHistoryRows limits the alert intervals or scalings that are listed without -o wide.
	maxHistoryRows = 8
	// maxSettingChanges limits the changes of settings that are listed without -o wide.
	maxSettingChanges = 3
)

// backtestOf returns the history of the HPA that scales a timeline's workload, or nil.
func backtestOf(r *report.Report, t *report.Timeline) *report.Backtest {
	i := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == t.Object })
	if i < 0 {
		return nil
	}
	return &r.Backtests[i]
}

// NewCharts returns an empty set of charts for a time range.
func (p *Page) NewCharts(from, to time.Time) *Charts {
	return &Charts{TimeRange: report.TimeRange{From: from, To: to}, Clock: words.Clock{Zone: p.Zone, Now: to}}
}

// timeline adds the charts of a timeline, their notes and the denominators. A terminal gets only the charts that bear
// on the question: the HPA's reading in the hpa command and otherwise the usage, and throttling and replicas if they
// moved.
func (p *Page) timeline(r *report.Report, t *report.Timeline) {
	b := backtestOf(r, t)
	complete := p.showsAllHistory()
	showsHPA := p.aboutHPAs && b != nil
	showsPods := !showsHPA || complete
	charts := p.NewCharts(t.Start(), t.To)
	charts.Marks = rolloutMarks(t)
	charts.Highlights = alarmTimes(r, t, b)
	var notes []string

	if showsPods {
		charts.Panels = append(charts.Panels, usageChart(t))
		for _, start := range t.Starts {
			charts.Marks = append(charts.Marks, Mark{start, StartMark, "a pod started"})
		}
		notes = append(notes, usageNote(t))
	}
	if showsPods && t.Throttling != nil && (t.Throttling.PeakPercent >= 1 || p.Medium == Shared) {
		charts.Panels = append(charts.Panels, throttlingChart(t))
	}
	if showsHPA && b.Target != nil {
		charts.Panels = append(charts.Panels, readingChart(b))
		readingInferred := b.Basis["reading"] == report.Inferred
		notes = append(notes, words.If(readingInferred, "The HPA's reading is calculated from the pods' counters."))
	}
	scalings := scalingMarks(t.Replicas)
	if showsHPA || len(scalings) > 0 || complete && len(t.Replicas) > 0 {
		charts.Panels = append(charts.Panels, replicasChart(t))
		charts.Marks = append(charts.Marks, scalings...)
		replicasInferred := b == nil || b.Basis["replicas"] == report.Inferred
		notes = append(notes, words.If(replicasInferred, "Replicas are counted from the pods' series."))
	}
	p.Add(charts)
	p.Note(words.Sentences(append(notes, lagNote(t), assumedNote(t, b), p.changesNote(t, b))...))
	p.pastDenominators(t)
}

// alarmTimes returns the times at which a timeline's workload or its HPA had an alarm.
func alarmTimes(r *report.Report, t *report.Timeline, b *report.Backtest) (times []report.TimeRange) {
	for _, f := range r.Findings {
		isAboutHPA := b != nil && f.Object.Name == b.Name && f.Object.Namespace == b.Namespace
		isAbout := len(r.Timelines) == 1 || f.Object == t.Object || isAboutHPA
		if f.When != nil && f.Severity.Alarming() && isAbout {
			for _, interval := range f.When.Intervals {
				times = append(times, interval.TimeRange)
			}
		}
	}
	return times
}

// usageChart adds its lines at the settings of the peak, as the table of denominators has them.
func usageChart(t *report.Timeline) *Chart {
	subject := words.Pick(t.Pods, "the pod", "the busiest pod")
	if t.Container != "" {
		subject = "container " + t.Container + " in " + subject
	}
	c := &Chart{Title: "Usage of " + subject, Rows: usageRows, Format: cpu.Format[float64]}
	for _, point := range t.Series {
		c.addSlice(point.Timestamp, t.SliceSeconds, float64(point.Usage))
	}
	sizes := map[report.Denominator]*float64{}
	for _, ratio := range t.Against {
		sizes[ratio.Of] = ratio.Millicores
	}
	if limit := sizes[report.OfLimit]; limit != nil {
		c.addLine(CeilingLine, "limit", limit)
		c.addLine(AlertLine, "alert", new(*limit*t.AlertPercent/100))
	}
	c.addLine(RequestLine, "request", sizes[report.OfRequest])
	c.addLine(TargetLine, "HPA target", sizes[report.OfHPATarget])
	return c
}

func throttlingChart(t *report.Timeline) *Chart {
	c := &Chart{Title: "Throttled periods of the worst pod", Rows: throttlingRows, Format: words.Percent}
	for _, point := range t.Throttling.Series {
		c.addSlice(point.Timestamp, t.SliceSeconds, point.Percent)
	}
	return c
}

func readingChart(b *report.Backtest) *Chart {
	title := "The HPA's reading of CPU" + words.If(b.Unit == report.PercentOfRequest, ", of the request")
	c := &Chart{Title: title, Rows: readingRows, Format: b.Unit.Format}
	for _, point := range b.Actual.Series {
		if point.Reading != nil {
			c.addSlice(point.Timestamp, b.SliceSeconds, *point.Reading)
		}
	}
	c.addLine(TargetLine, "target now", b.Target)
	return c
}

// replicasChart draws its line at the HPA's maximum as that was when the count last peaked.
func replicasChart(t *report.Timeline) *Chart {
	c := &Chart{Title: "Replicas", Rows: replicaRows, Format: words.Number}
	var peak report.ReplicaCount
	for _, count := range t.Replicas {
		c.Values = append(c.Values, Value{count.TimeRange, float64(count.Replicas)})
		if count.Replicas >= peak.Replicas {
			peak = count
		}
	}
	if peak.MaxReplicas > 0 {
		c.addLine(CeilingLine, "max", new(float64(peak.MaxReplicas)))
	}
	return c
}

// RunChart returns a chart of the replica count in a real or simulated run, with a line at maxReplicas.
func RunChart(title string, run *report.Run, sliceSeconds float64, maxReplicas int32) *Chart {
	c := &Chart{Title: title, Rows: replicaRows, Format: words.Number}
	for _, point := range run.Series {
		c.addSlice(point.Timestamp, sliceSeconds, float64(point.Replicas))
	}
	c.addLine(CeilingLine, "max", new(float64(maxReplicas)))
	return c
}

func rolloutMarks(t *report.Timeline) []Mark {
	return slicex.Map(t.Rollouts, func(r report.Rollout) Mark {
		revision := words.If(r.Revision > 0, fmt.Sprint(" of revision ", r.Revision))
		return Mark{r.Timestamp, RolloutMark, "a rollout" + revision + " began"}
	})
}

func scalingMarks(counts []report.ReplicaCount) (marks []Mark) {
	for i := 1; i < len(counts); i++ {
		from, to := counts[i-1].Replicas, counts[i].Replicas
		text := fmt.Sprintf("scaled from %d to %d", from, to)
		if to > from {
			marks = append(marks, Mark{counts[i].From, ScaleUpMark, text})
		} else if to < from {
			marks = append(marks, Mark{counts[i].From, ScaleDownMark, text})
		}
	}
	return marks
}

func usageNote(t *report.Timeline) string {
	gone := fmt.Sprintf(", and %d of them no longer %s", t.GonePods, words.Pick(t.GonePods, "exists", "exist"))
	return words.Sentences(
		"Usage is a mean of about "+words.Seconds(t.ResolutionSeconds)+", so a shorter spike reads too low.",
		words.If(t.Pods > 1, fmt.Sprintf("%d pods ran%s.", t.Pods, words.If(t.GonePods > 0, gone))))
}

func lagNote(t *report.Timeline) string {
	return words.If(t.LagSeconds > 0, fmt.Sprintf("This store's times can be %s off.", words.Seconds(t.LagSeconds)))
}

// assumedNote names the settings whose past is not on record. b is the history of the timeline's HPA, or nil.
func assumedNote(t *report.Timeline, b *report.Backtest) string {
	var assumed []string
	if len(t.Basis) > 0 {
		assumed = []string{"request", "limit"}
	}
	if b != nil {
		isNew := func(name string) bool { return !slices.Contains(assumed, name) }
		ofHPA := slicex.Filter(b.Basis.AssumedSettings(), isNew)
		assumed = append(assumed, ofHPA...)
	}
	if len(assumed) == 0 {
		return ""
	}
	verb := words.Pick(len(assumed), "is", "are")
	return fmt.Sprintf("Today's %s %s assumed throughout.", words.All(assumed, "and"), verb)
}

// changesNote lists the newest changes of the settings of a timeline's pods and of its HPA, which may be nil.
func (p *Page) changesNote(t *report.Timeline, b *report.Backtest) string {
	changes := slices.Clone(t.Changes)
	if b != nil {
		isNew := func(c report.SettingChange) bool { return !slices.Contains(t.Changes, c) }
		changes = append(changes, slicex.Filter(b.Changes, isNew)...)
	}
	slices.SortStableFunc(changes, func(x, y report.SettingChange) int { return x.Timestamp.Compare(y.Timestamp) })
	clock := words.Clock{Zone: p.Zone, Now: t.To}
	shown := last(p, changes, p.FixedCapacity(maxSettingChanges), "change")
	return words.Sentences(slicex.Map(shown, func(c report.SettingChange) string {
		return "At " + clock.Time(c.Timestamp) + ", " + c.Text + "."
	})...)
}
