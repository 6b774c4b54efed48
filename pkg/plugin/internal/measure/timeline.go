package measure

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// timelineSlices is finer than any terminal is wide.
	timelineSlices = 240
	// shortStart is the CPU seconds that a container may have used before its first scrape.
	shortStart = 5
)

// Past is what the user asks of the history.
type Past struct {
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
	Startup *Startup

	hpa    *HPA
	pods   []podCourse
	spikes []courseSpike
	// lastStartups has the newest spike of each pod that still exists.
	lastStartups map[snapshot.Key]*Startup
}

// podCourse is one pod's past.
type podCourse struct {
	name string
	// present is nil if the pod no longer exists.
	present *snapshot.Pod
	course  cpu.Course
	// starts are those within the range, in Unix seconds.
	starts []float64
}

// Timelines are those of the subjects that the pods belong to.
func (c *Cluster) Timelines(pods []*snapshot.Pod, asked Past) (timelines []*Timeline) {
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
		if t := c.timeline(s, asked); t != nil {
			timelines = append(timelines, t)
		}
	}
	return timelines
}

// Covers reports whether the object is the timeline's subject, or one of its pods.
func (t *Timeline) Covers(o report.Object) bool {
	isIt := func(p podCourse) bool { return p.name == o.Name }
	return o.Namespace == t.Namespace && (o == t.View.Object || slices.ContainsFunc(t.pods, isIt))
}

func (c *Cluster) timeline(subject *snapshot.Subject, asked Past) *Timeline {
	history := c.Facts.History
	t := &Timeline{Subject: subject, View: report.Timeline{
		Object:       report.Object{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name},
		Container:    asked.Container,
		From:         history.From,
		To:           history.To,
		AlertPercent: cmp.Or(asked.AlertPercent, NearLimitPercent),
	}}
	if from := history.To.Add(-asked.Since); asked.Since > 0 && from.After(history.From) {
		t.View.From = from
	}
	spec, hpa := c.presentSettings(subject)
	t.hpa = hpa
	if spec != nil {
		t.readSettings(spec)
	}
	t.gatherPods(c.Facts.Pods, float64(history.Step))
	if len(t.pods) == 0 {
		return nil
	}
	t.slice(float64(history.Step))
	t.measureStartUps()
	t.findStretches()
	if t.Startup != nil {
		t.Startup.Trigger = c.trigger(t.Startup, t.Namespace, &t.Ref)
	}
	return t
}

// presentSettings are those of the subject's newest pod, or else of its template. Either may be nil.
func (c *Cluster) presentSettings(subject *snapshot.Subject) (spec *snapshot.PodSpec, hpa *HPA) {
	if w := c.Facts.Workload(subject.Namespace, subject.Ref); w != nil && w.Template != nil {
		spec = &w.Template.PodSpec
	}
	var newest time.Time
	for _, pod := range c.Facts.Pods {
		if subject.Includes(pod) && !pod.StartedAt.Before(newest) {
			spec, newest = &pod.PodSpec, pod.StartedAt
			hpa = cmp.Or(c.firstCounting(pod), hpa)
		}
	}
	return spec, hpa
}

// readSettings narrows to one container where only that has a limit, because an alert on the limit sees it alone.
func (t *Timeline) readSettings(spec *snapshot.PodSpec) {
	v, running := &t.View, spec.LongRunning()
	v.Request, v.Limit = cpu.Request(spec), cpu.Limit(spec)
	limited := slices.IndexFunc(running, func(c *snapshot.Container) bool { return cpu.ContainerLimit(c) != nil })
	if v.Limit == nil && limited >= 0 {
		v.Container = cmp.Or(v.Container, running[limited].Name)
	}
	if c := spec.Container(v.Container); c != nil {
		v.Request, v.Limit = c.Request, cpu.ContainerLimit(c)
	}
	if v.Limit != nil {
		v.Alert = new(float64(*v.Limit) * v.AlertPercent / 100)
	}
	if t.hpa == nil {
		return
	}
	for i := range t.hpa.Metrics {
		if m := &t.hpa.Metrics[i]; m.IsCPU() && (m.Container == v.Container || len(running) == 1) {
			v.HPATarget = t.hpa.targetMillicores(spec, m)
		}
	}
}

func (t *Timeline) gatherPods(existing []*snapshot.Pod, step float64) {
	present := map[string]*snapshot.Pod{}
	for _, pod := range existing {
		if pod.Namespace == t.Namespace && pod.Origin == snapshot.FromPod {
			present[pod.Name] = pod
		}
	}
	v := &t.View
	courses, starts := t.readRuns(max(3*step, 150))
	for _, name := range slices.Sorted(maps.Keys(courses)) {
		// A pod's containers start one after another, which is one start.
		slices.Sort(starts[name])
		distinct := slices.CompactFunc(starts[name], func(x, y float64) bool { return math.Abs(x-y) < 60 })
		t.pods = append(t.pods, podCourse{name, present[name], cpu.Sum(courses[name]), distinct})
		v.Pods++
		if present[name] == nil {
			v.GonePods++
		}
		for _, start := range distinct {
			v.Starts = append(v.Starts, unixTime(start))
		}
	}
	slices.SortFunc(v.Starts, time.Time.Compare)
}

// readRuns gives each pod's courses and starts within the range. Readings further apart than longest leave a hole.
func (t *Timeline) readRuns(longest float64) (courses map[string][]cpu.Course, starts map[string][]float64) {
	v := &t.View
	courses, starts = map[string][]cpu.Course{}, map[string][]float64{}
	earliest := math.Inf(1)
	for _, run := range t.Runs {
		if len(run.Readings) > 0 {
			earliest = min(earliest, run.Readings[0].At())
		}
	}
	beforeRange := func(i cpu.Interval) bool { return i.To <= float64(v.From.Unix()) }
	for _, run := range t.Runs {
		// Without a start time, a series that begins later than the others, or from next to nothing, is a start.
		if len(run.Readings) > 0 && run.StartedAt.IsZero() {
			if first := run.Readings[0]; first.At() > earliest+longest || first.Seconds() < shortStart {
				starts[run.Pod] = append(starts[run.Pod], first.At())
			}
		}
		course := slices.DeleteFunc(cpu.CourseOf(&run, longest), beforeRange)
		if len(course) == 0 || v.Container != "" && run.Container != v.Container {
			continue
		}
		courses[run.Pod] = append(courses[run.Pod], course)
		if !run.StartedAt.IsZero() && run.StartedAt.After(v.From) {
			starts[run.Pod] = append(starts[run.Pod], float64(run.StartedAt.Unix()))
		}
	}
	return courses, starts
}

func unixTime(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

// slice keeps the highest use in each slice, so that no spike is averaged away.
func (t *Timeline) slice(step float64) {
	v := &t.View
	from := float64(v.From.Unix())
	v.SliceSeconds = v.To.Sub(v.From).Seconds() / timelineSlices
	highest := map[int]float64{}
	var lengths []float64
	first := math.Inf(1)
	for _, pod := range t.pods {
		for _, i := range pod.course {
			first = min(first, i.From)
			lengths = append(lengths, i.Seconds())
			slice := int(max(0, i.From-from) / v.SliceSeconds)
			for ; slice < timelineSlices && from+float64(slice)*v.SliceSeconds < i.To; slice++ {
				highest[slice] = max(highest[slice], i.Millicores)
			}
		}
		v.Peak = max(v.Peak, RoundedUp(pod.course.Peak()))
	}
	slices.Sort(lengths)
	v.DataFrom = unixTime(first)
	v.ResolutionSeconds = max(math.Round(lengths[len(lengths)/2]), step)
	for _, slice := range slices.Sorted(maps.Keys(highest)) {
		end := v.From.Add(time.Duration(float64(slice+1) * v.SliceSeconds * float64(time.Second)))
		v.Series = append(v.Series, report.Point{Timestamp: end, Usage: RoundedUp(highest[slice])})
	}
}

// findStretches lists the times in which a pod was above the alert line.
func (t *Timeline) findStretches() {
	v := &t.View
	if v.Alert == nil {
		return
	}
	for _, pod := range t.pods {
		end := math.Inf(-1)
		for _, i := range pod.course {
			if i.Millicores < *v.Alert {
				continue
			}
			if i.From > end {
				v.Stretches = append(v.Stretches, report.Stretch{
					Pod:       pod.name,
					Gone:      pod.present == nil,
					From:      unixTime(i.From),
					InStartup: t.inStartup(pod.name, i.From),
				})
			}
			last := &v.Stretches[len(v.Stretches)-1]
			last.Seconds += i.Seconds()
			last.Peak = max(last.Peak, RoundedUp(i.Millicores))
			end = i.To
		}
	}
	slices.SortStableFunc(v.Stretches, func(x, y report.Stretch) int { return x.From.Compare(y.From) })
}
