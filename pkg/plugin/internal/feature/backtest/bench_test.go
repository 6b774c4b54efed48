package backtest_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// aWeekOfTwentyPods flaps, overshoots and reaches its maximum, so that a search has all of its goals to try.
func aWeekOfTwentyPods() *fixture.Cluster {
	s := fixture.New().Scale(8)
	s.HPA.Min, s.HPA.Max = 4, 30
	daily, ripple := fixture.Wave(1300, 5600, 24*60), fixture.Wave(0.8, 1.2, 23)
	w := s.World(7*24*time.Hour, func(minute float64) float64 { return daily(minute) * ripple(minute) })
	w.Idle, w.Burn, w.BurnFor, w.Rollouts = 10, 300, 45, []int{100_000, 400_000}
	return s.WithHistory(w)
}

// benchmarkAWeek times all that follows the reading: measuring the history, the replay, and the words.
func benchmarkAWeek(b *testing.B, req request.Request) {
	s := aWeekOfTwentyPods()
	for b.Loop() {
		r, err := analyzerFor(req).HPAs(s.Index(), s.HPAs)
		if err != nil || !r.Backtests[0].Fidelity.Near || r.Backtests[0].Changed == nil && r.Backtests[0].Today == nil {
			b.Fatal(err, r.Answer)
		}
		b.ReportMetric(r.Backtests[0].Actual.MeanReplicas, "pods")
	}
}

func BenchmarkBacktestAWeek(b *testing.B) {
	benchmarkAWeek(b, request.Request{WhatIf: &setting.Change{Target: new(int64(60))}})
}

func BenchmarkTuneAWeek(b *testing.B) { benchmarkAWeek(b, request.Request{Recommend: true}) }
