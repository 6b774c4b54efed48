//go:build stores

package stores

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// checker runs the plugin against a filled store, and checks its answers.
type checker struct {
	*testing.T
	stack
	plugin plugintest.Program
}

// report runs the plugin on the last four hours, and fails the test if their history has a gap.
func (c checker) report(args ...string) plugintest.Report {
	r := plugintest.JSON[plugintest.Report](c, c.plugin, append(args, "--since=4h")...)
	if gaps := fmt.Sprint(r.Gaps); strings.Contains(gaps, "past usage") || len(r.Timelines) != 1 {
		c.Fatalf("%s: %s", args, gaps)
	}
	return r
}

func (c checker) checkBetween(what string, got, low, high float64) {
	c.Helper()
	if got < low || got > high {
		c.Errorf("%s is %.1f, want %.1f to %.1f", what, got, low, high)
	}
}

func TestEachStackGivesTheKnownAnswers(t *testing.T) {
	surge := during(-2*hour, -2*hour+10*minute, 920, constant(60))
	workloads := []*workload{
		twoPods("level", constant(617)), restarting(), twoPods("surges", surge), rolling(), flapping(), retargeted(),
		twoPods("held", constant(920)),
	}
	for name := range stacks {
		inEachStore(t, name, func(t *testing.T, stack stack) {
			c := checker{t, stack, history{stack: stack, workloads: workloads, from: -5 * hour}.serve(t)}
			c.checkConstantLoad("level", 0)
			c.checkConstantLoad("restarts", 1)
			c.checkSurge()
			c.checkWindows()
			c.checkCurrentThrottling()
			c.checkRollout()
			c.checkFlapping()
			c.checkBacktest()
			c.checkChangedTarget()
		})
	}
}

func (c checker) checkConstantLoad(name string, starts int) {
	r := c.report("pod", "deploy/"+name)
	result := r.Timelines[0]
	c.checkBetween(name+": the peak", float64(result.PeakMillicores), 610, 625)
	c.checkBetween(name+": the steady use", float64(*result.SteadyMillicores), 610, 625)
	if len(result.Stretches)+len(result.Spikes) > 0 || len(result.Starts) != starts ||
		(result.LagSeconds == 0) != c.honorTimestamps {
		c.Errorf("%s: got %+v", name, result)
	}
	if len(r.Backtests[0].Actual.Scalings) > 0 {
		c.Errorf("%s: got %+v", name, r.Backtests[0].Actual.Scalings)
	}
}

func (c checker) checkSurge() {
	r := c.report("pod", "deploy/surges")
	result := r.Timelines[0]
	c.checkBetween("the surge's peak", float64(result.PeakMillicores), 870, 925)
	c.checkBetween("its throttling", result.Throttling.PeakPercentOfPeriods, 58, 62)
	if len(result.Stretches) != 2 || r.Finding("startup-spike") != nil {
		c.Errorf("the surge: got %+v and %+v", result.Stretches, r.Findings)
	}
}

// checkWindows asks about the time of the surge, which lasted ten minutes, and about the calm times around it.
func (c checker) checkWindows() {
	surge := c.report("pod", "deploy/surges").Finding("near-limit").When.Intervals[0].From
	window := func(from, to time.Duration) plugintest.Report {
		return plugintest.JSON[plugintest.Report](c, c.plugin, "pod", "deploy/surges",
			"--since-time="+surge.Add(from).Format(time.RFC3339), "--until="+surge.Add(to).Format(time.RFC3339))
	}
	during := window(-20*time.Minute, 30*time.Minute)
	for _, id := range []string{"near-limit", "throttled"} {
		if f := during.Finding(id); f == nil || !f.Past {
			c.Fatalf("the surge's window has no %s: %v", id, during.Answer)
		}
		c.checkBetween("the minutes of "+id, during.Finding(id).When.Seconds/minute, 8, 13)
	}
	for _, calm := range []plugintest.Report{window(-time.Hour, -5*time.Minute), window(20*time.Minute, time.Hour)} {
		c.checkBetween("the peak beside the surge", float64(calm.Timelines[0].PeakMillicores), 55, 70)
		if len(calm.Alarms()) > 0 {
			c.Errorf("beside the surge: got %v", calm.Answer)
		}
	}
}

func (c checker) checkCurrentThrottling() {
	pods := plugintest.JSON[plugintest.Report](c, c.plugin, "pod", "deploy/held", "deploy/surges").Pods
	for _, pod := range pods {
		if !strings.HasPrefix(pod.Name, "held") {
			c.checkBetween("the throttling after a surge", pod.Throttling.PercentOfPeriods, 0, 0)
			continue
		}
		c.checkBetween("the present throttling", pod.Throttling.PercentOfPeriods, 58, 62)
		c.checkBetween("the wait for a CPU", pod.Waiting.PercentOfTime, 19, 28)
	}
	c.checkBetween("the number of pods", float64(len(pods)), 4, 4)
}

func (c checker) checkScalings(name string, run plugintest.Run, want string) {
	var got []string
	for _, s := range run.Scalings {
		got = append(got, fmt.Sprintf("%d>%d %s, ", s.From, s.To, s.Why))
	}
	c.Helper()
	if strings.Join(got, "") != want {
		c.Errorf("%s: got %q, want %s", name, got, want)
	}
}

func (c checker) checkRollout() {
	r := c.report("hpa", "rolls")
	result := r.Timelines[0]
	if c.rebasesCounters != strings.Contains(fmt.Sprint(r.Gaps), "A start-up reads too low") {
		c.Errorf("the rollout's gaps are %v", r.Gaps)
	}
	c.checkBetween("the start-up's peak", float64(result.PeakMillicores), 750, 960)
	c.checkBetween("the steady use", float64(*result.SteadyMillicores), 66, 74)
	if len(result.Spikes) != 4 || r.Finding("startup-spike") == nil || r.Finding("hpa-flapping") != nil {
		c.Errorf("the rollout: got %+v and %+v", result.Spikes, r.Findings)
	}
	c.checkScalings("rolls", r.Backtests[0].Actual, "2>4 startup-spike, 4>2 startup-spike, ")
}

func (c checker) checkFlapping() {
	r := c.report("hpa", "flaps")
	run := r.Backtests[0].Actual
	const atMax = 8 * 480
	c.checkBetween("the mean of replicas", run.MeanReplicas, 2+4*0.85*atMax/(4*hour), 2+4*1.15*atMax/(4*hour))
	c.checkBetween("the time at the maximum", run.SecondsAtMax, 0.85*atMax, 1.15*atMax)
	c.checkScalings("flaps", run, strings.Repeat("2>6 load, 6>2 load, ", 8))
	basis := r.Backtests[0].Basis
	if r.Finding("hpa-flapping") == nil || (basis.Replicas == "reported") != (c.state != noState) ||
		(basis.Reading == "reported") != (c.state == allState) {
		c.Errorf("flaps: got %+v and %+v", r.Findings, basis)
	}
}

// With a stabilization window that is longer than each dip in load, the HPA stays at max replicas from the first wave
// until after the last.
func (c checker) checkBacktest() {
	result := c.report("hpa", "flaps", "--what-if=down-window=15m").Backtests[0]
	c.checkBetween("the replay's mean, of the real one",
		result.Replayed.MeanReplicas/result.Actual.MeanReplicas, 0.85, 1.15)
	low := 115.0 * minute
	if c.rebasesCounters {
		low -= 15 * minute // New pods lack their first samples, so the replay may be one pod short in the first wave.
	}
	c.checkBetween("the time at the maximum with the change", result.Changed.SecondsAtMax, low, 126*minute)
	if !result.Fidelity.Near {
		c.Errorf("the replay is far off: %+v", result.Replayed)
	}
}

func (c checker) checkChangedTarget() {
	result := c.report("hpa", "retargeted").Backtests[0]
	if c.state == allState {
		c.checkScalings("retargeted", result.Actual, "2>4 setting, ")
	} else if result.Basis.Target != "assumed" {
		c.Errorf("the target is %q", result.Basis.Target)
	}
}

func TestWhatAStoreLacksOrRefuses(t *testing.T) {
	for name, limit := range map[string]string{
		"kube-prometheus": "--query.max-samples=6000", "victoria": "-search.maxPointsPerTimeseries=300",
	} {
		inEachStore(t, name, func(t *testing.T, stack stack) {
			h := history{
				stack: stack, workloads: []*workload{twoPods("level", constant(617))}, flags: []string{limit},
				from: -6 * hour, outage: [2]int{-3 * hour, -3*hour + 30*minute},
			}
			c := checker{t, h.stack, h.serve(t)}
			r := plugintest.JSON[plugintest.Report](t, c.plugin, "hpa", "level", "--since=7d")
			gaps := fmt.Sprint(r.Gaps)
			if !regexp.MustCompile(`has only the last 6(\.\d)? h of the 7 days`).MatchString(gaps) ||
				strings.Contains(gaps, "partial") {
				t.Fatalf("got %s", gaps)
			}
			c.checkBetween("the peak", float64(r.Timelines[0].PeakMillicores), 610, 625)
			c.checkBetween("the hole", r.Timelines[0].MissingSeconds, 30*minute, 32*minute)
			c.checkScalings("level", r.Backtests[0].Actual, "")
		})
	}
}
