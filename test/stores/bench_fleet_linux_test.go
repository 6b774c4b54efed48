//go:build stores

package stores

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const week = 7 * day

// randomDemand returns a week of total demand in millicores: a daily cycle, noise, and on most days a burst that
// multiplies the demand by the given factor.
func randomDemand(random *rand.Rand, mean, burst float64) timeSeries {
	const minutes = (week + 4*hour) / minute
	swing, phase := 0.2+0.4*random.Float64(), day*random.Float64()
	demand := make([]float64, minutes)
	var drift float64
	var burstLeft int
	for i := range demand {
		drift = 0.9*drift + 0.03*random.NormFloat64()
		if burstLeft--; random.IntN(day/minute) == 0 {
			burstLeft = 5 + random.IntN(30)
		}
		demand[i] = mean * (1 + swing*math.Sin(2*math.Pi*(float64(i*minute)+phase)/day)) * math.Exp(drift)
		if burstLeft > 0 {
			demand[i] *= burst
		}
	}
	return func(at int) float64 { return demand[max(0, (at+week+2*hour)/minute)] }
}

// withFixedReplicas returns a workload without an HPA that is rolled out once.
func withFixedReplicas(name string, random *rand.Rand) *workload {
	w := newWorkload(name)
	replicas, rollout := 1+random.IntN(5), -day-random.IntN(5*day)
	w.maxReplicas, w.replicas = 0, constant(float64(replicas))
	w.request, w.limit = []float64{250, 500, 1000}[random.IntN(3)], []float64{0, 2000}[random.IntN(2)]
	usage := randomDemand(random, w.request*(0.05+0.45*random.Float64()), []float64{1, 1.7}[random.IntN(2)])
	for i := range replicas {
		w.add(0, longAgo, rollout+20*i+30, usage)
		w.add(1, rollout+20*i, seriesEnd, usage)
	}
	return w
}

// autoscaled returns a workload whose pods follow a random demand as the HPA controller would have them.
func autoscaled(name string, random *rand.Rand) *workload {
	const period, window, tolerance, begin = 15, 20, 0.1, -week - 2*hour
	w := newWorkload(name)
	w.maxReplicas = 6 + random.IntN(10)
	demand := randomDemand(random, w.request*(0.3+2.2*random.Float64()), 1.7)
	var counts, proposals, running []int
	w.replicas = func(at int) float64 { return float64(counts[min(max(0, (at-begin)/period), len(counts)-1)]) }
	usage := func(at int) float64 { return min(demand(at)/w.replicas(at), 900) }
	for at := begin; at < seriesEnd; at += period {
		proposal := max(len(running), 2)
		ratio := demand(at-period) / float64(proposal) / (w.request * w.target(at) / 100)
		if math.Abs(ratio-1) > tolerance {
			proposal = int(math.Ceil(ratio * float64(proposal)))
		}
		proposals = append(proposals[max(0, len(proposals)-window+1):], proposal)
		count := max(2, min(slices.Max(proposals), w.maxReplicas, max(2*len(running), 4)))
		for len(running) < count {
			running = append(running, len(w.pods))
			w.add(0, at, seriesEnd, usage)
		}
		for _, gone := range running[count:] {
			w.pods[gone].end = at
		}
		running = running[:count]
		counts = append(counts, count)
	}
	return w
}

// BenchmarkAWeekOfAFleet tunes all workloads of a cluster once. Each namespace has the same 40, half of them under an
// HPA. The store's cache is off, so that it gains nothing from that.
func BenchmarkAWeekOfAFleet(b *testing.B) {
	const perNamespace = 40
	random := rand.New(rand.NewPCG(1, 1))
	var workloads []*workload
	for i := range perNamespace / 2 {
		workloads = append(workloads,
			autoscaled(fmt.Sprintf("web-%02d", i), random), withFixedReplicas(fmt.Sprintf("worker-%02d", i), random))
	}
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint(size, " workloads"), func(b *testing.B) {
			h := history{
				stack: stacks["victoria"], workloads: workloads, from: -week - hour,
				flags: []string{"-search.disableCache"},
			}
			for i := range size / perNamespace {
				h.namespaces = append(h.namespaces, fmt.Sprintf("team-%02d", i))
			}
			tuneAll(b, h.serveCounting(b), size)
		})
	}
}

func tuneAll(b *testing.B, s served, size int) {
	var r plugintest.Report
	var cost usage
	for b.Loop() {
		must(b, json.Unmarshal(cost.of(b, s.Program, "-A", "--tune", "-o", "json"), &r))
	}
	if r.Totals.Workloads != size || r.Totals.NotJudged > 0 {
		b.Fatalf("got %+v; the last is %+v", r.Totals, r.Backtests[len(r.Backtests)-1])
	}
	screened := slices.DeleteFunc(r.Backtests, func(b plugintest.Backtest) bool { return !b.Screened })
	b.Logf("%s %d change, and %d are screened out.", r.Answer[0], r.Totals.Changed, len(screened))
	cost.report(b)
	b.ReportMetric(float64(s.queries.Load())/float64(b.N*size), "queries/workload")
	b.ReportMetric(peakMebibytes(s.store.Process.Pid), "store-peak-MiB")
}
