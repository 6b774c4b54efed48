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
	// firstReadingWithin is the number of seconds that cAdvisor may take to read a new container, not counting the wait
	// for the next scrape.
	firstReadingWithin = 20
	// A container whose counter is below newContainerCPUSeconds at its first reading is taken to be new.
	newContainerCPUSeconds = 5
	// shortestHole is the least number of seconds between two readings that counts as a hole. It allows for one lost
	// scrape at a scrape interval of a minute.
	shortestHole = 150
	// A hole is also longer than this many steps, and this many times the usual spacing of the readings.
	holeSteps, holeSpacings = 3, 2.5
	// longestPull is the number of seconds after a pod's start in which its containers are still expected to start, as
	// after a slow image pull.
	longestPull = 600
)

// recording holds the container runs of a subject, and describes how the metrics store has sampled them.
type recording struct {
	cpu.Sampling
	runs []containerRun
	// recorded has the intervals in which the store has readings of at least one pod of the subject.
	recorded intervals
	// dropped is the number of seconds by which each series begins late, if the store drops its first sample.
	dropped float64
}

// containerRun is one run of a container, from its start to its end or restart, with its usage series.
type containerRun struct {
	*snapshot.Run
	// The interval reaches from the start, or else from the first reading, to the last reading.
	interval
	// start is the time at which the container started, or zero if that is unknown. If it is not known exactly, it is
	// the earliest possible time.
	start float64
	usage cpu.UsageSeries
	// parts are the intervals in which the readings have no hole.
	parts []interval
}

// newRecording turns the subject's counters into usage series. It uses the current spec, which may be nil, to estimate
// the most CPU that a container can have used.
func newRecording(subject *snapshot.Subject, step float64, spec *snapshot.PodSpec) *recording {
	r := &recording{Sampling: cpu.Sampling{Spacing: max(subject.Spacing(), step), Lag: float64(subject.Lag)}}
	r.Longest = max(holeSteps*step, holeSpacings*r.Spacing, shortestHole)
	if subject.Rebased {
		r.dropped = r.Spacing
	}
	var unbroken []interval
	for i := range subject.Runs {
		if stored := &subject.Runs[i]; len(stored.Readings) > 0 {
			whole := interval{stored.Readings[0].At(), stored.Readings[len(stored.Readings)-1].At()}
			run := containerRun{Run: stored, interval: whole, parts: r.unbrokenParts(stored)}
			r.runs = append(r.runs, run)
			unbroken = append(unbroken, run.parts...)
		}
	}
	r.recorded = union(unbroken)
	for i := range r.runs {
		run, before := &r.runs[i], &containerRun{}
		if i > 0 && r.runs[i-1].Pod == run.Pod && r.runs[i-1].Container == run.Container {
			before = &r.runs[i-1]
		}
		run.start = unix(run.StartedAt)
		if run.start == 0 {
			run.start = r.earliestStart(run, before.to, spec)
		}
		zeroAt := run.start
		if subject.Rebased {
			// The counter lacks what was used before its first scrape, so only its increase is meaningful.
			zeroAt = 0
		}
		run.usage = r.samplingOf(run).UsageSeries(run.Readings, zeroAt)
		if run.start > 0 {
			run.from = min(run.from, run.start)
		}
		// Uncertain times can make two runs of a container overlap. The earlier run is cut off, so that their usage is
		// not added up.
		if len(run.usage) > 0 {
			before.usage = before.usage.Until(run.usage[0].From)
		}
	}
	return r
}

func (r *recording) samplingOf(run *containerRun) cpu.Sampling {
	sampling := r.Sampling
	sampling.MaxCores = run.MaxCores
	return sampling
}

// unbrokenParts returns the intervals in which the run's readings have no hole.
func (r *recording) unbrokenParts(run *snapshot.Run) (parts []interval) {
	for _, reading := range run.Readings {
		if last := len(parts) - 1; last >= 0 && reading.At()-parts[last].to <= r.Longest {
			parts[last].to = reading.At()
		} else {
			parts = append(parts, interval{reading.At(), reading.At()})
		}
	}
	return parts
}

// maxUnseenSeconds returns the longest time that a running container can go without a reading.
func (r *recording) maxUnseenSeconds() float64 { return r.Spacing + firstReadingWithin + r.dropped }

// likelyStart returns the best estimate of a run's start. If only the earliest possible start is known, the estimate is
// halfway between that time and the first reading.
func (r *recording) likelyStart(run *containerRun) float64 {
	if !run.StartedAt.IsZero() || !run.PodStartedAt.IsZero() {
		return run.start
	}
	return max(run.start, (run.start+run.Readings[0].At()-r.dropped)/2)
}

// earliestStart returns the earliest time at which a run without a recorded start can have begun, or zero if the
// container seems to be older than its series. It goes by the pod's start, by the end of the previous run, or by the
// time at which the series appeared. Erring early spreads the CPU time of the first reading over a longer interval, and
// so never invents a spike.
func (r *recording) earliestStart(run *containerRun, previousEnd float64, spec *snapshot.PodSpec) float64 {
	first, unseenFrom := run.Readings[0], run.from-r.maxUnseenSeconds()
	notBefore := max(unix(run.PodStartedAt), previousEnd-r.Lag)
	waited := first.At() - notBefore
	if waited > 0 && waited <= r.Longest {
		return notBefore
	}
	if !run.PodStartedAt.IsZero() && waited > longestPull {
		return 0
	}
	// An old container looks new if the store began to record late, or if its node was first scraped late. Its counter
	// is then higher than a new container could have reached before the first reading. The bound is the rate of its
	// next readings or, if the store was already recording, its limit.
	const firstReadings = 4
	possible := r.samplingOf(run).UsageSeries(run.Readings[:min(len(run.Readings), firstReadings)], 0).Peak()
	if r.recorded.contain(unseenFrom) {
		currentLimit := cmp.Or(sizingOf(spec, run.Container).current.Limit, cpu.Core)
		possible = max(possible, run.Limit.LastKnown(run.from, currentLimit))
	}
	barelyUsed := first.Seconds() < newContainerCPUSeconds && unseenFrom > r.recorded[0].from
	if barelyUsed || cpu.Core*first.Seconds()/r.maxUnseenSeconds() <= possible {
		return unseenFrom
	}
	return 0
}

// resolution returns the number of seconds over which a rate is averaged. If the readings may be older than their
// timestamps, it returns the length that a spike needs for its height to be right within about a tenth.
func (r *recording) resolution() float64 {
	if r.Lag == 0 {
		return math.Round(r.Spacing)
	}
	return math.Round(9*r.Lag + 2*r.Spacing)
}

// holes returns, for each pod, the intervals in which it ran but the store has no readings of it. The time after a
// pod's last reading counts only for the running pods, since any other pod may have ended then.
func (r *recording) holes(running []*snapshot.Pod, now float64) (all []interval) {
	byPod, lastSeen := map[string][]interval{}, map[string]float64{}
	add := func(pod string, hole interval) {
		if hole.to-hole.from > r.Longest {
			byPod[pod] = append(byPod[pod], hole)
		}
	}
	for _, run := range r.runs {
		known := run.from
		for _, part := range run.parts {
			add(run.Pod, interval{known, part.from})
			known = part.to
		}
		lastSeen[run.Pod] = max(lastSeen[run.Pod], known)
	}
	for _, pod := range running {
		add(pod.Name, interval{max(lastSeen[pod.Name], unix(pod.StartedAt)), now})
	}
	for _, pod := range slices.Sorted(maps.Keys(byPod)) {
		all = append(all, union(byPod[pod])...)
	}
	return all
}

// isTruncated reports whether the store lacks the beginning of the range. That is so if its data begin long after from,
// with a container that was already running.
func (r *recording) isTruncated(from float64) bool {
	begins := r.recorded[0].from
	return begins-from > r.Longest && slices.ContainsFunc(r.runs, func(run containerRun) bool {
		first, started := run.Readings[0], cmp.Or(run.start, unix(run.PodStartedAt))
		counterIsHigh := started == 0 && first.Seconds() >= newContainerCPUSeconds
		startedLongBefore := started > 0 && first.At()-started > longestPull
		return first.At()-begins <= r.Longest && (counterIsHigh || startedLongBefore)
	})
}
