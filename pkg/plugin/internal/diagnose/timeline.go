package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// timelineSlices is finer than any terminal is wide.
const timelineSlices = 240

// podCourse is one pod's past.
type podCourse struct {
	name string
	// present is nil if the pod no longer exists.
	present *snapshot.Pod
	course  cpu.Course
	// starts are those within the range, in Unix seconds.
	starts []float64
}

// timelineCase is one subject's past, with its figures.
type timelineCase struct {
	*snapshot.Subject
	analysis *analysis
	pods     []podCourse
	hpa      *replay
	view     report.Timeline
	spikes   []courseSpike
}

// timelines are those of the subjects that the pods belong to. Without --since, only if they cover all of the pods.
func (a *analysis) timelines(pods []*snapshot.Pod) (cases []*timelineCase) {
	if a.History == nil {
		return nil
	}
	subjects := a.History.Subjects
	uncovered := slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return !slices.ContainsFunc(subjects, func(s snapshot.Subject) bool { return s.Includes(pod) })
	})
	if uncovered && a.options.Since == 0 {
		return nil
	}
	for i := range subjects {
		// A workload that has no pods now is all past.
		if s := &subjects[i]; slices.ContainsFunc(pods, s.Includes) || len(pods) == 0 && !slices.ContainsFunc(a.Pods, s.Includes) {
			if t := a.measureTimeline(s); t != nil {
				cases = append(cases, t)
			}
		}
	}
	return cases
}

func (a *analysis) measureTimeline(subject *snapshot.Subject) *timelineCase {
	t := &timelineCase{Subject: subject, analysis: a}
	v := &t.view
	v.Object, v.From, v.To = report.Object{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}, a.History.From, a.History.To
	if from := v.To.Add(-a.options.Since); a.options.Since > 0 && from.After(v.From) {
		v.From = from
	}
	t.readSettings()
	if t.gatherPods(); len(t.pods) == 0 {
		return nil
	}
	t.slice()
	t.measureStartUps()
	t.findStretches()
	v.Summary = t.summary()
	return t
}

// readSettings narrows to one container where only that has a limit, because an alert on the limit sees it alone.
func (t *timelineCase) readSettings() {
	a, v := t.analysis, &t.view
	v.Container, v.AlertPercent = a.options.Container, cmp.Or(a.options.AlertPercent, nearLimitPercent)
	var spec *snapshot.PodSpec
	if w := a.Workload(t.Namespace, t.Ref); w != nil && w.Template != nil {
		spec = &w.Template.PodSpec
	}
	var newest time.Time
	for _, pod := range a.Pods {
		if t.Includes(pod) && !pod.StartedAt.Before(newest) {
			spec, newest = &pod.PodSpec, pod.StartedAt
			if hpas := a.countedBy[pod]; len(hpas) > 0 {
				t.hpa = a.replay(hpas[0])
			}
		}
	}
	if spec == nil {
		return
	}
	v.Request, v.Limit = cpu.Request(spec), cpu.Limit(spec)
	if i := slices.IndexFunc(spec.LongRunning(), func(c *snapshot.Container) bool { return cpu.ContainerLimit(c) != nil }); v.Limit == nil && i >= 0 {
		v.Container = cmp.Or(v.Container, spec.LongRunning()[i].Name)
	}
	if c := spec.Container(v.Container); c != nil {
		v.Request, v.Limit = c.Request, cpu.ContainerLimit(c)
	}
	if v.Limit != nil {
		v.Alert = new(float64(*v.Limit) * v.AlertPercent / 100)
	}
	if t.hpa != nil {
		for i := range t.hpa.HPA.Metrics {
			if m := &t.hpa.HPA.Metrics[i]; m.IsCPU() && (m.Container == v.Container || len(spec.LongRunning()) == 1) {
				v.HPATarget = a.targetMillicores(spec, m)
			}
		}
	}
}

func (t *timelineCase) gatherPods() {
	v, step := &t.view, float64(t.analysis.History.Step)
	from, longest := float64(v.From.Unix()), max(3*step, 150)
	courses, starts := map[string][]cpu.Course{}, map[string][]float64{}
	earliest := math.Inf(1)
	for _, run := range t.Runs {
		if len(run.Readings) > 0 {
			earliest = min(earliest, run.Readings[0].At())
		}
	}
	for _, run := range t.Runs {
		// Without a start time, a series that begins later than the others, or from next to nothing, is a start.
		if len(run.Readings) > 0 && run.StartedAt.IsZero() && (run.Readings[0].At() > earliest+longest || run.Readings[0].Seconds() < shortStart) {
			starts[run.Pod] = append(starts[run.Pod], run.Readings[0].At())
		}
		course := slices.DeleteFunc(cpu.CourseOf(&run, longest), func(i cpu.Interval) bool { return i.To <= from })
		if len(course) == 0 || v.Container != "" && run.Container != v.Container {
			continue
		}
		courses[run.Pod] = append(courses[run.Pod], course)
		if !run.StartedAt.IsZero() && run.StartedAt.After(v.From) {
			starts[run.Pod] = append(starts[run.Pod], float64(run.StartedAt.Unix()))
		}
	}
	present := map[string]*snapshot.Pod{}
	for _, pod := range t.analysis.Pods {
		if pod.Namespace == t.Namespace && pod.Origin == snapshot.FromPod {
			present[pod.Name] = pod
		}
	}
	for _, name := range slices.Sorted(maps.Keys(courses)) {
		// A pod's containers start one after another, which is one start.
		slices.Sort(starts[name])
		distinct := slices.CompactFunc(starts[name], func(x, y float64) bool { return math.Abs(x-y) < 60 })
		t.pods = append(t.pods, podCourse{name, present[name], cpu.Sum(courses[name]), distinct})
		v.Pods, v.GonePods = v.Pods+1, v.GonePods+boolCount(present[name] == nil)
		for _, start := range distinct {
			v.Starts = append(v.Starts, unixTime(start))
		}
	}
	slices.SortFunc(v.Starts, time.Time.Compare)
}

// shortStart is the CPU seconds that a container may have used before its first scrape.
const shortStart = 5

func unixTime(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

func roundedUp(millicores float64) int64 { return int64(math.Ceil(millicores - 1e-6)) }

// slice keeps the highest use in each slice, so that no spike is averaged away.
func (t *timelineCase) slice() {
	v := &t.view
	from := float64(v.From.Unix())
	v.SliceSeconds = v.To.Sub(v.From).Seconds() / timelineSlices
	highest := map[int]float64{}
	var lengths []float64
	first := math.Inf(1)
	for _, pod := range t.pods {
		for _, i := range pod.course {
			first, lengths = min(first, i.From), append(lengths, i.Seconds())
			for slice := int(max(0, i.From-from) / v.SliceSeconds); slice < timelineSlices && from+float64(slice)*v.SliceSeconds < i.To; slice++ {
				highest[slice] = max(highest[slice], i.Millicores)
			}
		}
		v.Peak = max(v.Peak, roundedUp(pod.course.Peak()))
	}
	slices.Sort(lengths)
	v.DataFrom, v.ResolutionSeconds = unixTime(first), max(math.Round(lengths[len(lengths)/2]), float64(t.analysis.History.Step))
	for _, slice := range slices.Sorted(maps.Keys(highest)) {
		end := v.From.Add(time.Duration(float64(slice+1) * v.SliceSeconds * float64(time.Second)))
		v.Series = append(v.Series, report.Point{Timestamp: end, Usage: roundedUp(highest[slice])})
	}
}

func (t *timelineCase) findStretches() {
	v := &t.view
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
				inStartup := slices.ContainsFunc(t.spikes, func(s courseSpike) bool {
					return s.pod.name == pod.name && s.course[0].From <= i.From && i.From < s.course[len(s.course)-1].To
				})
				v.Stretches = append(v.Stretches, report.Stretch{Pod: pod.name, Gone: pod.present == nil, From: unixTime(i.From), InStartup: inStartup})
			}
			last := &v.Stretches[len(v.Stretches)-1]
			last.Seconds, last.Peak, end = last.Seconds+i.Seconds(), max(last.Peak, roundedUp(i.Millicores)), i.To
		}
	}
	slices.SortStableFunc(v.Stretches, func(x, y report.Stretch) int { return x.From.Compare(y.From) })
}

func (t *timelineCase) summary() []string {
	v := &t.view
	subject := "the busiest pod of " + t.TypeName()
	if t.Kind == snapshot.PodKind.Kind {
		subject = t.Name
	}
	if v.Container != "" {
		subject = "container " + v.Container + " in " + subject
	}
	use := fmt.Sprintf("In the last %s, %s peaked at %s.", words.Duration(v.To.Sub(v.From)), subject, cpu.Format(v.Peak))
	if v.Steady != nil {
		use += fmt.Sprintf(" Apart from start-ups, a pod's steady use is %s, its p95 %s and its peak %s.", cpu.Format(*v.Steady), cpu.Format(*v.P95), cpu.Format(*v.SettledPeak))
	}
	if v.Alert == nil {
		return []string{use, "There is no limit, and so no alert line."}
	}
	line := words.Number(v.AlertPercent) + "% of the limit"
	if len(v.Stretches) == 0 {
		return []string{use, "No pod reached " + line + "."}
	}
	inStartup := 0
	for _, s := range v.Stretches {
		inStartup += boolCount(s.InStartup)
	}
	return []string{use, fmt.Sprintf("A pod was above %s %s, and %d of those began within its start-up.", line, words.Count(len(v.Stretches), "time"), inStartup)}
}

// addTimelines puts their summary first: with --since, the past is the question.
func (a *analysis) addTimelines(r *report.Report, cases []*timelineCase) {
	var answer []string
	for _, t := range cases {
		r.Timelines, answer = append(r.Timelines, t.view), append(answer, words.Sentences(t.view.Summary...))
		if f := t.spikeFinding(); f != nil {
			r.Findings = slices.DeleteFunc(r.Findings, func(other report.Finding) bool {
				o := other.Object
				return other.ID == report.StartupSpike && o.Namespace == t.Namespace &&
					(o == t.view.Object || slices.ContainsFunc(t.pods, func(p podCourse) bool { return p.name == o.Name }))
			})
			a.include(r, f)
		}
	}
	r.Answer = append(answer, r.Answer...)
	g := gapList{analysis: a, gaps: r.Gaps}
	if explained := g.addAll(snapshot.TopicHistory); !explained && len(cases) == 0 && a.options.Since > 0 {
		g.add(report.Gap{What: "past use", Why: "there are too few readings of these pods in that range", Next: "Run it with --since on the cluster, once they have been scraped twice; --save keeps the series."})
	}
	r.Gaps = g.gaps
}
