package prometheus

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// scrapeJitter is the seconds by which a scrape may miss its beat.
	scrapeJitter = 0.5
	// longestBeat is in minutes, or in steps where those are longer. Each usual scrape interval divides one up to it.
	longestBeat = 5
)

// onScraperClock reports whether the store has put its own times on cAdvisor's cached readings. A scraper keeps a
// beat, and so a sample has another exactly some minutes before it; cAdvisor reads at random intervals. With too few
// samples to tell, it says yes, which can only flatten a spike.
func onScraperClock(runs []snapshot.Run, step time.Duration) bool {
	const fewest = 3
	tested := false
	for beats := 1.0; beats <= longestBeat; beats++ {
		var pairs, onBeat int
		for _, run := range runs {
			compared, matched := countBeats(run.Readings, beats*max(step, time.Minute).Seconds())
			pairs, onBeat = pairs+compared, onBeat+matched
		}
		if pairs < fewest {
			continue
		}
		if tested = true; 2*onBeat > pairs {
			return true
		}
	}
	return !tested
}

// countBeats compares each reading with the time one beat before it.
func countBeats(readings []snapshot.Reading, beat float64) (compared, matched int) {
	earlier := 0
	for _, r := range readings {
		wanted := r.At() - beat
		if wanted < readings[0].At()-scrapeJitter {
			continue
		}
		for readings[earlier].At() < wanted-scrapeJitter {
			earlier++
		}
		if compared++; math.Abs(readings[earlier].At()-wanted) <= scrapeJitter {
			matched++
		}
	}
	return compared, matched
}
