package backtest_test

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type cluster = fixture.Cluster

func analyzerFor(req request.Request) analysis.Analyzer {
	return analysis.Analyzer{Request: req, Extensions: []analysis.Extension{backtest.Extension(func(string) {})}}
}

// diagnosed returns the report on all of the cluster's pods.
func diagnosed(t rapid.TB, s *cluster, req request.Request) *report.Report {
	t.Helper()
	r, err := analyzerFor(req).Pods(s.Index(), snapshot.GroupPods(nil, s.Pods))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const twoDays = 48 * time.Hour

// These are total demands in millicores, by minute. The fixture's HPA aims for 200m a pod, with at most 10 pods.
var (
	light    = fixture.Wave(100, 400, 12*60)
	usual    = fixture.Wave(400, 1500, 12*60)
	heavy    = fixture.Wave(800, 5000, 12*60)
	oneBurst = fixture.Steps(1200, 600, 3600, 610, 1200)
	bursty   = func(minute float64) float64 { return fixture.Steps(430, 12, 760)(float64(int(minute) % 15)) }
	surging  = func(minute float64) float64 { return fixture.Steps(1500, 12, 2400)(float64(int(minute) % 15)) }
)

// withTwoDays gives the cluster a pod template and two days of history under the demand.
func withTwoDays(s *cluster, demand func(float64) float64) *cluster {
	s.Template()
	return s.WithHistory(s.World(twoDays, demand))
}

// oversized gives the cluster a request and a minimum that are far too high for its history.
func oversized(s *cluster) *cluster {
	s.Request(1000).HPA.Min = 4
	return withTwoDays(s, light)
}

// withoutHPA gives the cluster two days of history with four pods throughout, and removes its HPA.
func withoutHPA(s *cluster, demand func(float64) float64) *cluster {
	s.HPA.Min, s.HPA.Max = 4, 4
	withTwoDays(s, demand)
	s.HPAs = nil
	s.History.Subjects[0].HPA = nil
	return s
}

func unlimited(s *cluster) *cluster { return s.EachApp(func(c *snapshot.Container) { c.Limit = nil }) }

func guaranteed(s *cluster) *cluster {
	return s.Request(800).Limit(800).EachPod(func(p *snapshot.Pod) { p.QOS = snapshot.Guaranteed })
}

// tuned returns the outcome of --tune for the cluster.
func tuned(t *testing.T, s *cluster) report.Backtest {
	t.Helper()
	return diagnosed(t, s, request.Request{Recommend: true}).Backtests[0]
}
