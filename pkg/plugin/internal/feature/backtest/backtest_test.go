package backtest

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/demo/simulate"
)

func parse(t *testing.T, settings string) (change setting.Change) {
	t.Helper()
	if err := change.Parse(settings); err != nil {
		t.Fatal(err)
	}
	return change
}

func backtestFixture(s *fixture.Cluster) *backtest {
	cluster := measure.New(s.Index(), 0)
	past := timeline.Measure(cluster, s.Pods, timeline.Options{})[0].HPA
	return newBacktest(cluster, whatif.WorkloadOfHPA(cluster, past.HPA), past)
}

func trySettings(t *testing.T, b *backtest, settings string) *rerun {
	t.Helper()
	r, err := b.try(parse(t, settings))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// simulated returns a cluster with six hours of history under the settings of a change. The history comes from the
// pod-by-pod simulator in package simulate, and not from the loop under test.
func simulated(c setting.Change, demand func(float64) float64, adjust func(*simulate.World)) *fixture.Cluster {
	s := fixture.New().Request(ptr.Deref(c.Request, 400))
	s.HPA.Min, s.HPA.Max = ptr.Deref(c.Min, 2), ptr.Deref(c.Max, 20)
	s.HPA.Metrics[0].Target.Utilization = new(ptr.Deref(c.Target, 50))
	if c.UpWindow != nil || c.DownWindow != nil {
		s.HPA.Behavior = &snapshot.Behavior{
			Up: snapshot.ScalingRules{Window: c.UpWindow}, Down: snapshot.ScalingRules{Window: c.DownWindow},
		}
	}
	w := s.World(6*time.Hour, func(minute float64) float64 { return ptr.Deref(c.Load, 1) * demand(minute) })
	w.Scrape, w.Idle = 15, 10
	adjust(&w)
	return s.WithHistory(w)
}

// bursts is a demand that is high for three minutes out of twelve.
func bursts(minute float64) float64 {
	if int(minute)%12 >= 9 {
		return 1730
	}
	return 530
}

// The HPA's tolerance allows two different counts at the same load, so a prediction is sometimes off by a pod or two.
func TestABacktestPredictsAPodByPodSimulation(t *testing.T) {
	for name, world := range map[string]struct {
		demand func(float64) float64
		adjust func(*simulate.World)
	}{
		"a wave": {fixture.Wave(500, 1900, 50), func(*simulate.World) {}},
		"a step": {fixture.Steps(700, 100, 1650, 200, 700), func(*simulate.World) {}},
		"bursts": {bursts, func(*simulate.World) {}},
		"slow starts": {
			fixture.Wave(500, 1900, 50),
			func(w *simulate.World) { w.ReadyAfter, w.StartupUsage, w.StartupSeconds = 95, 700, 90 },
		},
		"a high idle cost": {fixture.Wave(300, 1100, 120), func(w *simulate.World) { w.Idle = 70 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := backtestFixture(simulated(setting.Change{}, world.demand, world.adjust))
			if !b.trusted() {
				t.Errorf("the replay is off by %.2f", b.fidelity.MeanError)
			}
			var errors []float64
			for _, settings := range []string{
				"target=35", "request=640m,target=85", "request=280m", "min=6,max=7", "up-window=120,target=45",
				"down-window=30", "down-window=15m", "load=1.5",
			} {
				want := backtestFixture(simulated(parse(t, settings), world.demand, world.adjust)).past.Actual.View
				got := trySettings(t, b, settings).figures
				off := math.Abs(got.MeanReplicas/want.MeanReplicas - 1)
				errors = append(errors, off)
				if off > 0.2 || math.Abs(float64(got.PeakReplicas-want.PeakReplicas)) > 2 {
					t.Errorf("%s: got a mean of %.2f and a peak of %d, want %.2f and %d",
						settings, got.MeanReplicas, got.PeakReplicas, want.MeanReplicas, want.PeakReplicas)
				}
			}
			slices.Sort(errors)
			if errors[len(errors)/2] > 0.05 {
				t.Errorf("the means are off by %.3f", errors)
			}
		})
	}
}

// The load never changes, so the HPA scales only on start-up spikes: first those of a rollout's pods, and then those of
// the pods that it added itself.
func TestARolloutsSpikeOvershootsWithoutAScaleUpWindow(t *testing.T) {
	b := backtestFixture(simulated(setting.Change{}, fixture.Steps(700), func(w *simulate.World) {
		w.StartupUsage, w.StartupSeconds, w.Rollouts = 500, 60, []int{3600, 14400}
	}))
	replayed := b.describeRun(b.replayed)
	actual := b.past.Actual.View
	if actual.PeakReplicas < 12 || replayed.View.PeakReplicas < 12 || !b.trusted() {
		t.Fatalf("it peaked at %d, and its replay at %d", actual.PeakReplicas, replayed.View.PeakReplicas)
	}
	if why := replayed.Scalings[0].Why; why != report.ForStartUp {
		t.Errorf("the first scaling is for %s", why)
	}
	byDemand := func(x, y timeline.LoadStep) int { return cmp.Compare(x.Demand, y.Demand) }
	if most := slices.MaxFunc(b.past.Load.Steps, byDemand).Demand; most > 1000 {
		t.Errorf("a demand of 700m reads as up to %.0fm", most)
	}
	if waiting := trySettings(t, b, "up-window=5m").figures; waiting.PeakReplicas != 4 {
		t.Errorf("with a window it peaks at %d", waiting.PeakReplicas)
	}
}

func TestTheReplayFollowsTheSettingsOfTheTime(t *testing.T) {
	s := simulated(parse(t, "target=25"), fixture.Steps(710), func(*simulate.World) {})
	*s.HPA.Metrics[0].Target.Utilization = 100
	b := backtestFixture(s)
	replayed, today := b.replayed.figures, b.today().figures
	if replayed.MeanReplicas < 7.9 || today.MeanReplicas > 2.1 {
		t.Errorf("replayed has %.2f, and today's %.2f", replayed.MeanReplicas, today.MeanReplicas)
	}
}

func TestALimitCapsWhatTheHPASees(t *testing.T) {
	b := backtestFixture(simulated(setting.Change{}, fixture.Steps(700, 60, 3000), func(*simulate.World) {}))
	// The limit of 400m is 100% of the request, so the utilization can never exceed a target of 100%.
	if r := trySettings(t, b, "limit=400m,target=100").figures; r.PeakReplicas != 4 || *r.SecondsNearLimit < 5*3600 {
		t.Errorf("got a peak of %d, and %.0fs near the limit", r.PeakReplicas, *r.SecondsNearLimit)
	}
}

func TestAQuotaBoundsABacktest(t *testing.T) {
	s := simulated(setting.Change{}, fixture.Steps(700), func(*simulate.World) {}).Quota("requests.cpu", 1600, 2400)
	b := backtestFixture(s)
	if r := trySettings(t, b, "load=3"); r.figures.PeakReplicas != 6 || r.quotaRefusal == nil || r.peakDesired <= 6 {
		t.Errorf("got %d of %d pods, and %+v", r.figures.PeakReplicas, r.peakDesired, r.quotaRefusal)
	}
	if r := trySettings(t, b, "load=1.3"); r.figures.PeakReplicas != 5 || r.quotaRefusal != nil {
		t.Errorf("within it: got %d pods, and %+v", r.figures.PeakReplicas, r.quotaRefusal)
	}
}

func TestATargetInMillicoresIgnoresTheRequest(t *testing.T) {
	s := fixture.New()
	s.HPA.Metrics[0].Target = snapshot.MetricValue{AverageMilli: new(int64(200))}
	b := backtestFixture(s.WithHistory(s.World(6*time.Hour, fixture.Wave(500, 1900, 120))))
	today, smaller := b.today().figures, trySettings(t, b, "request=100m").figures
	if !b.trusted() || smaller.MeanReplicas != today.MeanReplicas || *smaller.SecondsAboveRequest != smaller.Seconds {
		t.Errorf("got %+v and %+v", b.fidelity, smaller)
	}
}
