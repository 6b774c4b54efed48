package plausible

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxOutliers is the most consecutive readings that are dropped as outliers. A longer run of them means that the
// counter has jumped permanently.
const maxOutliers = 4

// MarkHistory drops the outliers from a workload's history, and sets the highest possible rate of each run.
func (j Judge) MarkHistory(subject *snapshot.Subject) {
	for i := range subject.Runs {
		run := &subject.Runs[i]
		run.MaxCores = j.MaxCores(j.nodeOf(snapshot.Key{Namespace: subject.Namespace, Name: run.Pod}))
		read := len(run.Readings)
		run.Readings = dropOutliers(run.Readings, cpu.Sampling{Lag: float64(subject.Lag), MaxCores: run.MaxCores})
		subject.DroppedReadings += read - len(run.Readings)
	}
}

// DropOutliers returns a pod's counter readings without the outliers, and reuses the slice. It is called before the lag
// of the timestamps is known, so it assumes the largest lag that cAdvisor can cause.
func (j Judge) DropOutliers(pod snapshot.Key, readings []snapshot.Reading) []snapshot.Reading {
	return dropOutliers(readings, cpu.Sampling{Lag: CAdvisorCacheSeconds, MaxCores: j.MaxCores(j.nodeOf(pod))})
}

// dropOutliers finds each step between two readings that is neither a possible increase nor a restart. It drops the
// fewest readings around that step that make the counter increase normally again. If that cannot be done, the step
// stays and becomes a hole in the usage series.
func dropOutliers(readings []snapshot.Reading, counter cpu.Sampling) []snapshot.Reading {
	kept := readings[:0]
	for next := 0; next < len(readings); next++ {
		if len(kept) > 0 && !canFollow(kept[len(kept)-1], readings[next], counter) {
			behind, ahead := findOutliers(kept, readings[next:], counter)
			kept = kept[:len(kept)-behind]
			next += ahead
			if next == len(readings) {
				break
			}
		}
		kept = append(kept, readings[next])
	}
	return kept
}

func canFollow(before, r snapshot.Reading, counter cpu.Sampling) bool {
	restarted := r.Seconds() < before.Seconds() && counter.CanGrow(snapshot.Reading{before.At(), 0}, r)
	return restarted || counter.CanGrow(before, r)
}

// findOutliers returns how many readings to drop from the end of past and from the start of rest, so that the two join
// up. If no such numbers exist, it drops all of the shorter side, provided that this side has at most maxOutliers
// readings.
func findOutliers(past, rest []snapshot.Reading, counter cpu.Sampling) (behind, ahead int) {
	for outliers := 1; outliers <= maxOutliers; outliers++ {
		for ahead := outliers; ahead >= 0; ahead-- {
			behind := outliers - ahead
			if behind < len(past) && ahead < len(rest) && counter.CanGrow(past[len(past)-1-behind], rest[ahead]) {
				return behind, ahead
			}
		}
	}
	switch {
	case len(rest) <= min(len(past), maxOutliers):
		return 0, len(rest)
	case len(past) <= maxOutliers:
		return len(past), 0
	}
	return 0, 0
}

// nodeOf returns the name of a pod's node, or an empty string if the pod no longer exists.
func (j Judge) nodeOf(key snapshot.Key) string {
	for _, pod := range j.Facts.PodsIn(key.Namespace) {
		if pod.Name == key.Name {
			return pod.Node
		}
	}
	return ""
}
