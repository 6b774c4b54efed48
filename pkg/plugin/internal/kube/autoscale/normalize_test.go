package autoscale_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestNormalize(t *testing.T) {
	type (
		behavior = snapshot.Behavior
		rules    = snapshot.ScalingRules
	)
	tenPercent, twoPods := snapshot.Policy{Percent: true, Value: 10, Period: 60}, snapshot.Policy{Value: 2, Period: 60}
	by := func(selection string, policies ...snapshot.Policy) rules {
		return rules{Select: selection, Policies: policies}
	}
	proposed := func(replicas int32, ago time.Duration) autoscale.Memory {
		return autoscale.Memory{Recommendations: []autoscale.Recommendation{{Replicas: replicas, Ago: ago}}}
	}
	moved := func(change int32, ago time.Duration) autoscale.Memory {
		return autoscale.Memory{Rescales: []autoscale.Rescale{{Change: change, Ago: ago}}}
	}
	for name, c := range map[string]struct {
		current, proposal int32
		behavior          *behavior
		memory            autoscale.Memory
		want              int32
		limit             autoscale.Limit
	}{
		"without behavior it doubles": {current: 10, proposal: 50, want: 20, limit: autoscale.ScaleUpLimit},
		"or goes to four":             {current: 1, proposal: 50, want: 4, limit: autoscale.ScaleUpLimit},
		"an empty behavior adds four": {
			current: 1, proposal: 50, behavior: &behavior{}, want: 5, limit: autoscale.ScaleUpLimit,
		},
		"the maximum": {current: 80, proposal: 500, want: 100, limit: autoscale.TooMany},
		"the minimum": {current: 5, proposal: 0, want: 1, limit: autoscale.TooFew},
		"a higher proposal in the window holds": {
			current: 8, proposal: 2, memory: proposed(6, 299*time.Second), want: 6, limit: autoscale.WithinRange,
		},
		"an older one does not": {
			current: 8, proposal: 2, memory: proposed(6, 301*time.Second), want: 2, limit: autoscale.WithinRange,
		},
		"without behavior it can even grow": {
			current: 4, proposal: 2, memory: proposed(7, time.Minute), want: 7, limit: autoscale.WithinRange,
		},
		"with behavior it cannot": {
			current: 4, proposal: 2, behavior: &behavior{}, memory: proposed(7, time.Minute), want: 4,
			limit: autoscale.WithinRange,
		},
		"a scale-up window takes the lowest": {
			current: 2, proposal: 6, behavior: &behavior{Up: rules{Window: new(snapshot.Seconds(120))}},
			memory: proposed(3, time.Minute), want: 3, limit: autoscale.WithinRange,
		},
		"10% of 50 is six more in float64": {
			current: 50, proposal: 100, behavior: &behavior{Up: by("", tenPercent)}, want: 56,
			limit: autoscale.ScaleUpLimit,
		},
		"Min takes the smaller step up": {
			current: 50, proposal: 100, behavior: &behavior{Up: by("Min", tenPercent, twoPods)}, want: 52,
			limit: autoscale.ScaleUpLimit,
		},
		"Max takes the larger step down": {
			current: 50, proposal: 1, behavior: &behavior{Down: by("Max", tenPercent, twoPods)}, want: 45,
			limit: autoscale.ScaleDownLimit,
		},
		"Disabled takes none": {
			current: 50, proposal: 1, behavior: &behavior{Down: by("Disabled")}, want: 50,
			limit: autoscale.ScaleDownLimit,
		},
		"a recent step uses up the policy": {
			current: 5, proposal: 20, behavior: &behavior{Up: by("", twoPods)}, memory: moved(+1, 30*time.Second),
			want: 6, limit: autoscale.ScaleUpLimit,
		},
		"a recent step the other way adds to it": {
			current: 5, proposal: 20, behavior: &behavior{Up: by("", twoPods)}, memory: moved(-3, 30*time.Second),
			want: 10, limit: autoscale.ScaleUpLimit,
		},
	} {
		in := reconcile(nil, average(1))
		in.Current, in.HPA.Behavior, in.Memory = c.current, c.behavior, c.memory
		in.Settings.Tolerance = 0
		in.Modelled = proposing(c.proposal)
		if got := replay(in).Normalized; got.Replicas != c.want || got.Limit != c.limit {
			t.Errorf("%s: got %+v, want %d and %s", name, got, c.want, c.limit)
		}
	}
}

func TestInferMemoryReadsRescalesFromEvents(t *testing.T) {
	rescaled := func(message string, ago time.Duration) snapshot.Event {
		return snapshot.Event{Reason: "SuccessfulRescale", Message: message, Last: now.Add(-ago)}
	}
	hpa := &snapshot.HPA{Status: &snapshot.HPAStatus{Current: new(int32(7)), Desired: new(int32(7))}}
	got := autoscale.InferMemory(hpa, 7, []snapshot.Event{
		rescaled("New size: 7; reason: cpu", 10*time.Second),
		rescaled("New size: 4; reason: cpu", time.Minute),
	}, now)
	want := autoscale.Memory{
		Recommendations: []autoscale.Recommendation{{Replicas: 7, Ago: time.Second}},
		Rescales:        []autoscale.Rescale{{Change: 3, Ago: 10 * time.Second}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
