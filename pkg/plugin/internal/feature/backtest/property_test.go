package backtest_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// anyPast generates a cluster with a history whose pods, replica counts and settings need not be consistent.
func anyPast(t *rapid.T) *cluster {
	const minutes = 70
	s := fixture.New()
	past := s.AddHistory(minutes)
	figure := rapid.SampledFrom([]float64{0, 1, 2, 4, 50, 200, 900, 1e9})
	series := func(name string) (first float64, changes []float64) {
		for minute := 1.0; minute < minutes; minute += float64(rapid.IntRange(1, 2*minutes).Draw(t, name+" lasts")) {
			changes = append(changes, minute, figure.Draw(t, name))
		}
		return figure.Draw(t, name), changes
	}
	gauge := func(name string) snapshot.GaugeSeries {
		if rapid.IntRange(0, 2).Draw(t, name+" is recorded") > 0 {
			return nil
		}
		first, changes := series(name)
		return past.Gauge(first, changes...)
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "pods") {
		from := rapid.SampledFrom([]float64{-60, -60, 0, 10, 69}).Draw(t, "from")
		to := rapid.SampledFrom([]float64{minutes, minutes, from + 0.5, from + 20}).Draw(t, "to")
		first, changes := series("usage")
		run := past.AddRun(fmt.Sprint("api-7f-", i), from, min(to, minutes), fixture.Steps(first, changes...))
		run.Request, run.Limit = gauge("request"), gauge("limit")
	}
	past.HPA = &snapshot.PastHPA{
		Current: gauge("count"), Min: gauge("min"), Max: gauge("max"),
		Metrics: []snapshot.PastMetric{{Name: snapshot.CPU, Utilization: true, Target: gauge("target")}},
	}
	rapid.SampledFrom([]func(){
		func() {},
		func() { s.HPAs = nil },
		func() { s.Request(0) },
		func() { unlimited(s).EachApp(func(c *snapshot.Container) { c.Request = nil }).HPAs = nil },
		func() { s.HPA.Metrics[0].Target = snapshot.MetricValue{AverageMilli: new(int64(200))} },
		func() { s.HPA.Min, s.HPA.Max = 4, 4 },
	}).Draw(t, "today")()
	return s
}

func TestAnyPastGivesFiguresThatAreNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyPast(t)
		for _, req := range []request.Request{{Recommend: true}, {WhatIf: &setting.Change{Load: new(1000.0)}}} {
			if _, err := json.Marshal(diagnosed(t, s, req)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
