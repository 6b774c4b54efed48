package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// spikeBeginsWithin allows for a program that waits for something before it works.
	spikeBeginsWithin = 120
	// readyCoversPercent is the share of a start-up's cost that may come after Ready, given how coarse the readings are.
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

// baseline is the use of pods past their first minutes or, while all are new, the low end of what they do.
func (t *timelineCase) baseline() float64 {
	var all, settled cpu.Course
	for _, pod := range t.pods {
		for _, i := range pod.course {
			all = append(all, i)
			if !slices.ContainsFunc(pod.starts, func(start float64) bool { return i.To > start && i.From-start < startupAge.Seconds() }) {
				settled = append(settled, i)
			}
		}
	}
	if len(settled) >= 4 {
		return settled.Quantile(0.5)
	}
	return all.Quantile(0.1)
}

func (t *timelineCase) measureStartUps() {
	v, steady := &t.view, t.baseline()
	var settled cpu.Course
	for p := range t.pods {
		pod := &t.pods[p]
		starting := map[cpu.Interval]bool{}
		for _, start := range pod.starts {
			course := startUp(pod.course, start, steady)
			if len(course) == 0 || starting[course[0]] {
				continue
			}
			s := courseSpike{pod, start, course, steady}
			t.spikes = append(t.spikes, s)
			for _, i := range course {
				starting[i] = true
			}
		}
		settled = append(settled, slices.DeleteFunc(slices.Clone(pod.course), func(i cpu.Interval) bool { return starting[i] })...)
	}
	slices.SortStableFunc(t.spikes, func(x, y courseSpike) int { return cmp.Compare(x.start, y.start) })
	for _, s := range t.spikes {
		v.Spikes = append(v.Spikes, report.Stretch{
			Pod: s.pod.name, Gone: s.pod.present == nil, From: unixTime(s.start), Seconds: s.lasted().Seconds(),
			Peak: roundedUp(s.course.Peak()), InStartup: true, CPUSeconds: s.cost(),
		})
		if s.pod.present != nil {
			t.analysis.pastSpikes[s.pod.present.Key] = t.describe(s)
		}
	}
	if len(settled) > 0 {
		v.Steady, v.P95, v.SettledPeak = new(roundedUp(settled.Quantile(0.5))), new(roundedUp(settled.Quantile(0.95))), new(roundedUp(settled.Peak()))
	}
}

// startUp is the part of a course that a start raised: from the start, through the spike, to the reading that mixes it with steady use.
func startUp(course cpu.Course, start, steady float64) cpu.Course {
	from, _ := slices.BinarySearchFunc(course, start, func(i cpu.Interval, t float64) int { return cmp.Compare(i.To, t+1) })
	course = course[from:]
	end := slices.IndexFunc(course, func(i cpu.Interval) bool { return isSpike(i.Millicores, steady) || i.From-start > spikeBeginsWithin })
	if end < 0 || course[end].From-start > spikeBeginsWithin {
		return nil
	}
	for end < len(course) && isSpike(course[end].Millicores, steady) && course[end].From-start < startupAge.Seconds() {
		end++
	}
	if end < len(course) && course[end].From-start < startupAge.Seconds() {
		end++
	}
	return course[:end]
}

func (t *timelineCase) describe(s courseSpike) *spike {
	limit := t.view.Limit
	return &spike{
		pod: s.pod.name, container: t.view.Container, started: unixTime(s.start), cost: s.cost(), lasted: s.lasted(), limit: limit,
		restarted: s.start != s.pod.starts[0] || s.pod.present != nil && restarted(s.pod.present) && unixTime(s.start).Sub(s.pod.present.StartedAt) > startupAge,
		stretched: limit != nil && 100*s.course.Peak() >= nearLimitPercent*float64(*limit),
	}
}

// spikeFinding explains the newest spike, and by choice one whose pod still says when it became Ready.
func (t *timelineCase) spikeFinding() *finding {
	if len(t.spikes) == 0 {
		return nil
	}
	s := t.spikes[len(t.spikes)-1]
	for _, other := range t.spikes {
		if other.pod.present != nil {
			s = other
		}
	}
	gone := 0
	for _, other := range t.spikes {
		gone += boolCount(other.pod.present == nil)
	}
	of := ""
	if gone > 0 {
		of = fmt.Sprintf(", %d in %s no longer %s", gone, words.Pick(gone, "a pod that", "pods that"), words.Pick(gone, "exists", "exist"))
	}
	f := found(report.StartupSpike, report.Info, "spikes at start-up").in(t.view.Container).
		says("%d of %s had a spike%s. That of %s peaked at %s and cost about %.0f CPU-seconds.",
			len(t.spikes), words.Count(len(t.view.Starts), "start"), of, s.pod.name, cpu.Format(roundedUp(s.course.Peak())), s.cost()).
		because("steady use %s", cpu.Format(s.steady))
	f.Object = t.view.Object
	return t.analysis.explainSpike(f, t.describe(s), t.Namespace, &t.Ref, t.hpa, t.hpaCounts(s))
}

func (t *timelineCase) hpaCounts(s courseSpike) spikeCounted {
	pod := s.pod.present
	switch {
	case t.hpa == nil || t.view.HPATarget == nil && t.view.Container == "" || pod == nil || pod.Ready == nil:
		return spikeUnknownToHPA
	case !pod.Ready.IsTrue():
		return spikeSetAside
	case pod.Ready.Changed.Sub(unixTime(s.start)) > recoverableAge:
		return spikeUnknownToHPA // it has been unready since, which hides when it first became Ready
	case 100*s.course.SecondsAbove(s.steady, float64(pod.Ready.Changed.Unix())) <= readyCoversPercent*s.cost():
		return spikeSetAside
	}
	return spikeCountedByHPA
}
