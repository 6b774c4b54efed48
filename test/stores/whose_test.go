//go:build stores

package stores

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// inTwoClusters has a workload at 100m, and in another cluster one of the same name at 900m, which ran until a time.
// With revision 0, the pods of the two have the same names.
func inTwoClusters(name, label string, revision, until int) []*workload {
	here, there := pair(name, constant(100)), newWorkload(name)
	here.labels, there.labels, there.elsewhere = ","+label+`="here"`, ","+label+`="there"`, true
	for range 3 {
		there.add(revision, longAgo, until, constant(920))
	}
	return []*workload{here, there}
}

func (a asker) staysAt100m(name string, flags ...string) plugintest.Report {
	r := a.ask(append([]string{"pod", "deploy/" + name}, flags...)...)
	a.between(name+": the peak", float64(r.Timelines[0].PeakMillicores), 95, 105)
	a.between(name+": its throttling", r.Timelines[0].Throttling.PeakPercentOfPeriods, 0, 0)
	return r
}

func TestOnlyAWorkloadsOwnPodsAreInItsPast(t *testing.T) {
	long := strings.Repeat("checkout-", 6) + "service"
	replaced, worker := newWorkload(long), newWorkload(long+"-worker")
	replaced.add(0, longAgo, -hour, constant(100))
	replaced.add(1, -hour, horizon, constant(100))
	worker.pods = make([]pod, 2) // Its pods' names must differ from those above, and are cut at the same place.
	worker.add(0, longAgo, horizon, constant(920))
	worker.pods = worker.pods[2:]
	workloads := append(inTwoClusters("shared", "site", 1, -hour), replaced, worker)
	for _, name := range []string{"prometheus chart", "victoria"} {
		inEachStore(t, name, func(t *testing.T, stack stack) {
			a := asker{t, stack, history{stack: stack, workloads: workloads, from: -5 * hour}.serve(t)}
			if r := a.staysAt100m("shared"); !strings.HasSuffix(r.Prometheus, `(site="here")`) {
				t.Errorf("it read %s", r.Prometheus)
			}
			if r := a.staysAt100m(long); len(r.Timelines[0].Starts) != 1 {
				t.Errorf("got %+v", r.Timelines[0])
			}
		})
	}
}

func TestALabelMayHaveDots(t *testing.T) {
	const label = "k8s.cluster.name"
	stack := stacks["victoria"]
	workloads := append(inTwoClusters("dots", label, 0, horizon), inTwoClusters("others", label, 1, horizon)...)
	a := asker{t, stack, history{stack: stack, workloads: workloads, from: -5 * hour}.serve(t)}
	gaps := plugintest.JSON[plugintest.Report](t, a.plugin, "pod", "deploy/dots", "--since=4h").Gaps
	plugintest.Contains(t, fmt.Sprint(gaps), "--prometheus-match "+label+"=NAME")
	a.staysAt100m("others")
	a.staysAt100m("dots", "--prometheus-match="+label+"=here")

	// The tool that fills Prometheus takes no such name, and so every series there lacks it.
	stack = stacks["prometheus chart"]
	stack.store = prometheus3
	plain := []*workload{pair("plain", constant(100))}
	a = asker{t, stack, history{stack: stack, workloads: plain, from: -5 * hour}.serve(t)}
	a.staysAt100m("plain", "--prometheus-match="+label+"!=there")
}

func TestAWeekOfSixHundredContainersIsBacktested(t *testing.T) {
	const day = 24 * hour
	w := newWorkload("large")
	w.replicas, w.most = constant(600), 700
	for range 600 {
		w.add(0, longAgo, horizon, constant(300))
	}
	sparse := stack{store: victoriaMetrics, every: 280, replicas: 1, ownTimes: true}
	plugin := history{stack: sparse, workloads: []*workload{w}, from: -7*day - hour}.serve(t)
	r := plugintest.JSON[plugintest.Report](t, plugin, "hpa", "large", "--since=7d", "--what-if=min=650")
	past := r.Backtests[0]
	if past.Changed == nil || !past.Fidelity.Near || past.Changed.PeakReplicas != 650 {
		t.Errorf("got %+v and %+v", past.Fidelity, past.Changed)
	}
}
