package autoscale_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// runTenMinutes reconciles for ten minutes with the given proposals, and returns the changes to the replica count.
func runTenMinutes(in *input, proposal func(elapsed time.Duration) int32) (changes string) {
	in.Settings.Tolerance = 0
	for elapsed := time.Duration(0); elapsed < 10*time.Minute; elapsed += in.Tick() {
		d := in.Reconcile(autoscale.Observation{Current: in.Current, Modelled: proposing(proposal(elapsed))})
		if d.Desired != in.Current {
			in.Current = d.Desired
			changes += fmt.Sprintf("%d at %s; ", d.Desired, elapsed)
		}
	}
	return changes
}

func TestTheControllerRemembersItsOwnPast(t *testing.T) {
	burst := func(elapsed time.Duration) int32 {
		if elapsed < time.Minute {
			return 9
		}
		return 2
	}
	twoAMinute := snapshot.ScalingRules{Policies: []snapshot.Policy{{Value: 2, Period: 60}}}
	for name, c := range map[string]struct {
		behavior *snapshot.Behavior
		proposal func(time.Duration) int32
		want     string
	}{
		"a burst is held for the window": {nil, burst, "4 at 0s; 8 at 15s; 9 at 30s; 2 at 6m0s; "},
		"a policy counts its earlier steps": {
			&snapshot.Behavior{Up: twoAMinute},
			func(time.Duration) int32 { return 7 },
			"4 at 0s; 6 at 1m0s; 7 at 2m0s; ",
		},
		"a scale-up window outlasts a later burst": {
			&snapshot.Behavior{Up: snapshot.ScalingRules{Window: new(snapshot.Seconds(120))}},
			func(elapsed time.Duration) int32 { return burst((elapsed - 3*time.Minute).Abs() * 2) },
			"",
		},
	} {
		in := reconcile(nil, average(1))
		in.Current, in.HPA.Behavior = 2, c.behavior
		if got := runTenMinutes(in, c.proposal); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAForkHasItsOwnMemory(t *testing.T) {
	in := reconcile(readyPods(4, 100, 100), utilization(50))
	in.Reconcile(in.Observation)
	fork := in.Fork()
	fork.Tick()
	originalChanged := !in.Now.Equal(now) || in.Memory.Recommendations[0].Ago != 0
	if originalChanged || fork.Memory.Recommendations[0].Ago != 15*time.Second {
		t.Errorf("the original has %+v, and the fork %+v", in.Memory, fork.Memory)
	}
}
