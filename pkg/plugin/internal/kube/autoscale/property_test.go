package autoscale_test

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// anyReconcile draws a random input. Its first pod is ready, so the metric always gives a proposal.
func anyReconcile(t *rapid.T) *input {
	usage, request := rapid.Int64Range(0, 2000), rapid.Int64Range(1, 1000)
	pods := []pod{ready(usage.Draw(t, "usage"), request.Draw(t, "request"))}
	for range rapid.IntRange(0, 12).Draw(t, "more pods") {
		u, r := usage.Draw(t, "usage"), request.Draw(t, "request")
		kinds := []pod{ready(u, r), ready(u, r), starting(u, r), unsampled(r)}
		pods = append(pods, rapid.SampledFrom(kinds).Draw(t, "pod"))
	}
	target := rapid.Int64Range(1, 300).Draw(t, "target")
	in := reconcile(pods, rapid.SampledFrom([]snapshot.Metric{utilization(target), average(target)}).Draw(t, "metric"))
	in.HPA.Min = rapid.Int32Range(1, 6).Draw(t, "min")
	in.HPA.Max = in.HPA.Min + rapid.Int32Range(0, 20).Draw(t, "range")
	in.HPA.Behavior = rapid.SampledFrom([]*snapshot.Behavior{nil, {}}).Draw(t, "behavior")
	in.Settings.Minor = rapid.IntRange(21, 36).Draw(t, "minor")
	return in
}

func TestDecisionStaysWithinMinAndMax(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := anyReconcile(t)
		if d := replay(in); d.Desired < in.HPA.Min || d.Desired > in.HPA.Max {
			t.Fatalf("%d is outside %d..%d", d.Desired, in.HPA.Min, in.HPA.Max)
		}
	})
}

func TestOrderOfPodsDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := anyReconcile(t)
		want := replay(in).Desired
		in.Pods = rapid.Permutation(in.Pods).Draw(t, "order")
		if got := replay(in).Desired; got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestThresholdsAreWhereTheProposalChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := anyReconcile(t)
		m := replay(in).Metrics[0]
		at := func(usage int64) *autoscale.Proposal {
			for _, member := range m.Members {
				if member.Class == autoscale.Ready {
					*member.Pod.Usage[0].Containers[0].Nanocores = usage * 1e6
					usage = 0 // The first ready pod gets all of the usage.
				}
			}
			return replay(in).Metrics[0].Proposal
		}
		scalesUp := func(p *autoscale.Proposal) bool { return p.First.Ratio > 1 && p.Replicas > in.Current }
		scalesDown := func(p *autoscale.Proposal) bool { return p.First.Ratio < 1 && p.Replicas < in.Current }
		if !scalesUp(at(m.Up.Usage)) || scalesUp(at(m.Up.Usage-1)) {
			t.Fatalf("%dm is not the least use that grows", m.Up.Usage)
		}
		if m.Down == nil && scalesDown(at(0)) {
			t.Fatal("it shrinks at no use, but has no threshold")
		}
		if m.Down != nil && (!scalesDown(at(m.Down.Usage)) || scalesDown(at(m.Down.Usage+1))) {
			t.Fatalf("%+v is not the most use that shrinks", m.Down)
		}
	})
}

// The controller that uses Scale also skips reconciles while it has converged, as a backtest does.
func TestScaleDecidesAsReconcileDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		full := reconcile(nil, utilization(50))
		full.HPA.Min, full.HPA.Max = rapid.Int32Range(1, 5).Draw(t, "min"), rapid.Int32Range(5, 30).Draw(t, "max")
		rules := rapid.Custom(func(t *rapid.T) snapshot.ScalingRules {
			return snapshot.ScalingRules{
				Window:   new(snapshot.Seconds(rapid.IntRange(0, 200).Draw(t, "window"))),
				Select:   rapid.SampledFrom([]string{"", "", autoscale.SelectDisabled}).Draw(t, "select"),
				Policies: []snapshot.Policy{{Value: rapid.Int32Range(1, 9).Draw(t, "pods"), Period: 60}},
			}
		})
		if rapid.Bool().Draw(t, "behavior") {
			full.HPA.Behavior = &snapshot.Behavior{Up: rules.Draw(t, "up"), Down: rules.Draw(t, "down")}
		}
		quick := full.Fork()
		current := rapid.Int32Range(1, 40).Draw(t, "current")
		for _, proposal := range rapid.SliceOfN(rapid.Int32Range(0, 40), 1, 12).Draw(t, "proposals") {
			tallies := proposing(proposal)
			var converged bool
			var skipped time.Duration
			for left := rapid.IntRange(1, 30).Draw(t, "reconciles"); left > 0; left-- {
				skipped += full.Tick()
				want := full.Reconcile(autoscale.Observation{Current: current, Modelled: tallies}).Desired
				if !converged || left == 1 {
					quick.Wait(skipped)
					current, converged = quick.Scale(current, tallies[0])
					skipped = 0
				}
				if current != want {
					t.Fatalf("got %d, want %d", current, want)
				}
			}
		}
	})
}
