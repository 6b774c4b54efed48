// Package timeline measures the past of a workload from its history: its usage, its start-up spikes, what its HPA
// did, and the load behind that.
package timeline

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// timelineSlices is finer than any terminal is wide.
	timelineSlices = 240
	// mostSteps is above those that are ever read, and bounds what a file can ask for.
	mostSteps = 12_000
)

// Window is what the user asks of the history.
type Window struct {
	// Since is the longest range to show. Zero is all that was saved, if that covers all of the pods.
	Since        time.Duration
	AlertPercent float64
	// Container, unless empty, narrows the use to that container's.
	Container string
}

// Timeline is the past of a workload or a pod, with its figures.
type Timeline struct {
	*snapshot.Subject
	View report.Timeline
	// Startup is the newest spike, and by choice one whose pod still says when it became Ready. It may be nil.
	Startup *measure.Startup
	// Contradiction is nil unless the metrics API casts doubt on the history.
	Contradiction *Contradiction
	// UsageStep is the last abrupt and lasting change of the pods' total usage, or nil.
	UsageStep *UsageStep

	// HPA is the past of the one that scales the subject, or nil.
	HPA *HPAPast

	hpa       *measure.HPA
	recording *recording
	sizing    sizing
	// steps are those of the history, from where its data begin.
	steps   grid
	present map[string]*snapshot.Pod
	pods    []podSeries
	holes   []span
	usual   baseline
	spikes  []seriesSpike
	// lastingRises are the starts after which the usage rose and has not come down.
	lastingRises map[namedStart]bool
	// lastStartups has the newest spike of each pod that still exists.
	lastStartups map[snapshot.Key]*measure.Startup
}

// Measure returns the timelines of the workloads that the pods belong to.
func Measure(c *measure.Cluster, pods []*snapshot.Pod, asked Window) (timelines List) {
	if c.Facts.History == nil {
		return nil
	}
	subjects := c.Facts.History.Subjects
	uncovered := slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return !slices.ContainsFunc(subjects, func(s snapshot.Subject) bool { return s.Includes(pod) })
	})
	if uncovered && asked.Since == 0 {
		return nil
	}
	for i := range subjects {
		s := &subjects[i]
		allPast := len(pods) == 0 && !slices.ContainsFunc(c.Facts.Pods, s.Includes) // a workload with no pods now
		if !allPast && !slices.ContainsFunc(pods, s.Includes) {
			continue
		}
		if t := measureOne(c, s, asked); t != nil {
			timelines = append(timelines, t)
		}
	}
	return timelines
}

// Covers reports whether the object is the timeline's subject, or one of its pods.
func (t *Timeline) Covers(o kube.ObjectRef) bool {
	isIt := func(p podSeries) bool { return p.name == o.Name }
	return o.Namespace == t.Namespace && (o == t.View.Object || slices.ContainsFunc(t.pods, isIt))
}

func (t *Timeline) runsJobs() bool { return t.Kind == "Job" || t.Kind == "CronJob" }

// Busiest is the one of today's containers that used the most. It is empty if they are not known.
func (t *Timeline) Busiest() string {
	if t.sizing.spec == nil || len(t.sizing.spec.LongRunning()) == 0 {
		return ""
	}
	used := map[string]float64{}
	for _, l := range t.recording.lives {
		used[l.Container] += l.usage.SecondsAbove(0, unix(t.View.From))
	}
	byUse := func(x, y *snapshot.Container) int { return cmp.Compare(used[x.Name], used[y.Name]) }
	return slices.MaxFunc(t.sizing.spec.LongRunning(), byUse).Name
}

func measureOne(c *measure.Cluster, subject *snapshot.Subject, asked Window) *Timeline {
	history := c.Facts.History
	t := &Timeline{Subject: subject, View: report.Timeline{
		Object:       subject.ID(),
		Container:    asked.Container,
		Simulated:    subject.Simulated,
		From:         history.From,
		To:           history.To,
		AlertPercent: cmp.Or(asked.AlertPercent, measure.NearLimitPercent),
	}}
	if from := history.To.Add(-asked.Since); asked.Since > 0 && from.After(history.From) {
		t.View.From = from
	}
	spec, hpa := presentSettings(c, subject)
	t.hpa = hpa
	if spec != nil {
		t.readSettings(spec)
	}
	t.recording, t.sizing = record(subject, float64(history.Step), spec), sizingOf(spec, t.View.Container)
	if t.gatherPods(c.Facts.Pods); len(t.pods) == 0 {
		return nil
	}
	t.describeData()
	t.Contradiction = t.contradiction()
	t.steps = stepsOf(t.View.Start(), t.View.To, float64(history.Step))
	t.sliceUse()
	t.sliceThrottling()
	t.measureStartUps(c.Facts.CapturedAt)
	t.findAlertIntervals()
	if t.Startup != nil {
		t.Startup.Trigger = c.Trigger(t.Startup, t.Namespace, &t.Ref)
	}
	if hpa := subject.ScaledBy(c.Facts.HPAs); hpa != nil {
		t.HPA = pastOf(c.HPA(hpa), t)
	}
	t.measureStep(c.Facts.Revisions)
	return t
}

// stepsOf ends on a whole multiple of the step, as the queries do. So a question that is asked a little later cuts the
// same past into the same steps.
func stepsOf(from, to time.Time, step float64) grid {
	cells := max(1, math.Round(to.Sub(from).Seconds()/step))
	if cells > mostSteps {
		return gridOf(from, to, mostSteps)
	}
	end := math.Floor(unix(to)/step) * step
	return grid{end - cells*step, step, int(cells)}
}

func (t *Timeline) gatherPods(existing []*snapshot.Pod) {
	t.present = map[string]*snapshot.Pod{}
	for _, pod := range existing {
		if pod.Namespace == t.Namespace && pod.From == snapshot.FromPod {
			t.present[pod.Name] = pod
		}
	}
	v := &t.View
	t.pods = t.recording.pods(v.Container, unix(v.From), t.present)
	for _, pod := range t.pods {
		if v.Pods++; pod.present == nil {
			v.GonePods++
		}
		for _, start := range pod.starts {
			v.Starts = append(v.Starts, unixTime(start))
		}
	}
	slices.SortFunc(v.Starts, time.Time.Compare)
}

// describeData says how much of the range the store has, and how finely.
func (t *Timeline) describeData() {
	v, first := &t.View, math.Inf(1)
	for i, pod := range t.pods {
		first = min(first, pod.usage[0].From)
		if !t.sizing.known(&t.pods[i]) {
			v.Basis = report.Basis{"requestMillicores": report.Assumed, "limitMillicores": report.Assumed}
		}
	}
	v.DataFrom, v.Truncated = unixTime(first), t.recording.truncates(unix(v.From))
	v.ResolutionSeconds, v.LagSeconds = t.recording.resolution(), t.recording.Lag
	running := slices.DeleteFunc(slices.Collect(maps.Values(t.present)), func(pod *snapshot.Pod) bool {
		waits := func(c *snapshot.Container) bool { return c.Waiting != "" }
		return !t.Includes(pod) || pod.Phase != snapshot.Running || slices.ContainsFunc(pod.LongRunning(), waits)
	})
	settled := max(unix(v.From), first) + t.recording.Longest
	t.holes = t.recording.holes(running, unix(v.To))
	v.MissingSeconds = math.Round(union(t.holes).secondsAfter(settled))
	v.Changes = t.sizing.changes(t.pods, max(unix(v.From), first))
}

func (t *Timeline) slices() grid { return gridOf(t.View.Start(), t.View.To, timelineSlices) }

// sliceUse keeps the highest use in each slice, so that no spike is averaged away.
func (t *Timeline) sliceUse() {
	v, cut := &t.View, t.slices()
	highest := slices.Repeat([]float64{-1}, cut.cells)
	for _, pod := range t.pods {
		for _, i := range pod.usage {
			for slice := range cut.over(i.From, i.To) {
				highest[slice] = max(highest[slice], i.Millicores)
			}
		}
		v.Peak = max(v.Peak, measure.RoundedUp(pod.usage.Peak()))
	}
	v.SliceSeconds = cut.step
	for slice, use := range highest {
		if use >= 0 {
			v.Series = append(v.Series, report.Point{Timestamp: cut.end(slice), Usage: measure.RoundedUp(use)})
		}
	}
}

func (t *Timeline) sliceThrottling() {
	cut, past := t.slices(), report.PastThrottling{}
	highest := slices.Repeat([]float64{-1}, cut.cells)
	for _, throttling := range t.Throttling {
		if t.View.Container != "" && throttling.Container != t.View.Container {
			continue
		}
		past.WindowSeconds = float64(throttling.Window)
		for _, level := range throttling.Percent {
			for slice := range cut.over(level.From(), level.To()) {
				highest[slice] = max(highest[slice], min(level.Value(), 100))
			}
		}
	}
	for slice, percent := range highest {
		if percent >= 0 {
			past.Series = append(past.Series, report.ThrottlingPoint{Timestamp: cut.end(slice), Percent: percent})
			past.PeakPercent, t.View.Throttling = max(past.PeakPercent, percent), &past
		}
	}
}

// findAlertIntervals lists the times in which a pod was above the alert line of the limit that it had then.
func (t *Timeline) findAlertIntervals() {
	v := &t.View
	for _, pod := range t.pods {
		end, sizeAt := math.Inf(-1), t.sizing.over(&pod)
		for _, i := range pod.usage {
			if limit := sizeAt(i.To).Limit; limit == 0 || i.Millicores < limit*v.AlertPercent/100 {
				continue
			}
			if i.From > end {
				v.AlertIntervals = append(v.AlertIntervals, report.Interval{
					Pod:       pod.name,
					Gone:      pod.present == nil,
					From:      unixTime(i.From),
					InStartup: t.inStartup(pod.name, i.From),
				})
			}
			last := &v.AlertIntervals[len(v.AlertIntervals)-1]
			last.Seconds += i.Seconds()
			last.Peak = max(last.Peak, measure.RoundedUp(i.Millicores))
			end = i.To
		}
	}
	slices.SortStableFunc(v.AlertIntervals, func(x, y report.Interval) int { return x.From.Compare(y.From) })
}
