//go:build stores

package stores

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// inTwoClusters returns a workload that uses 100m, and a workload of the same name in another cluster, which uses 920m
// and ends at the time until. With revision 0, the pods of both workloads have the same names.
func inTwoClusters(name, label string, revision, until int) []*workload {
	here, there := twoPods(name, constant(100)), newWorkload(name)
	here.labels = "," + label + `="here"`
	there.labels = "," + label + `="there"`
	there.inOtherCluster = true
	for range 3 {
		there.add(revision, longAgo, until, constant(920))
	}
	return []*workload{here, there}
}

func (c checker) checkStaysAt100m(name string, flags ...string) plugintest.Report {
	r := c.report(append([]string{"pod", "deploy/" + name}, flags...)...)
	c.checkBetween(name+": the peak", float64(r.Timelines[0].PeakMillicores), 95, 105)
	c.checkBetween(name+": its throttling", r.Timelines[0].Throttling.PeakPercentOfPeriods, 0, 0)
	return r
}

func TestOnlyAWorkloadsOwnPodsAreInItsHistory(t *testing.T) {
	long := strings.Repeat("checkout-", 6) + "service"
	replaced, worker := newWorkload(long), newWorkload(long+"-worker")
	replaced.add(0, longAgo, -hour, constant(100))
	replaced.add(1, -hour, seriesEnd, constant(100))
	// The placeholders give this workload's pod another suffix, since both long names truncate to the same prefix.
	worker.pods = make([]pod, 2)
	worker.add(0, longAgo, seriesEnd, constant(920))
	worker.pods = worker.pods[2:]
	workloads := append(inTwoClusters("shared", "site", 1, -hour), replaced, worker)
	for _, name := range []string{"prometheus chart", "victoria"} {
		inEachStore(t, name, func(t *testing.T, stack stack) {
			c := checker{t, stack, history{stack: stack, workloads: workloads, from: -5 * hour}.serve(t)}
			if r := c.checkStaysAt100m("shared"); !strings.HasSuffix(r.Prometheus, `(site="here")`) {
				t.Errorf("it read %s", r.Prometheus)
			}
			if r := c.checkStaysAt100m(long); len(r.Timelines[0].Starts) != 1 {
				t.Errorf("got %+v", r.Timelines[0])
			}
		})
	}
}

func TestALabelMayHaveDots(t *testing.T) {
	const label = "k8s.cluster.name"
	stack := stacks["victoria"]
	workloads := append(inTwoClusters("dots", label, 0, seriesEnd), inTwoClusters("others", label, 1, seriesEnd)...)
	c := checker{t, stack, history{stack: stack, workloads: workloads, from: -5 * hour}.serve(t)}
	gaps := plugintest.JSON[plugintest.Report](t, c.plugin, "pod", "deploy/dots", "--since=4h").Gaps
	plugintest.Contains(t, fmt.Sprint(gaps), "--prometheus-match "+label+"=NAME")
	c.checkStaysAt100m("others")
	c.checkStaysAt100m("dots", "--prometheus-match="+label+"=here")

	// promtool, which fills Prometheus, does not accept a label name with dots, so no series in Prometheus has the
	// label.
	stack = stacks["prometheus chart"]
	stack.store = prometheus3
	plain := []*workload{twoPods("plain", constant(100))}
	c = checker{t, stack, history{stack: stack, workloads: plain, from: -5 * hour}.serve(t)}
	c.checkStaysAt100m("plain", "--prometheus-match="+label+"!=there")
}

func TestAWeekOfSixHundredContainersIsBacktested(t *testing.T) {
	const day = 24 * hour
	w := newWorkload("large")
	w.replicas = constant(600)
	w.maxReplicas = 700
	for range 600 {
		w.add(0, longAgo, seriesEnd, constant(300))
	}
	sparse := stack{store: victoriaMetrics, scrapeInterval: 280, replicas: 1, honorTimestamps: true}
	plugin := history{stack: sparse, workloads: []*workload{w}, from: -7*day - hour}.serve(t)
	r := plugintest.JSON[plugintest.Report](t, plugin, "hpa", "large", "--since=7d", "--what-if=min=650")
	backtest := r.Backtests[0]
	if backtest.Changed == nil || !backtest.Fidelity.Near || backtest.Changed.PeakReplicas != 650 {
		t.Errorf("got %+v and %+v", backtest.Fidelity, backtest.Changed)
	}
}
