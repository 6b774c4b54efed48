//go:build stores

package stores

import (
	"math"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func withoutHPA(w *workload) *workload {
	w.maxReplicas = 0
	return w
}

// aroundTheScreen returns workloads that the screen can pass, and others that differ from those in one way.
func aroundTheScreen() (all []*workload) {
	const fits, then = 240, -20*hour + 20
	rolledOut := func(name string, limit, startUp float64) *workload {
		w := withoutHPA(newWorkload(name))
		w.limit = limit
		for range 2 {
			w.add(0, longAgo, then+30, constant(fits))
			w.add(1, then, seriesEnd, during(then, then+40, startUp, constant(fits)))
		}
		return w
	}
	smallest := func(w *workload) *workload {
		w.request = 50
		return w
	}
	scaledDown := withoutHPA(twoPods("scaled-down", constant(fits)))
	scaledDown.add(0, longAgo, then, constant(fits))
	briefPod := withoutHPA(twoPods("brief-pod", constant(fits)))
	briefPod.add(0, then, then+10*minute, constant(880))
	return []*workload{
		withoutHPA(twoPods("kept", constant(fits))),
		rolledOut("kept-after-rollout", 0, fits),
		smallest(twoPods("kept-under-hpa", constant(10))),

		withoutHPA(twoPods("roomy", constant(150))),
		withoutHPA(twoPods("spiky", during(then, then+4*minute, 880, constant(fits)))),
		withoutHPA(twoPods("short", during(then, then+25*minute, 640, constant(fits)))),
		rolledOut("spiky-start", limitMillicores, 890),
		twoPods("roomy-under-hpa", constant(10)),
		scaledDown,
		briefPod,
	}
}

func TestTheScreenSavesReadsAndChangesNoAdvice(t *testing.T) {
	for _, name := range []string{"prometheus chart", "victoria"} {
		inEachStore(t, name, func(t *testing.T, s stack) {
			workloads := aroundTheScreen()
			store := history{stack: s, workloads: workloads, from: -2*day - hour}.serveCounting(t)
			all := plugintest.JSON[plugintest.Report](t, store.Program, "-A", "--tune", "--since=2d")
			// At this step, a history comes in two pieces.
			if got, want := store.rawReads.Load(), int64(2*(len(workloads)-3)); got != want {
				t.Errorf("it sent %d queries for raw counters, want %d", got, want)
			}
			if all.Totals.Workloads != len(workloads) || all.Totals.Changed < 5 {
				t.Errorf("got %+v", all.Totals)
			}
			for _, got := range all.Backtests {
				name := got.Workload.Name
				if got.Screened != strings.HasPrefix(name, "kept") {
					t.Errorf("%s: screened is %t", name, got.Screened)
				}
				alone := plugintest.JSON[plugintest.Report](t, store.Program, "deploy/"+name, "--tune", "--since=2d")
				want := alone.Backtests[0]
				apart := math.Abs(got.Requested.TodayMillicores/want.Requested.TodayMillicores - 1)
				if got.Advice() != want.Advice() || got.Short != want.Short || apart > 0.01 {
					t.Errorf("%s: got %s for %+v, and alone %s for %+v",
						name, got.Advice(), got.Requested, want.Advice(), want.Requested)
				}
			}
		})
	}
}
