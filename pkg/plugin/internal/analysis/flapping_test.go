package analysis_test

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestWhatCountsAsFlapping(t *testing.T) {
	for name, c := range map[string]struct {
		high, low, every, dip float64
		dips                  int
		bySchedule            bool
		wantWindow            string
	}{
		"three dips":            {high: 6, low: 2, every: 15, dip: 7, dips: 3, wantWindow: "900"},
		"long dips":             {high: 6, low: 2, every: 30, dip: 18, dips: 3, wantWindow: "1500"},
		"two dips":              {high: 6, low: 2, every: 15, dip: 7, dips: 2},
		"dips that are lulls":   {high: 6, low: 2, every: 60, dip: 30, dips: 4},
		"dips hours apart":      {high: 6, low: 2, every: 100, dip: 7, dips: 4},
		"a large one that aims": {high: 50, low: 45, every: 15, dip: 7, dips: 9},
		"a scheduled minimum":   {high: 6, low: 2, every: 15, dip: 7, dips: 9, bySchedule: true},
	} {
		s := fixture.New()
		past := s.AddHistory(480)
		past.Ran("api-7f-0", -60, 480, fixture.Steps(100))
		var changes []float64
		for i := range c.dips {
			changes = append(changes, 10+float64(i)*c.every, c.low, 10+float64(i)*c.every+c.dip, c.high)
		}
		if past.HPA = (&snapshot.PastHPA{Current: past.Gauge(c.high, changes...)}); c.bySchedule {
			past.HPA.Min = past.HPA.Current
		}
		r, err := analysis.Analyzer{}.HPAs(s.Index(), s.HPAs)
		if err != nil {
			t.Fatal(err)
		}
		var window string
		for _, f := range r.Findings {
			if f.ID == "hpa-flapping" {
				_, window, _ = strings.Cut(f.Advice[0].Command, `{"scaleDown":{"stabilizationWindowSeconds":`)
			}
		}
		if strings.TrimRight(window, "}'") != c.wantWindow {
			t.Errorf("%s: got %+v", name, r.Findings)
		}
	}
}
