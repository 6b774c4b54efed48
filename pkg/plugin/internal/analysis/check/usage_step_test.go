package check_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// TestUsageStepWording covers the thresholds that choose the words. Package timeline decides what counts as a step.
func TestUsageStepWording(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		// to is the new usage. The old usage is 1000m.
		to int64
		// age is the time since the step, and rolloutAfter is the time from the step to a rollout.
		age, rolloutAfter time.Duration
		want              string
	}{
		{to: 399, want: "fell by 60%"},
		{to: 400, want: "halved"},
		{to: 2499, want: "doubled"},
		{to: 2500, want: "tripled"},
		{to: 3499, want: "tripled"},
		{to: 3500, want: "rose 4-fold"},
		{to: 19_999, want: "rose 20-fold"},
		{to: 20_000, want: "jumped"},
		{to: 2000, age: 20*time.Hour - time.Second, want: "doubled at 12:00 UTC"},
		{to: 2000, age: 20 * time.Hour, want: "doubled at 12:00 UTC on Mar 1"},
		{to: 2000, rolloutAfter: 119 * time.Second, want: "At about that time"},
		{to: 2000, rolloutAfter: 120 * time.Second, want: "2 min later"},
		{to: 2000, rolloutAfter: -119 * time.Second, want: "At about that time"},
		{to: 2000, rolloutAfter: -120 * time.Second, want: "2 min before"},
	} {
		step := &timeline.UsageStep{
			UsageStep: report.UsageStep{Timestamp: at, From: 1000, To: c.to},
			Clock:     words.Clock{Now: at.Add(c.age)},
			Events:    []timeline.UsageStepEvent{{Kind: timeline.RolledOut, Time: at.Add(c.rolloutAfter)}},
		}
		found := check.UsageStep.Run(&timeline.Timeline{UsageStep: step})
		if got := found[0].Figures.Describe().Summary; !strings.Contains(got, c.want) {
			t.Errorf("want %q in %q", c.want, got)
		}
	}
}
