package cpu_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	epoch = 1e9
	lag   = 20
)

// load is the true usage in millicores for each second since epoch.
type load []float64

func (l load) then(seconds int, millicores float64) load {
	return append(l, slices.Repeat([]float64{millicores}, seconds)...)
}

// usedBy returns the CPU seconds used before the given second.
func (l load) usedBy(second int) (seconds float64) {
	for _, millicores := range l[:second] {
		seconds += millicores / 1000
	}
	return seconds
}

// scraped simulates a Prometheus that stores cAdvisor's latest cached reading under the time of each scrape.
func scraped(t *rapid.T, l load) (cpu.Sampling, []snapshot.Reading) {
	every := rapid.SampledFrom([]int{10, 15, 30, 60}).Draw(t, "scrape interval")
	var readings []snapshot.Reading
	read, next := 0, 0
	for at := lag; at < len(l); at += every {
		for next <= at {
			read = next
			next += rapid.IntRange(10, lag).Draw(t, "housekeeping")
		}
		readings = append(readings, snapshot.Reading{epoch + float64(at), l.usedBy(read)})
	}
	return cpu.Sampling{Spacing: float64(every), Longest: 150, Lag: lag}, readings
}

func TestAConstantLoadReadsAsConstantWithScrapeTimestamps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		constant := float64(rapid.IntRange(0, 4000).Draw(t, "millicores"))
		sampling, readings := scraped(t, load{}.then(1800, constant))
		for _, i := range sampling.UsageSeries(readings, 0) {
			if math.Abs(i.Millicores-constant) > 0.025*constant {
				t.Fatalf("%+v, want %.0f", i, constant)
			}
		}
	})
}

func TestScrapeTimestampsAddNoPeakAndLoseNoCPU(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l load
		for len(l) < 900 {
			seconds := rapid.IntRange(5, 400).Draw(t, "seconds")
			l = l.then(seconds, float64(rapid.IntRange(0, 2000).Draw(t, "millicores")))
		}
		sampling, readings := scraped(t, l)
		start, want := 0.0, readings[len(readings)-1].Seconds()-readings[0].Seconds()
		if rapid.Bool().Draw(t, "its start is known") {
			start, want = epoch, readings[len(readings)-1].Seconds()
		}
		series := sampling.UsageSeries(readings, start)
		if peak := slices.Max(l); series.Peak() > peak+0.01 {
			t.Fatalf("the peak is %.1f, and was %.0f", series.Peak(), peak)
		}
		// A last interval of under 8s is dropped, and could have used up to 2 cores.
		if used := series.SecondsAbove(0, 0); used > want+0.01 || used < want-8*2 {
			t.Fatalf("it used %.1f CPU-seconds, want %.1f", used, want)
		}
		for i := 1; i < len(series); i++ {
			if series[i].From != series[i-1].To || series[i].Seconds() <= 0 {
				t.Fatalf("%+v follows %+v", series[i], series[i-1])
			}
		}
	})
}

func TestASpikeOfFiveMinutesReadsNearItsHeight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.IntRange(300, 400).Draw(t, "seconds before")
		sampling, readings := scraped(t, load{}.then(before, 80).then(300, 900).then(300, 80))
		if peak := sampling.UsageSeries(readings, 0).Peak(); peak < 750 {
			t.Fatalf("the peak of 900m reads %.0f", peak)
		}
	})
}

func TestAUsageSeriesSkipsAResetAndAMissedScrape(t *testing.T) {
	readings := []snapshot.Reading{{100, 1}, {120, 3}, {140, 1}, {160, 5}, {400, 9}, {420, 10}}
	want := cpu.UsageSeries{{90, 100, 100}, {100, 120, 100}, {140, 160, 200}, {400, 420, 50}}
	if got := (cpu.Sampling{Spacing: 20, Longest: 150}).UsageSeries(readings, 90); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAQuantileIsWhatSortingGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		intervals := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) cpu.Interval {
			seconds, usage := rapid.IntRange(1, 60).Draw(t, "seconds"), rapid.IntRange(0, 20).Draw(t, "use")
			return cpu.Interval{To: float64(seconds), Millicores: float64(usage)}
		}), 1, 50).Draw(t, "intervals")
		fraction := float64(rapid.IntRange(0, 8).Draw(t, "eighths")) / 8
		var eachSecond []float64
		for _, i := range intervals {
			eachSecond = append(eachSecond, slices.Repeat([]float64{i.Millicores}, int(i.To))...)
		}
		slices.Sort(eachSecond)
		want := eachSecond[max(0, int(math.Ceil(fraction*float64(len(eachSecond))))-1)]
		if got := cpu.Quantile(intervals, fraction); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
