package prometheus

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// looksRebased reports whether the counters seem to count from the first scrape instead of from the container's start.
// Google's collector does that: it subtracts a series' first sample from all later ones, and starts over whenever it
// restarts. The sign is a container that has run for hours, but whose counter is far below what even its lowest rate
// would have accumulated.
func looksRebased(counters map[counterKey][]snapshot.Reading, present []*snapshot.Pod) bool {
	const (
		minAge   = 2 * time.Hour
		minCores = 0.002
		maxRatio = 0.1
	)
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
		if age > minAge.Seconds() && cores > minCores && readings[0].Seconds() < maxRatio*age*cores {
			return true
		}
	}
	return false
}

// lowestRate returns the lowest usage in cores over any group of ten readings. It skips the groups in which the counter
// decreased, and returns zero if none is left.
func lowestRate(readings []snapshot.Reading) float64 {
	const groupSize = 10
	var rates []float64
	for chunk := range slices.Chunk(readings, groupSize) {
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

// bridgeCounterDrops removes each decrease from a counter that has a cgroup id. The unchanged id shows that the
// container kept running, so the decrease is not a restart. The rate just before the decrease is assumed to continue
// across it.
func bridgeCounterDrops(counters map[counterKey][]snapshot.Reading) {
	for key, readings := range counters {
		if key.id == "" {
			continue
		}
		stored := slices.Clone(readings)
		var offset float64
		for i := 1; i < len(stored); i++ {
			if stored[i].Seconds() < stored[i-1].Seconds() {
				before := readings[i-1]
				increase := stored[i].Seconds()
				if i > 1 {
					cores := (before.Seconds() - readings[i-2].Seconds()) / (before.At() - readings[i-2].At())
					increase = cores * (stored[i].At() - before.At())
				}
				offset = before.Seconds() + increase - stored[i].Seconds()
			}
			readings[i] = snapshot.Reading{stored[i].At(), stored[i].Seconds() + offset}
		}
	}
}
