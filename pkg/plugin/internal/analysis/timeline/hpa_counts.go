package timeline

import (
	"cmp"
	"math"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// longestRollout is the number of seconds after which two revisions that run side by side are taken for a canary or a
// stuck rollout.
const longestRollout = 30 * 60

// addCounts fills in each step's replica count. It takes the count from the HPA's status where that was recorded, and
// counts the pods elsewhere.
func (p *HPAPast) addCounts() {
	p.countPods()
	source := report.Inferred
	for i := range p.Steps {
		step := &p.Steps[i]
		// The status reads zero until the controller has first written it.
		if count, known := p.recorded.Current.At(p.grid.middle(i)); known && (count > 0 || step.Replicas == 0) {
			step.Replicas, step.ReplicasKnown = toCount(count), true
			source = report.Reported
		} else if len(p.recorded.Current) > 0 && p.nearRecordedCount(i) {
			// The status and the count of pods can be a scrape apart, so mixing them would show two false scalings.
			step.ReplicasKnown = false
		}
	}
	p.View.Basis = p.View.Basis.With("replicas", source)
}

func (p *HPAPast) nearRecordedCount(cell int) bool {
	at, near := p.grid.middle(cell), p.Timeline.recording.Longest
	_, before := p.recorded.Current.At(at - near)
	_, after := p.recorded.Current.At(at + near)
	return before || after
}

// countPods derives each step's replica count from the pods that ran for at least half of the step. It keeps the count
// constant through a rollout, because the surge pods are not a scaling.
func (p *HPAPast) countPods() {
	r := p.Timeline.recording
	// A pod's revision is its name without the last part. A step is mixed if pods of several revisions ran in it.
	revisions := make([]string, len(p.Steps))
	mixed := make([]bool, len(p.Steps))
	for _, pod := range p.pods {
		revision := pod.name[:max(0, strings.LastIndex(pod.name, "-"))]
		for _, alive := range p.aliveIntervals(&pod) {
			for cell, covered := range p.grid.over(alive.from, alive.to) {
				if covered >= 0.5 {
					p.Steps[cell].Replicas++
					mixed[cell] = mixed[cell] || revisions[cell] != "" && revisions[cell] != revision
					revisions[cell] = revision
				}
			}
		}
	}
	rolloutFrom, revision := 0, ""
	for i := range p.Steps {
		step, at := &p.Steps[i], p.grid.middle(i)
		step.ReplicasKnown = step.Replicas > 0 && (r.recorded.contain(at) || r.recorded.contain(at-r.Longest))
		if !mixed[i] {
			rolloutFrom = i
		}
		replaced := revision != "" && revisions[i] != "" && revisions[i] != revision
		step.RollingOut = replaced && !mixed[i] || mixed[i] && float64(i-rolloutFrom)*p.grid.step < longestRollout
		revision = cmp.Or(revisions[i], revision)
		if mixed[i] && step.RollingOut && i > 0 {
			step.Replicas = p.Steps[i-1].Replicas
		}
	}
	p.smoothCounts(int(math.Ceil((r.maxUnseenSeconds() + 2*firstReadingWithin) / p.grid.step)))
}

// aliveIntervals returns the intervals in which the pod ran. It allows for the time before a container's first reading
// and after its last.
func (p *HPAPast) aliveIntervals(pod *podSeries) intervals {
	r, now := p.Timeline.recording, unix(p.View.To)
	var all []interval
	for _, run := range pod.runs {
		alive := interval{run.from, run.to + r.Spacing/2}
		if !run.StartedAt.IsZero() || run.start == 0 {
			alive.from = min(alive.from, cmp.Or(unix(run.PodStartedAt), alive.from))
		} else {
			alive.from = r.likelyStart(run)
		}
		isLast := run == pod.runs[len(pod.runs)-1]
		finished := pod.present != nil && pod.present.Finished() && p.Timeline.EndsNow
		if pod.lastsToEnd && !finished && isLast && now-run.to <= r.Longest {
			alive.to = now
		}
		all = append(all, alive)
	}
	return union(all)
}

// smoothCounts replaces each count that lasts for fewer than shortest steps with the count that follows it. Such counts
// are artifacts: the pods of one scaling are first seen by different scrapes, and a pod that is replaced leaves a brief
// dip.
func (p *HPAPast) smoothCounts(shortest int) {
	steps, next := p.Steps, int32(0)
	for end := len(steps); end > 0; {
		start := end - 1
		for start > 0 && steps[start-1].Replicas == steps[end-1].Replicas {
			start--
		}
		if end-start >= shortest || next == 0 {
			next = steps[start].Replicas
		}
		for i := start; i < end; i++ {
			steps[i].Replicas = next
		}
		end = start
	}
}
