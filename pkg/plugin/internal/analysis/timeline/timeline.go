// Package timeline measures the past of a workload from its history: its CPU usage, its start-up spikes, the scalings
// of its HPA, and the load that led to those scalings.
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
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// timelineSlices is the number of slices that a chart's range is cut into. It is more than a terminal has columns.
	timelineSlices = 240
	// maxSteps bounds the number of steps that a saved file can ask for. A real query never returns as many.
	maxSteps = 12_000
)

// Options select the part of the history that the user asks about.
type Options struct {
	// Window is the time to show. If it is not set, that is the whole saved history, provided that it covers all of the
	// pods.
	Window request.Window
	// Zone is the time zone of the times in sentences.
	Zone *time.Location
	// AlertPercent is the percentage of the limit at which an alert would fire. Zero means the default.
	AlertPercent float64
	// Container, unless it is empty, narrows the usage to the container of that name.
	Container string
}

// Timeline is the history of a workload or a pod, with the figures that were measured from it.
type Timeline struct {
	*snapshot.Subject
	View report.Timeline
	// Startup is the newest start-up spike, or nil. A spike of a pod that still exists is preferred, because that pod
	// still says when it became Ready.
	Startup *measure.Startup
	// Contradiction is set if the history disagrees with the metrics API.
	Contradiction *Contradiction
	// UsageStep is the last abrupt and lasting change of the pods' total usage, or nil.
	UsageStep *UsageStep

	// HPA is the past of the HPA that scales the subject, or nil.
	HPA *HPAPast
	// NearLimit and Throttled have an entry for each container that was short of CPU in that way, apart from start-ups.
	NearLimit []TimeNearLimit
	Throttled []TimeThrottled
	// FarAboveLimit is true if a pod used more than a quota would let through. The limit was then higher than is
	// assumed, or was not enforced.
	FarAboveLimit bool
	// NewestPod is the subject's newest pod that runs now, or nil.
	NewestPod *snapshot.Pod

	// EndsNow is true if the range reaches the time of the snapshot. NamesTimes is true if the user gave its start or
	// its end as a time.
	EndsNow, NamesTimes bool
	// Clock formats the times within the range.
	Clock words.Clock

	// now is the time of the snapshot.
	now time.Time
	// focus is the container that the user asked about, or empty.
	focus     string
	history   *snapshot.History
	hpa       *measure.HPA
	recording *recording
	sizing    sizing
	// steps is the grid of the history's steps, from the time at which its data begin.
	steps grid
	// present has the pods of the namespace that exist now, by name.
	present map[string]*snapshot.Pod
	pods    []podSeries
	// holes are the intervals in which a pod ran but the store has no readings of it.
	holes  []interval
	usual  baseline
	spikes []seriesSpike
	// lastingRises are the starts after which the usage rose and has not come down.
	lastingRises map[namedStart]bool
	// lastStartups has the newest spike of each pod that still exists.
	lastStartups map[snapshot.Key]*measure.Startup
}

// List holds the timelines of one answer. It implements measure.History.
type List []*Timeline

// Measure returns the timelines of the workloads that the pods belong to. It returns nil if there is no history, or if
// the history lacks some of the pods and the user did not ask for it.
func Measure(c *measure.Cluster, pods []*snapshot.Pod, asked Options) (timelines List) {
	if c.Facts.History == nil {
		return nil
	}
	subjects := c.Facts.History.Subjects
	uncovered := slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return !slices.ContainsFunc(subjects, func(s snapshot.Subject) bool { return s.Includes(pod) })
	})
	if uncovered && !asked.Window.IsSet() {
		return nil
	}
	for i := range subjects {
		s := &subjects[i]
		hasNoPodsNow := len(pods) == 0 && !slices.ContainsFunc(c.Facts.Pods, s.Includes)
		if !hasNoPodsNow && !slices.ContainsFunc(pods, s.Includes) {
			continue
		}
		if t := Of(c, c.Facts.History, s, asked); t != nil {
			timelines = append(timelines, t)
		}
	}
	return timelines
}

// LastStartup returns the pod's newest start-up spike, or nil.
func (l List) LastStartup(pod *snapshot.Pod) *measure.Startup {
	for _, t := range slices.Backward(l) {
		if startup, found := t.lastStartups[pod.Key]; found {
			return startup
		}
	}
	return nil
}

// HasUsualUsage reports whether the pod uses about as much CPU as the older pods of its workload did.
func (l List) HasUsualUsage(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(l, func(t *Timeline) bool { return t.hasUsualUsage(pod) })
}

// OfHPA returns the past of an HPA, or nil if no timeline has it.
func (l List) OfHPA(hpa *snapshot.HPA) *HPAPast {
	for _, t := range l {
		if t.HPA != nil && t.HPA.HPA.HPA == hpa {
			return t.HPA
		}
	}
	return nil
}

// Covers reports whether the object is the timeline's subject, or one of its pods.
func (t *Timeline) Covers(o kube.ObjectRef) bool {
	hasName := func(p podSeries) bool { return p.name == o.Name }
	return o.Namespace == t.Namespace && (o == t.View.Object || slices.ContainsFunc(t.pods, hasName))
}

// RunsJobs reports whether the subject is a Job or a CronJob.
func (t *Timeline) RunsJobs() bool { return t.Kind == "Job" || t.Kind == "CronJob" }

// BusiestContainer returns the name of the container that used the most CPU, among those in the current pod spec. It
// returns an empty string if the spec is not known.
func (t *Timeline) BusiestContainer() string {
	if t.sizing.spec == nil || len(t.sizing.spec.LongRunning()) == 0 {
		return ""
	}
	used := map[string]float64{}
	for _, l := range t.recording.runs {
		used[l.Container] += l.usage.SecondsAbove(0, unix(t.View.From))
	}
	byUsage := func(x, y *snapshot.Container) int { return cmp.Compare(used[x.Name], used[y.Name]) }
	return slices.MaxFunc(t.sizing.spec.LongRunning(), byUsage).Name
}

// Of returns the timeline of one subject of a history, or nil if none of its pods has readings in the range.
func Of(c *measure.Cluster, history *snapshot.History, subject *snapshot.Subject, asked Options) *Timeline {
	from, to := asked.Window.Resolve(history.To)
	if to.Before(history.To) {
		subject = subject.Until(unix(to))
	}
	if from.Before(history.From) {
		from = history.From
	}
	t := &Timeline{
		Subject: subject,
		View: report.Timeline{
			Object:       subject.ID(),
			Container:    asked.Container,
			Simulated:    subject.Simulated,
			From:         from,
			To:           to,
			AlertPercent: cmp.Or(asked.AlertPercent, measure.NearLimitPercent),
		},
		EndsNow:    c.Facts.CapturedAt.Sub(to) < time.Minute,
		NamesTimes: asked.Window.NamesTimes(),
		Clock:      words.Clock{Zone: asked.Zone, Now: to},
		now:        cmp.Or(c.Facts.CapturedAt, to),
		focus:      asked.Container,
		history:    history,
	}
	spec, hpa := currentSpecAndHPA(c, subject)
	t.hpa = hpa
	if spec != nil {
		t.readSettings(spec)
	}
	t.recording = newRecording(subject, float64(history.StepOf(subject)), spec)
	t.sizing = sizingOf(spec, t.View.Container)
	t.gatherPods(c.Facts.PodsIn(t.Namespace))
	if len(t.pods) == 0 {
		return nil
	}
	t.describeData()
	t.Contradiction = t.contradiction()
	t.steps = stepsOf(t.View.Start(), t.View.To, float64(history.StepOf(subject)))
	t.sliceUsage()
	t.sliceThrottling()
	t.measureStartUps()
	t.findAlertIntervals()
	if t.Startup != nil {
		t.Startup.Trigger = c.Trigger(t.Startup, t.Namespace, &t.Ref)
	}
	if hpa := subject.ScaledBy(c.Facts.HPAs); hpa != nil {
		t.HPA = pastOf(c.HPA(hpa), t)
	}
	t.findRollouts(c.Facts.Revisions)
	t.countReplicas()
	t.measureUsageStep()
	t.findShortages()
	t.compareWithDenominators(c)
	return t
}

// stepsOf returns the grid of steps for a range. The grid ends on a whole multiple of the step, as the Prometheus
// queries do, so that a command which is run a little later cuts the same history into the same steps.
func stepsOf(from, to time.Time, step float64) grid {
	cells := max(1, math.Round(to.Sub(from).Seconds()/step))
	if cells > maxSteps {
		return gridOf(from, to, maxSteps)
	}
	end := math.Floor(unix(to)/step) * step
	return grid{end - cells*step, step, int(cells)}
}

// gatherPods builds the usage series of each pod, and counts the pods and their starts for the view. existing has the
// pods of the namespace.
func (t *Timeline) gatherPods(existing []*snapshot.Pod) {
	t.present = map[string]*snapshot.Pod{}
	for _, pod := range existing {
		if pod.From == snapshot.FromPod {
			t.present[pod.Name] = pod
		}
	}
	for _, pod := range t.FilterPods(existing) {
		runs := pod.Phase == snapshot.Running && !pod.Deleting
		if runs && (t.NewestPod == nil || pod.StartedAt.After(t.NewestPod.StartedAt)) {
			t.NewestPod = pod
		}
	}
	v := &t.View
	t.pods = t.seriesOf(v.Container)
	for _, pod := range t.pods {
		v.Pods++
		if pod.present == nil {
			v.GonePods++
		}
		for _, start := range pod.starts {
			v.Starts = append(v.Starts, unixTime(start))
		}
	}
	slices.SortFunc(v.Starts, time.Time.Compare)
}

// seriesOf returns the series of each pod within the range, for one container or, if the name is empty, for all.
func (t *Timeline) seriesOf(container string) []podSeries {
	pods := t.recording.pods(container, unix(t.View.From), t.present)
	for i := range pods {
		pod := &pods[i]
		unseen := unix(t.View.To) - pod.usage[len(pod.usage)-1].To
		// A pod that is gone now may still have run at the end of an earlier range, which only its readings can tell.
		pod.lastsToEnd = pod.present != nil || !t.EndsNow && unseen <= t.recording.maxUnseenSeconds()
	}
	return pods
}

// describeData records how much of the range the store has data for and at what resolution, and when the request or the
// limit changed.
func (t *Timeline) describeData() {
	v, first := &t.View, math.Inf(1)
	for i, pod := range t.pods {
		first = min(first, pod.usage[0].From)
		if !t.sizing.isRecorded(&t.pods[i]) {
			v.Basis = report.Basis{"requestMillicores": report.Assumed, "limitMillicores": report.Assumed}
		}
	}
	v.DataFrom = unixTime(first)
	v.Truncated = t.recording.isTruncated(unix(v.From))
	v.ResolutionSeconds = t.recording.resolution()
	v.LagSeconds = t.recording.Lag
	running := slices.DeleteFunc(slices.Collect(maps.Values(t.present)), func(pod *snapshot.Pod) bool {
		waits := func(c *snapshot.Container) bool { return c.Waiting != "" }
		return !t.Includes(pod) || pod.Phase != snapshot.Running || slices.ContainsFunc(pod.LongRunning(), waits)
	})
	countedFrom := max(unix(v.From), first) + t.recording.Longest
	t.holes = t.recording.holes(running, unix(v.To))
	v.MissingSeconds = math.Round(union(t.holes).secondsAfter(countedFrom))
	v.Changes = t.sizing.changes(t.pods, max(unix(v.From), first))
}

// sliceGrid returns the grid whose cells are the points of a chart.
func (t *Timeline) sliceGrid() grid { return gridOf(t.View.Start(), t.View.To, timelineSlices) }

// sliceUsage fills the view's usage series. It keeps the highest usage in each slice, so that no spike is averaged
// away.
func (t *Timeline) sliceUsage() {
	v, chart := &t.View, t.sliceGrid()
	highest := slices.Repeat([]float64{-1}, chart.cells)
	for _, pod := range t.pods {
		for _, i := range pod.usage {
			for slice := range chart.over(i.From, i.To) {
				highest[slice] = max(highest[slice], i.Millicores)
			}
		}
		v.Peak = max(v.Peak, measure.RoundedUp(pod.usage.Peak()))
	}
	v.SliceSeconds = chart.step
	for slice, usage := range highest {
		if usage >= 0 {
			v.Series = append(v.Series, report.Point{Timestamp: chart.end(slice), Usage: measure.RoundedUp(usage)})
		}
	}
}

// sliceThrottling fills the view's throttling series with the highest percentage in each slice.
func (t *Timeline) sliceThrottling() {
	chart, past := t.sliceGrid(), report.PastThrottling{}
	highest := slices.Repeat([]float64{-1}, chart.cells)
	for _, throttling := range t.Throttling {
		if t.View.Container != "" && throttling.Container != t.View.Container {
			continue
		}
		past.WindowSeconds = float64(throttling.Window)
		for _, gauge := range throttling.Percent {
			for slice := range chart.over(gauge.From(), gauge.To()) {
				highest[slice] = max(highest[slice], min(gauge.Value(), 100))
			}
		}
	}
	for slice, percent := range highest {
		if percent >= 0 {
			past.Series = append(past.Series, report.ThrottlingPoint{Timestamp: chart.end(slice), Percent: percent})
			past.PeakPercent = max(past.PeakPercent, percent)
			t.View.Throttling = &past
		}
	}
}

// findAlertIntervals lists the intervals in which a pod's usage was at or above the alert percentage of the limit that
// the pod had at that time.
func (t *Timeline) findAlertIntervals() {
	v := &t.View
	for _, pod := range t.pods {
		end, sizeAt := math.Inf(-1), t.sizing.lookupFor(&pod)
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
