package plausible

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// mostStrays is how many readings in a row may be off course. After more, the counter has jumped for good.
const mostStrays = 4

func (j Judge) cleanSubject(subject *snapshot.Subject) {
	for i := range subject.Runs {
		run := &subject.Runs[i]
		run.MostCores = j.MostCores(j.nodeOf(snapshot.Key{Namespace: subject.Namespace, Name: run.Pod}))
		read := len(run.Readings)
		run.Readings = onCourse(run.Readings, cpu.Sampling{Lag: float64(subject.Lag), MostCores: run.MostCores})
		subject.Strays += read - len(run.Readings)
	}
}

// OnCourse leaves the stray readings out of a pod's counter, before the store's clock is known. It reuses the slice.
func (j Judge) OnCourse(pod snapshot.Key, readings []snapshot.Reading) []snapshot.Reading {
	return onCourse(readings, cpu.Sampling{Lag: CacheLife, MostCores: j.MostCores(j.nodeOf(pod))})
}

// onCourse looks at each step that is neither growth nor a restart. It drops the fewest readings around that step
// without which the counter only grows. If there are none, the step stays, and is a hole in the course.
func onCourse(readings []snapshot.Reading, counter cpu.Sampling) []snapshot.Reading {
	kept := readings[:0]
	for next := 0; next < len(readings); next++ {
		if len(kept) > 0 && !canFollow(kept[len(kept)-1], readings[next], counter) {
			behind, ahead := fewestStrays(kept, readings[next:], counter)
			if kept, next = kept[:len(kept)-behind], next+ahead; next == len(readings) {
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

// fewestStrays gives up one end of the series only if it finds no way back on course, and then the shorter end.
func fewestStrays(past, rest []snapshot.Reading, counter cpu.Sampling) (behind, ahead int) {
	for strays := 1; strays <= mostStrays; strays++ {
		for ahead := strays; ahead >= 0; ahead-- {
			behind := strays - ahead
			if behind < len(past) && ahead < len(rest) && counter.CanGrow(past[len(past)-1-behind], rest[ahead]) {
				return behind, ahead
			}
		}
	}
	switch {
	case len(rest) <= min(len(past), mostStrays):
		return 0, len(rest)
	case len(past) <= mostStrays:
		return len(past), 0
	}
	return 0, 0
}

// nodeOf returns the name of a pod's node. It is empty for a pod that is gone.
func (j Judge) nodeOf(key snapshot.Key) string {
	for _, pod := range j.Facts.PodsIn(key.Namespace) {
		if pod.Name == key.Name {
			return pod.Node
		}
	}
	return ""
}
