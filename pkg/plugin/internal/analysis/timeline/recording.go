package timeline

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// firstReadingWithin is the seconds that cAdvisor may take to read a new container, apart from the scrape.
	firstReadingWithin = 20
	// shortStart is the CPU seconds that prove a container new, however it came to be seen.
	shortStart = 5
	// shortestHole is in seconds. It allows for one lost scrape a minute after the last.
	shortestHole = 150
	// longestPull is the seconds from a pod's start in which its containers are still expected to start.
	longestPull = 600
)

// recording is a subject's runs as they can be read, given how the store has kept them.
type recording struct {
	cpu.Sampling
	lives []life
	// recorded is when the store had some pod of the subject.
	recorded spans
	// dropped is the seconds by which a series begins late, because the store drops its first sample.
	dropped float64
}

// life is a run with its course.
type life struct {
	*snapshot.Run
	// span reaches from its start, or else its first reading, to its last.
	span
	// start is zero if it cannot be told. Where it is not known exactly, it is the earliest that can be.
	start float64
	usage cpu.UsageSeries
	// parts are the stretches of its readings that have no hole.
	parts []span
}

// record takes today's spec, which may be nil, for the most that a container can have used.
func record(subject *snapshot.Subject, step float64, spec *snapshot.PodSpec) *recording {
	r := &recording{Sampling: cpu.Sampling{Spacing: max(subject.Spacing(), step), Lag: float64(subject.Lag)}}
	r.Longest = max(3*step, 2.5*r.Spacing, shortestHole)
	if subject.Rebased {
		r.dropped = r.Spacing
	}
	var unbroken []span
	for i := range subject.Runs {
		if run := &subject.Runs[i]; len(run.Readings) > 0 {
			whole := span{run.Readings[0].At(), run.Readings[len(run.Readings)-1].At()}
			l := life{Run: run, span: whole, parts: r.unbroken(run)}
			r.lives, unbroken = append(r.lives, l), append(unbroken, l.parts...)
		}
	}
	r.recorded = union(unbroken)
	for i := range r.lives {
		l, before := &r.lives[i], &life{}
		if i > 0 && r.lives[i-1].Pod == l.Pod && r.lives[i-1].Container == l.Container {
			before = &r.lives[i-1]
		}
		if l.start = unix(l.StartedAt); l.start == 0 {
			l.start = r.earliestStart(l, before.to, spec)
		}
		zeroAt := l.start
		if subject.Rebased {
			zeroAt = 0 // The counter lacks what was used until some scrape, so only its growth tells.
		}
		if l.usage = r.of(l).UsageSeries(l.Readings, zeroAt); l.start > 0 {
			l.from = min(l.from, l.start)
		}
		// Uncertain times can make two runs of a container overlap, and they would be added up.
		if len(l.usage) > 0 {
			before.usage = before.usage.Until(l.usage[0].From)
		}
	}
	return r
}

func (r *recording) of(l *life) cpu.Sampling {
	sampling := r.Sampling
	sampling.MostCores = l.MostCores
	return sampling
}

func (r *recording) unbroken(run *snapshot.Run) (parts []span) {
	for _, reading := range run.Readings {
		if last := len(parts) - 1; last >= 0 && reading.At()-parts[last].to <= r.Longest {
			parts[last].to = reading.At()
		} else {
			parts = append(parts, span{reading.At(), reading.At()})
		}
	}
	return parts
}

// unseen is the longest that a running container can go without a reading.
func (r *recording) unseen() float64 { return r.Spacing + firstReadingWithin + r.dropped }

// likelyStart is halfway to the first reading, where a life's start is only the earliest that can be.
func (r *recording) likelyStart(l *life) float64 {
	if !l.StartedAt.IsZero() || !l.PodStartedAt.IsZero() {
		return l.start
	}
	return max(l.start, (l.start+l.Readings[0].At()-r.dropped)/2)
}

// earliestStart goes by the pod's start, by the end of the run before, or by a series' appearing while the store
// was watching. An early start spreads the first reading's CPU thin, and so makes up no spike.
func (r *recording) earliestStart(l *life, runBefore float64, spec *snapshot.PodSpec) float64 {
	first, unseenFrom := l.Readings[0], l.from-r.unseen()
	notBefore := max(unix(l.PodStartedAt), runBefore-r.Lag)
	if waited := first.At() - notBefore; waited > 0 && waited <= r.Longest {
		return notBefore
	} else if !l.PodStartedAt.IsZero() && waited > longestPull {
		return 0
	}
	// A store that begins late, or a node that is scraped late, shows old containers as new. Their counters are more
	// than they could have used while unseen: at their next rate or, if the store was watching, at their limit.
	const firstReadings = 4
	possible := r.of(l).UsageSeries(l.Readings[:min(len(l.Readings), firstReadings)], 0).Peak()
	if r.recorded.contain(unseenFrom) {
		possible = max(possible, l.Limit.Setting(l.from, cmp.Or(sizingOf(spec, l.Container).today.Limit, cpu.Core)))
	}
	nextToNothing := first.Seconds() < shortStart && unseenFrom > r.recorded[0].from
	if nextToNothing || cpu.Core*first.Seconds()/r.unseen() <= possible {
		return unseenFrom
	}
	return 0
}

// resolution is the window of a rate. With a lag, it is the length of a spike that reads within about a tenth.
func (r *recording) resolution() float64 {
	if r.Lag == 0 {
		return math.Round(r.Spacing)
	}
	return math.Round(9*r.Lag + 2*r.Spacing)
}

// holes has, for each pod, when it ran and the store has no readings of it. Only the running ones are known to have
// run on.
func (r *recording) holes(running []*snapshot.Pod, now float64) (all []span) {
	byPod, lastSeen := map[string][]span{}, map[string]float64{}
	add := func(pod string, hole span) {
		if hole.to-hole.from > r.Longest {
			byPod[pod] = append(byPod[pod], hole)
		}
	}
	for _, l := range r.lives {
		known := l.from
		for _, part := range l.parts {
			add(l.Pod, span{known, part.from})
			known = part.to
		}
		lastSeen[l.Pod] = max(lastSeen[l.Pod], known)
	}
	for _, pod := range running {
		add(pod.Name, span{max(lastSeen[pod.Name], unix(pod.StartedAt)), now})
	}
	for _, pod := range slices.Sorted(maps.Keys(byPod)) {
		all = append(all, union(byPod[pod])...)
	}
	return all
}

// truncates reports whether the store begins long after a time, with a container that was running already.
func (r *recording) truncates(from float64) bool {
	begins := r.recorded[0].from
	return begins-from > r.Longest && slices.ContainsFunc(r.lives, func(l life) bool {
		first, started := l.Readings[0], cmp.Or(l.start, unix(l.PodStartedAt))
		older := started == 0 && first.Seconds() >= shortStart || started > 0 && first.At()-started > longestPull
		return first.At()-begins <= r.Longest && older
	})
}
