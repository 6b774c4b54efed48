package prometheus

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// looksRebased reports whether a container that had run for hours has far less CPU time than even its quietest minutes
// would add up to. Google's collector takes a series' first sample from all later ones, and begins again whenever it
// restarts.
func looksRebased(counters map[counterKey][]snapshot.Reading, present []*snapshot.Pod) bool {
	const longBefore, share, leastCores = 2 * time.Hour, 0.1, 0.002
	started := map[containerKey]time.Time{}
	for _, pod := range present {
		for _, c := range pod.LongRunning() {
			started[containerKey{pod.Name, c.Name}] = c.StartedAt
		}
	}
	for key, readings := range counters {
		start := started[key.containerKey]
		if start.IsZero() || len(readings) < 2 {
			continue
		}
		age, cores := readings[0].At()-float64(start.Unix()), lowestRate(readings)
		if age > longBefore.Seconds() && cores > leastCores && readings[0].Seconds() < share*age*cores {
			return true
		}
	}
	return false
}

// lowestRate is in cores, over ten readings at a time. It passes over the falls, and is zero if there is nothing else.
func lowestRate(readings []snapshot.Reading) float64 {
	var rates []float64
	for chunk := range slices.Chunk(readings, 10) {
		first, last := chunk[0], chunk[len(chunk)-1]
		if len(chunk) > 1 && last.Seconds() >= first.Seconds() {
			rates = append(rates, (last.Seconds()-first.Seconds())/(last.At()-first.At()))
		}
	}
	if len(rates) == 0 {
		return 0
	}
	return slices.Min(rates)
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
