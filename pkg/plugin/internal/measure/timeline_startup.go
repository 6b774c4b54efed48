package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// spikeBeginsWithin allows for a program that waits for something before it works.
	spikeBeginsWithin = 120
	// readyCoversPercent is the share of a start-up's cost that may come after Ready, since readings are coarse.
	readyCoversPercent = 15
)

// courseSpike is a start-up as the past shows it.
type courseSpike struct {
	pod    *podCourse
	start  float64
	course cpu.Course
	steady float64
}

func (s courseSpike) cost() float64 { return s.course.SecondsAbove(s.steady, 0) }

func (s courseSpike) lasted() time.Duration {
	return time.Duration(s.cost() * cpu.Core / (s.course.Peak() - s.steady) * float64(time.Second))
}

func (s courseSpike) isRestart() bool {
	pod := s.pod.present
	longAfterItsPod := pod != nil && restarted(pod) && unixTime(s.start).Sub(pod.StartedAt) > startupAge
	return s.start != s.pod.starts[0] || longAfterItsPod
}

// splitCourse finds a pod's start-ups, and appends the rest of its use to settled.
func splitCourse(pod *podCourse, usual baseline, margin float64, settled cpu.Course) ([]courseSpike, cpu.Course) {
	var spikes []courseSpike
	var starting spans
	raised := func(i cpu.Interval) bool { return isSpike(i.Millicores, usual.during(i.From, i.To), margin) }
	for _, start := range pod.starts {
		course := startUp(pod.course, start, raised)
		if len(course) == 0 || starting.contain(course[0].Middle()) {
			continue
		}
		steady := min(usual.during(course[0].From, course[len(course)-1].To), course.Peak()/spikeFactor)
		spikes = append(spikes, courseSpike{pod, start, course, steady})
		starting = union(append(starting, span{course[0].From, course[len(course)-1].To}))
	}
	for _, i := range pod.course {
		if !starting.contain(i.Middle()) {
			settled = append(settled, i)
		}
	}
	return spikes, settled
}

// startUp is the part of a course that a start raised: from the start, through the spike, to the reading that
// mixes it with steady use.
func startUp(course cpu.Course, start float64, raised func(cpu.Interval) bool) cpu.Course {
	course = course.After(start + 1)
	end := slices.IndexFunc(course, func(i cpu.Interval) bool { return raised(i) || i.From-start > spikeBeginsWithin })
	if end < 0 || course[end].From-start > spikeBeginsWithin {
		return nil
	}
	young := func(index int) bool { return index < len(course) && course[index].From-start < startupAge.Seconds() }
	for young(end) && raised(course[end]) {
		end++
	}
	if young(end) {
		end++
	}
	return course[:end]
}

func (t *Timeline) measureStartUps(now time.Time) {
	t.usual = baselineOf(t.pods, t.steps)
	v, settled := &t.View, roomFor(t.pods)
	for i := range t.pods {
		// The usage of a starved pod has fallen, which makes what came before look like a spike.
		if pod := t.pods[i].present; pod != nil && podWaits(pod, now) {
			settled = append(settled, t.pods[i].course...)
			continue
		}
		var spikes []courseSpike
		spikes, settled = splitCourse(&t.pods[i], t.usual, marginFor(v.Request, v.Limit), settled)
		t.spikes = append(t.spikes, spikes...)
	}
	if len(settled) > 0 {
		v.Steady = new(RoundedUp(cpu.Quantile(settled, 0.5)))
		v.P95 = new(RoundedUp(cpu.Quantile(settled, 0.95)))
		v.SettledPeak = new(RoundedUp(settled.Peak()))
	}

	slices.SortStableFunc(t.spikes, func(x, y courseSpike) int { return cmp.Compare(x.start, y.start) })
	t.lastStartups = map[snapshot.Key]*Startup{}
	for _, s := range t.spikes {
		startup := t.startupOf(s)
		v.Spikes = append(v.Spikes, report.Stretch{
			Pod:        s.pod.name,
			Gone:       s.pod.present == nil,
			From:       startup.Started,
			Seconds:    startup.Lasted.Seconds(),
			Peak:       RoundedUp(startup.Peak),
			InStartup:  true,
			CPUSeconds: startup.Cost,
		})
		if s.pod.present != nil {
			t.lastStartups[s.pod.present.Key] = startup
		}
		if s.pod.present != nil || len(t.lastStartups) == 0 {
			t.Startup = startup
		}
	}
}

func (t *Timeline) inStartup(pod string, at float64) bool {
	return slices.ContainsFunc(t.spikes, func(s courseSpike) bool {
		return s.pod.name == pod && s.course[0].From <= at && at < s.course[len(s.course)-1].To
	})
}

func (t *Timeline) startupOf(s courseSpike) *Startup {
	var limit *int64
	if then := t.sizing.at(s.pod, s.start).Limit; then > 0 {
		limit = new(int64(then))
	}
	peak := s.course.Peak()
	return &Startup{
		Pod:       s.pod.name,
		Container: t.View.Container,
		Started:   unixTime(s.start),
		Restarted: s.isRestart(),
		Cost:      s.cost(),
		Lasted:    s.lasted(),
		Limit:     limit,
		Stretched: limit != nil && 100*peak >= NearLimitPercent*float64(*limit),
		HPA:       t.hpa,
		Counted:   t.counted(s),
		Peak:      peak,
		Steady:    s.steady,
	}
}

func (t *Timeline) counted(s courseSpike) Counted {
	pod, ready := s.pod.present, s.pod.readyAfter(s.start)
	watched := t.hpa != nil && (t.View.HPATarget != nil || t.View.Container != "")
	switch {
	case watched && ready == 0 && pod != nil && pod.Ready != nil && !pod.Ready.IsTrue():
		return SetAside
	case !watched || ready == 0:
		return MayHaveCounted
	case 100*s.course.SecondsAbove(s.steady, ready) <= readyCoversPercent*s.cost():
		return SetAside
	}
	return CountedAsLoad
}
