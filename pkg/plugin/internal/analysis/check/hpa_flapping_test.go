package check_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestHPAFlappingThresholds(t *testing.T) {
	// In each dip the count falls from 100 to low, and rises to high. The times are in minutes.
	for name, c := range map[string]struct {
		dips                    int
		every, lasts, low, high float64
		want                    bool
	}{
		"three dips":                   {dips: 3, every: 50, lasts: 5, low: 50, high: 100, want: true},
		"two dips":                     {dips: 2, every: 50, lasts: 5, low: 50, high: 100},
		"within three hours":           {dips: 3, every: 90, lasts: 5, low: 50, high: 100, want: true},
		"in just over three hours":     {dips: 3, every: 90.25, lasts: 5, low: 50, high: 100},
		"undone after 20 minutes":      {dips: 3, every: 50, lasts: 20, low: 50, high: 100, want: true},
		"undone a little later":        {dips: 3, every: 50, lasts: 20.25, low: 50, high: 100},
		"a fifth is removed":           {dips: 3, every: 50, lasts: 5, low: 80, high: 100, want: true},
		"less than a fifth is removed": {dips: 3, every: 50, lasts: 5, low: 81, high: 100},
		"a fifth comes back":           {dips: 3, every: 50, lasts: 5, low: 40, high: 50, want: true},
		"less than a fifth comes back": {dips: 3, every: 50, lasts: 5, low: 40, high: 49},
	} {
		s := fixture.New()
		past := s.AddHistory(300)
		past.AddRun("api-7f-0", -60, 300, fixture.Steps(100))
		var changes []float64
		for i := range c.dips {
			began := 10 + float64(i)*c.every
			// The count returns to 100 too late to be part of the dip.
			changes = append(changes, began, c.low, began+c.lasts, c.high, began+40, 100)
		}
		past.HPA = &snapshot.PastHPA{Current: past.Gauge(100, changes...)}

		cluster := measure.New(s.Index(), 0)
		survey := check.SurveyHPAs(cluster, s.HPAs, "", timeline.Measure(cluster, s.Pods, timeline.Options{}))
		if got := survey.Findings.Has(check.HPAFlapping); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
