package prometheus

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// scrapeJitter is how many seconds a scrape may deviate from its schedule.
	scrapeJitter = 0.5
	// maxDistance is the longest distance at which readings are compared, in minutes, or in steps if a step is longer.
	// Every common scrape interval divides a whole number of minutes up to this.
	maxDistance = 5
)

// usesScrapeTimestamps reports whether the store recorded cAdvisor's cached readings under the time of the scrape,
// instead of under cAdvisor's own timestamp. Scrapes are regular, so most samples then have another sample exactly some
// whole minutes earlier, whereas cAdvisor reads at random intervals. With too few samples to decide, it returns true,
// which at worst flattens a spike.
func usesScrapeTimestamps(runs []snapshot.Run, step time.Duration) bool {
	const minPairs = 3
	tested := false
	for distance := 1.0; distance <= maxDistance; distance++ {
		var pairs, aligned int
		for _, run := range runs {
			compared, matched := countAligned(run.Readings, distance*max(step, time.Minute).Seconds())
			pairs += compared
			aligned += matched
		}
		if pairs < minPairs {
			continue
		}
		tested = true
		if 2*aligned > pairs {
			return true
		}
	}
	return !tested
}

// countAligned returns how many readings are at least one period after the first, and how many of those have another
// reading exactly one period earlier.
func countAligned(readings []snapshot.Reading, period float64) (compared, matched int) {
	earlier := 0
	for _, r := range readings {
		wanted := r.At() - period
		if wanted < readings[0].At()-scrapeJitter {
			continue
		}
		for readings[earlier].At() < wanted-scrapeJitter {
			earlier++
		}
		compared++
		if math.Abs(readings[earlier].At()-wanted) <= scrapeJitter {
			matched++
		}
	}
	return compared, matched
}
