package plausible

import (
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var eightCores = cpu.Sampling{MaxCores: 8, Spacing: 15, Longest: 150}

func every15s(counter []float64) (readings []snapshot.Reading) {
	for i, seconds := range counter {
		readings = append(readings, snapshot.Reading{1000 + 15*float64(i), seconds})
	}
	return readings
}

func TestOutliersAreDropped(t *testing.T) {
	for name, c := range map[string]struct{ read, want []float64 }{
		"one far too high":     {[]float64{500, 505, 2e9, 515, 520}, []float64{500, 505, 515, 520}},
		"two in a row":         {[]float64{500, 505, 2e9, 3e9, 520}, []float64{500, 505, 520}},
		"one a little high":    {[]float64{500, 505, 600, 515, 520}, []float64{500, 505, 515, 520}},
		"a zero":               {[]float64{500, 505, 0, 515, 520}, []float64{500, 505, 515, 520}},
		"the first":            {[]float64{2e9, 505, 510, 515}, []float64{505, 510, 515}},
		"the last":             {[]float64{500, 505, 510, 2e9}, []float64{500, 505, 510}},
		"a restart":            {[]float64{500, 505, 3, 8, 13}, []float64{500, 505, 3, 8, 13}},
		"a burst on all cores": {[]float64{500, 505, 625, 630}, []float64{500, 505, 625, 630}},
	} {
		var kept []float64
		for _, r := range dropOutliers(every15s(c.read), eightCores) {
			kept = append(kept, r.Seconds())
		}
		if diff := cmp.Diff(c.want, kept); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPermanentJumpLeavesAHole(t *testing.T) {
	counter := []float64{0, 3, 6, 9, 12, 15, 2e9, 2e9 + 3, 2e9 + 6, 2e9 + 9, 2e9 + 12, 2e9 + 15}
	series := eightCores.UsageSeries(dropOutliers(every15s(counter), eightCores), 0)
	if len(series) != 10 || series.Peak() != 200 {
		t.Errorf("got %v", series)
	}
}

func TestValidCounterIsKeptAndNoRateIsImpossible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var counter []float64
		used := rapid.Float64Range(0, 1e6).Draw(t, "first")
		for _, cores := range rapid.SliceOfN(rapid.Float64Range(-1, 8), 1, 40).Draw(t, "cores; negative restarts") {
			used += 15 * cores
			if cores < 0 {
				used = -15 * cores
			}
			counter = append(counter, used)
		}
		if diff := cmp.Diff(every15s(counter), dropOutliers(every15s(counter), eightCores)); diff != "" {
			t.Fatal(diff)
		}
		for range rapid.IntRange(1, 8).Draw(t, "outliers") {
			counter[rapid.IntRange(0, len(counter)-1).Draw(t, "at")] = rapid.Float64Range(0, 2e9).Draw(t, "outlier")
		}
		if peak := eightCores.UsageSeries(dropOutliers(every15s(counter), eightCores), 990).Peak(); peak > 8800 {
			t.Fatalf("it peaks at %gm", peak)
		}
	})
}
