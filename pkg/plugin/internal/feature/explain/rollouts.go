package explain

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// period is "10 min to 12 min", before now.
func period(now, first, last time.Time) string {
	ended, began := words.Duration(now.Sub(last)), words.Duration(now.Sub(first))
	if began == ended {
		return ended
	}
	return ended + " to " + began
}

// rolloutsAnswer names rollouts, which explain an alert that no pasted figure shows.
func rolloutsAnswer(s *survey) []string {
	rollouts := slicex.Map(s.rollouts, func(r measure.Rollout) string {
		return r.Deployment + " (" + period(s.Cluster.Facts.CapturedAt, r.First, r.Last) + " ago)"
	})
	if len(rollouts) == 0 {
		return nil
	}
	told := "The events show a rollout of " + words.List(rollouts) + "."
	if s.Findings.Has(check.StartupSpike) {
		return []string{told}
	}
	return []string{told + " If an alert on the limit fired then, start-up is the likely cause: it sees each new " +
		"pod alone, while an HPA averages the Ready pods against their request. " + confirmStartup}
}
