package timeline

import (
	"cmp"
	"math"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// longestRollout is the seconds after which two revisions side by side are a canary, or a rollout that is stuck.
const longestRollout = 30 * 60

// addCounts takes the HPA's own count where it was recorded, and elsewhere counts the pods.
func (p *HPAPast) addCounts() {
	p.countPods()
	source := report.Inferred
	for i := range p.Steps {
		m := &p.Steps[i]
		// The status reads zero until the controller has first written it.
		if count, known := p.recorded.Current.At(p.grid.middle(i)); known && (count > 0 || m.Replicas == 0) {
			m.Replicas, m.Counted, source = toCount(count), true, report.Reported
		} else if len(p.recorded.Current) > 0 && p.nearRecordedCount(i) {
			m.Counted = false // the two ways to count differ by a scrape, which would read as two scalings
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

// countPods keeps the count through a rollout, whose surge is no scaling.
func (p *HPAPast) countPods() {
	r, revisions := p.Timeline.recording, make([]string, len(p.Steps))
	mixed := make([]bool, len(p.Steps))
	for _, pod := range p.pods {
		revision := pod.name[:max(0, strings.LastIndex(pod.name, "-"))]
		for _, alive := range p.aliveSpans(&pod) {
			for cell, share := range p.grid.over(alive.from, alive.to) {
				if share >= 0.5 {
					p.Steps[cell].Replicas++
					mixed[cell] = mixed[cell] || revisions[cell] != "" && revisions[cell] != revision
					revisions[cell] = revision
				}
			}
		}
	}
	rolloutFrom, revision := 0, ""
	for i := range p.Steps {
		m, at := &p.Steps[i], p.grid.middle(i)
		m.Counted = m.Replicas > 0 && (r.recorded.contain(at) || r.recorded.contain(at-r.Longest))
		if !mixed[i] {
			rolloutFrom = i
		}
		replaced := revision != "" && revisions[i] != "" && revisions[i] != revision
		m.RollingOut = replaced && !mixed[i] || mixed[i] && float64(i-rolloutFrom)*p.grid.step < longestRollout
		if revision = cmp.Or(revisions[i], revision); mixed[i] && m.RollingOut && i > 0 {
			m.Replicas = p.Steps[i-1].Replicas
		}
	}
	p.smoothCounts(int(math.Ceil((r.unseen() + 2*firstReadingWithin) / p.grid.step)))
}

// aliveSpans allow for the time between a pod's last reading and its end.
func (p *HPAPast) aliveSpans(pod *podSeries) spans {
	r, now := p.Timeline.recording, unix(p.View.To)
	var all []span
	for _, l := range pod.lives {
		alive := span{l.from, l.to + r.Spacing/2}
		if !l.StartedAt.IsZero() || l.start == 0 {
			alive.from = min(alive.from, cmp.Or(unix(l.PodStartedAt), alive.from))
		} else {
			alive.from = r.likelyStart(l)
		}
		if pod.present != nil && !pod.present.Finished() && l == pod.lives[len(pod.lives)-1] && now-l.to <= r.Longest {
			alive.to = now
		}
		all = append(all, alive)
	}
	return union(all)
}

// smoothCounts gives a count that lasts fewer than so many moments the next one's value. The pods of one scaling are
// first seen by different scrapes, and a pod that is replaced leaves a brief dip.
func (p *HPAPast) smoothCounts(shortest int) {
	moments, next := p.Steps, int32(0)
	for end := len(moments); end > 0; {
		start := end - 1
		for start > 0 && moments[start-1].Replicas == moments[end-1].Replicas {
			start--
		}
		if end-start >= shortest || next == 0 {
			next = moments[start].Replicas
		}
		for i := start; i < end; i++ {
			moments[i].Replicas = next
		}
		end = start
	}
}
