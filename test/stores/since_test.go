//go:build stores

package stores

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// asker puts one question about the last four hours, and fails on a gap in them.
type asker struct {
	*testing.T
	stack
	plugin plugintest.Program
}

func (a asker) ask(args ...string) plugintest.Report {
	r := plugintest.JSON[plugintest.Report](a, a.plugin, append(args, "--since=4h")...)
	if gaps := fmt.Sprint(r.Gaps); strings.Contains(gaps, "past use") || len(r.Timelines) != 1 {
		a.Fatalf("%s: %s", args, gaps)
	}
	return r
}

func (a asker) between(what string, got, least, most float64) {
	if a.Helper(); got < least || got > most {
		a.Errorf("%s is %.1f, want %.1f to %.1f", what, got, least, most)
	}
}

func TestEachStackTellsTheTruth(t *testing.T) {
	surge := during(-2*hour, -2*hour+10*minute, 920, constant(60))
	workloads := []*workload{
		pair("level", constant(617)), restarting(), pair("surges", surge), rolling(), flapping(), retargeted(),
		pair("held", constant(920)),
	}
	for name := range stacks {
		inEachStore(t, name, func(t *testing.T, stack stack) {
			a := asker{t, stack, history{stack: stack, workloads: workloads, from: -5 * hour}.serve(t)}
			a.aConstantLoad("level", 0)
			a.aConstantLoad("restarts", 1)
			a.aSurge()
			a.thePresent()
			a.aRollout()
			a.flapping()
			a.aBacktest()
			a.aChangedTarget()
		})
	}
}

func (a asker) aConstantLoad(name string, starts int) {
	r := a.ask("pod", "deploy/"+name)
	past := r.Timelines[0]
	a.between(name+": the peak", float64(past.PeakMillicores), 610, 625)
	a.between(name+": the steady use", float64(*past.SteadyMillicores), 610, 625)
	if len(past.Stretches)+len(past.Spikes) > 0 || len(past.Starts) != starts || (past.LagSeconds == 0) != a.ownTimes {
		a.Errorf("%s: got %+v", name, past)
	}
	if len(r.Backtests[0].Actual.Scalings) > 0 {
		a.Errorf("%s: got %+v", name, r.Backtests[0].Actual.Scalings)
	}
}

func (a asker) aSurge() {
	r := a.ask("pod", "deploy/surges")
	past := r.Timelines[0]
	a.between("the surge's peak", float64(past.PeakMillicores), 870, 925)
	a.between("its throttling", past.Throttling.PeakPercentOfPeriods, 58, 62)
	if len(past.Stretches) != 2 || r.Finding("startup-spike") != nil {
		a.Errorf("the surge: got %+v and %+v", past.Stretches, r.Findings)
	}
}

func (a asker) thePresent() {
	pods := plugintest.JSON[plugintest.Report](a, a.plugin, "pod", "deploy/held", "deploy/surges").Pods
	for _, pod := range pods {
		if !strings.HasPrefix(pod.Name, "held") {
			a.between("the throttling after a surge", pod.Throttling.PercentOfPeriods, 0, 0)
			continue
		}
		a.between("the present throttling", pod.Throttling.PercentOfPeriods, 58, 62)
		a.between("the wait for a CPU", pod.Waiting.PercentOfTime, 19, 28)
	}
	a.between("the number of pods", float64(len(pods)), 4, 4)
}

func (a asker) scalings(name string, run plugintest.Run, want string) {
	var got []string
	for _, s := range run.Scalings {
		got = append(got, fmt.Sprintf("%d>%d %s, ", s.From, s.To, s.Why))
	}
	if a.Helper(); strings.Join(got, "") != want {
		a.Errorf("%s: got %q, want %s", name, got, want)
	}
}

func (a asker) aRollout() {
	r := a.ask("hpa", "rolls")
	past := r.Timelines[0]
	if a.rebases != strings.Contains(fmt.Sprint(r.Gaps), "A start-up reads low") {
		a.Errorf("the rollout's gaps are %v", r.Gaps)
	}
	a.between("the start-up's peak", float64(past.PeakMillicores), 750, 960)
	a.between("the steady use", float64(*past.SteadyMillicores), 66, 74)
	if len(past.Spikes) != 4 || r.Finding("startup-spike") == nil || r.Finding("hpa-flapping") != nil {
		a.Errorf("the rollout: got %+v and %+v", past.Spikes, r.Findings)
	}
	a.scalings("rolls", r.Backtests[0].Actual, "2>4 startup-spike, 4>2 startup-spike, ")
}

func (a asker) flapping() {
	r := a.ask("hpa", "flaps")
	run := r.Backtests[0].Actual
	const atMax = 8 * 480
	a.between("the mean of replicas", run.MeanReplicas, 2+4*0.85*atMax/(4*hour), 2+4*1.15*atMax/(4*hour))
	a.between("the time at the maximum", run.SecondsAtMax, 0.85*atMax, 1.15*atMax)
	a.scalings("flaps", run, strings.Repeat("2>6 load, 6>2 load, ", 8))
	basis := r.Backtests[0].Basis
	if r.Finding("hpa-flapping") == nil || (basis.Replicas == "reported") != (a.state != noState) ||
		(basis.Reading == "reported") != (a.state == allState) {
		a.Errorf("flaps: got %+v and %+v", r.Findings, basis)
	}
}

// With a window that outlasts each dip, the HPA stays at its maximum from the first wave until after the last.
func (a asker) aBacktest() {
	past := a.ask("hpa", "flaps", "--what-if=down-window=15m").Backtests[0]
	a.between("the replay's mean, of the real one", past.Replayed.MeanReplicas/past.Actual.MeanReplicas, 0.85, 1.15)
	least := 115.0 * minute
	if a.rebases {
		least -= 15 * minute // New pods lack their first readings, so the first wave may read a pod short.
	}
	a.between("the time at the maximum with the change", past.Changed.SecondsAtMax, least, 126*minute)
	if !past.Fidelity.Near {
		a.Errorf("the replay is far off: %+v", past.Replayed)
	}
}

func (a asker) aChangedTarget() {
	past := a.ask("hpa", "retargeted").Backtests[0]
	if a.state == allState {
		a.scalings("retargeted", past.Actual, "2>4 setting, ")
	} else if past.Basis.Target != "assumed" {
		a.Errorf("the target is %q", past.Basis.Target)
	}
}

func TestWhatAStoreLacksOrRefuses(t *testing.T) {
	for name, limit := range map[string]string{
		"kube-prometheus": "--query.max-samples=6000", "victoria": "-search.maxPointsPerTimeseries=300",
	} {
		inEachStore(t, name, func(t *testing.T, stack stack) {
			h := history{
				stack: stack, workloads: []*workload{pair("level", constant(617))}, flags: []string{limit},
				from: -6 * hour, outage: [2]int{-3 * hour, -3*hour + 30*minute},
			}
			a := asker{t, h.stack, h.serve(t)}
			r := plugintest.JSON[plugintest.Report](t, a.plugin, "hpa", "level", "--since=7d")
			gaps := fmt.Sprint(r.Gaps)
			if !regexp.MustCompile(`has only the last 6(\.\d)? h of the 7 days`).MatchString(gaps) ||
				strings.Contains(gaps, "partial") {
				t.Fatalf("got %s", gaps)
			}
			a.between("the peak", float64(r.Timelines[0].PeakMillicores), 610, 625)
			a.between("the hole", r.Timelines[0].MissingSeconds, 30*minute, 32*minute)
			a.scalings("level", r.Backtests[0].Actual, "")
		})
	}
}
