package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// ShortPause is the longest pause within one interval of a shortage, unless the readings are further apart.
	ShortPause = 2 * time.Minute
	// ThrottledAfterStart is the time after a start in which throttling is put down to that start.
	ThrottledAfterStart = 2 * time.Minute
)

// Shortage is the time in which a workload was short of CPU in one way.
type Shortage struct {
	When report.When
	// OfWindowPercent is that time as a percentage of the whole range.
	OfWindowPercent float64
	Clock           words.Clock
}

// PastLimit is the CPU limit under which a container, or a pod with a limit of its own, was short of CPU.
type PastLimit struct {
	// Container is empty for a pod-level limit.
	Container string
	// Limit is the limit at the worst time. It is zero if there was none or it is unknown.
	Limit int64
	// LimitNow is the limit today, or zero if there is none. It is nil if today's spec is unknown, or does not have
	// the container among its app containers and sidecars.
	LimitNow *int64
	// Assumed is true if the limit of that time is not on record, and may have changed. Limit is then today's.
	Assumed bool
}

// TimeNearLimit is the time in which a container used almost all of its limit, in any pod.
type TimeNearLimit struct {
	Shortage
	PastLimit
	// Peak is the usage at the worst time, and Pod is the pod that had it.
	Peak int64
	Pod  string
}

// TimeThrottled is the time in which a container was heavily throttled, in any pod.
type TimeThrottled struct {
	Shortage
	PastLimit
	// Worst is the highest percentage of throttled periods, with the window that it was measured over.
	Worst report.Throttling
}

// findShortages finds when each container was near its limit or throttled. It judges each container by its own limit,
// because the unused limit of another container does not help it.
func (t *Timeline) findShortages() {
	spikes := t.spikesByPod()
	names := t.containerNames()
	for _, name := range names {
		pods := t.pods
		if len(names) > 1 && name != t.View.Container {
			pods = t.seriesOf(name)
		}
		nearLimit := t.findTimeNearLimit(name, pods, spikes)
		t.findTimeThrottled(name, pods, nearLimit)
	}
	if spec := t.sizing.spec; spec != nil && spec.PodLevel != nil && spec.PodLevel.Limit != nil && t.focus == "" {
		t.findTimeNearLimit("", t.seriesOf(""), spikes)
	}
}

// containerNames returns the names of the containers that have readings, or only the one that the user asked about.
func (t *Timeline) containerNames() []string {
	names := sets.New[string]()
	for _, run := range t.recording.runs {
		if t.focus == "" || run.Container == t.focus {
			names.Insert(run.Container)
		}
	}
	return sets.List(names)
}

// inCurrentSpec reports whether today's spec is known and, unless the name is empty, has that container as an app
// container or a sidecar.
func (t *Timeline) inCurrentSpec(container string) bool {
	spec := t.sizing.spec
	return spec != nil && (container == "" || spec.Container(container) != nil && !t.sizing.isInit(container))
}

// sizingOfOwn returns the sizing of one container, or of the pod if the name is empty. Its current size is zero unless
// the container is in the current spec.
func (t *Timeline) sizingOfOwn(container string) sizing {
	if !t.inCurrentSpec(container) {
		return sizing{spec: t.sizing.spec}
	}
	return sizingOf(t.sizing.spec, container)
}

// pastLimit returns the limit that a pod had at a time.
func (t *Timeline) pastLimit(container string, pod *podSeries, at float64) PastLimit {
	s := t.sizingOfOwn(container)
	unchangedSince := t.NewestPod != nil && unix(t.NewestPod.StartedAt) <= at
	past := PastLimit{
		Container: container,
		Limit:     int64(s.at(pod, at).Limit),
		Assumed:   !s.isRecorded(pod) && !unchangedSince,
	}
	if t.inCurrentSpec(container) {
		past.LimitNow = new(int64(s.current.Limit))
	}
	return past
}

// SpecKnown reports whether today's spec is known, from a pod or from the workload's template.
func (t *Timeline) SpecKnown() bool { return t.sizing.spec != nil }

// findTimeNearLimit adds the container's time near its limit to the timeline, and also returns those intervals.
func (t *Timeline) findTimeNearLimit(container string, pods []podSeries, spikes map[string]intervals) intervals {
	var near []interval
	var worst TimeNearLimit
	var worstPercent float64
	s := t.sizingOfOwn(container)
	for n := range pods {
		pod := &pods[n]
		sizeAt := s.lookupFor(pod)
		for _, i := range pod.usage {
			limit := sizeAt(i.To).Limit
			if limit == 0 || 100*i.Millicores < measure.NearLimitPercent*limit || spikes[pod.name].contain(i.Middle()) {
				continue
			}
			percent := 100 * i.Millicores / limit
			if percent > measure.FarAboveLimitPercent && i.Millicores-limit > measure.FarAboveLimitMargin {
				t.FarAboveLimit = true
				continue
			}
			near = append(near, interval{i.From, i.To})
			if percent > worstPercent {
				worstPercent = percent
				worst = TimeNearLimit{
					PastLimit: t.pastLimit(container, pod, i.To), Peak: measure.RoundedUp(i.Millicores), Pod: pod.name,
				}
			}
		}
	}
	if shortage, found := t.shortageOf(near, t.recording.Longest); found {
		worst.Shortage = shortage
		t.NearLimit = append(t.NearLimit, worst)
	}
	return union(near)
}

// findTimeThrottled goes by the container's worst pod at each time. The history does not say which pod that was, so an
// interval is left out if it lies wholly within the start-up of any pods. It stays if a pod that was not starting was
// near its limit then, as when load made the HPA start those pods.
func (t *Timeline) findTimeThrottled(container string, pods []podSeries, nearLimit intervals) {
	i := slices.IndexFunc(t.Throttling, func(p snapshot.PastThrottling) bool { return p.Container == container })
	if i < 0 || len(pods) == 0 {
		return
	}
	past, window := t.Throttling[i], float64(t.Throttling[i].Window)
	heavy := slicex.Filter(past.Percent, func(g snapshot.GaugeValue) bool {
		return g.Value() >= measure.ThrottledWarningPercent && g.To() > unix(t.View.Start())
	})
	starting := t.startUpIntervals(window)
	byStartUp := func(i interval) bool { return starting.cover(i) && !nearLimit.intersect(i) }
	throttled := slices.DeleteFunc(union(slicex.Map(heavy, intervalOf)), byStartUp)
	heavy = slicex.Filter(heavy, func(g snapshot.GaugeValue) bool { return throttled.cover(intervalOf(g)) })
	shortage, found := t.shortageOf(throttled, window)
	if !found {
		return
	}
	worst := slices.MaxFunc(heavy, func(x, y snapshot.GaugeValue) int { return cmp.Compare(x.Value(), y.Value()) })
	t.Throttled = append(t.Throttled, TimeThrottled{
		Shortage:  shortage,
		PastLimit: t.pastLimit(container, runningAt(pods, worst.From()), worst.From()),
		Worst:     report.Throttling{PercentOfPeriods: min(worst.Value(), 100), WindowSeconds: &window},
	})
}

func intervalOf(g snapshot.GaugeValue) interval { return interval{g.From(), g.To()} }

// startUpIntervals returns the times in which a start-up may show in a rate over the given window.
func (t *Timeline) startUpIntervals(window float64) intervals {
	var all []interval
	for _, start := range t.View.Starts {
		all = append(all, interval{unix(start) - window, unix(start) + ThrottledAfterStart.Seconds() + window})
	}
	for _, s := range t.spikes {
		all = append(all, interval{s.start - window, s.interval().to + window})
	}
	return union(all)
}

// runningAt returns the oldest of the pods that ran at a time, or else the first pod.
func runningAt(pods []podSeries, at float64) (oldest *podSeries) {
	for i := range pods {
		pod := &pods[i]
		ran := pod.usage[0].From <= at && at <= pod.usage[len(pod.usage)-1].To
		if ran && (oldest == nil || pod.runs[0].from < oldest.runs[0].from) {
			oldest = pod
		}
	}
	return cmp.Or(oldest, &pods[0])
}

// shortageOf adds up the parts of the intervals that are within the range, and joins those with only a short pause
// between them. spacing is the longest time between two of the readings that the intervals come from.
func (t *Timeline) shortageOf(all []interval, spacing float64) (s Shortage, found bool) {
	whole := interval{unix(t.View.Start()), unix(t.View.To)}
	pause := max(ShortPause.Seconds(), spacing)
	for _, i := range union(all) {
		seconds := math.Round(i.overlap(whole))
		if seconds == 0 {
			continue
		}
		from, to := unixTime(max(i.from, whole.from)), unixTime(min(i.to, whole.to))
		if n := len(s.When.Intervals); n == 0 || from.Sub(s.When.Intervals[n-1].To).Seconds() > pause {
			s.When.Intervals = append(s.When.Intervals, report.HeldInterval{TimeRange: report.TimeRange{From: from}})
		}
		last := &s.When.Intervals[len(s.When.Intervals)-1]
		last.To = to
		last.Seconds += seconds
		s.When.Seconds += seconds
	}
	s.OfWindowPercent = 100 * s.When.Seconds / max(whole.to-whole.from, 1)
	s.Clock = t.Clock
	return s, s.When.Seconds > 0
}
