package history

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// looksRebased reports whether a container that had run for hours shows no more than some minutes' worth of CPU time.
// Google's collector takes a series' first sample from all later ones, and begins again whenever it restarts.
func looksRebased(counters map[counterKey][]snapshot.Reading, present []*snapshot.Pod) bool {
	const longBefore, minutesWorth, leastCores = 2 * time.Hour, 15 * 60, 0.005
	started := map[containerKey]time.Time{}
	for _, pod := range present {
		for _, c := range pod.LongRunning() {
			started[containerKey{pod.Name, c.Name}] = c.StartedAt
		}
	}
	for key, readings := range counters {
		start := started[key.containerKey]
		if start.IsZero() || len(readings) < 2 || readings[0].At()-float64(start.Unix()) < longBefore.Seconds() {
			continue
		}
		// The first readings give its rate, since it may have been far busier later.
		first, later := readings[0], readings[min(len(readings)-1, 10)]
		cores := (later.Seconds() - first.Seconds()) / (later.At() - first.At())
		if cores > leastCores && first.Seconds() < minutesWorth*cores {
			return true
		}
	}
	return false
}

// carryOverFalls makes one run of a counter that fell although its container, by its cgroup's id, kept running. The
// usage of the step before is taken to hold across the fall.
func carryOverFalls(counters map[counterKey][]snapshot.Reading) {
	for key, readings := range counters {
		if key.id == "" {
			continue
		}
		stored := slices.Clone(readings)
		var offset float64
		for i := 1; i < len(stored); i++ {
			if before := readings[i-1]; stored[i].Seconds() < stored[i-1].Seconds() {
				grown := stored[i].Seconds()
				if i > 1 {
					cores := (before.Seconds() - readings[i-2].Seconds()) / (before.At() - readings[i-2].At())
					grown = cores * (stored[i].At() - before.At())
				}
				offset = before.Seconds() + grown - stored[i].Seconds()
			}
			readings[i] = snapshot.Reading{stored[i].At(), stored[i].Seconds() + offset}
		}
	}
}
