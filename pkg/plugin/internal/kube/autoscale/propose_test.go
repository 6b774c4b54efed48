package autoscale_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestProposal(t *testing.T) {
	withSidecar := func() []pod {
		return []pod{withContainer(ready(30, 20), "proxy", snapshot.Sidecar, 0, new(int64(100)))}
	}
	podLevel := func() []pod {
		return []pod{edited(ready(100, 50), func(p pod) {
			p.PodLevel = &snapshot.PodLevel{Resources: snapshot.Resources{Request: new(int64(200))}, HasRequests: true}
			p.Overhead.Request = new(int64(50))
		})}
	}
	for name, c := range map[string]struct {
		pods            []pod
		metric          snapshot.Metric
		minor           int
		reading, second int64
		replicas        int32
		hold            autoscale.Hold
	}{
		"the reading is truncated": {
			pods: readyPods(5, 17, 300), metric: utilization(75), reading: 5, replicas: 1,
		},
		"the count is rounded up": {
			pods: readyPods(3, 500, 1000), metric: utilization(30), reading: 50, replicas: 5,
		},
		"sums are divided, not shares averaged": {
			pods: []pod{ready(100, 100), ready(100, 900)}, metric: utilization(50), reading: 20, replicas: 1,
		},
		"one hot pod does not decide": {
			pods: append(readyPods(4, 10, 100), ready(200, 100)), metric: utilization(50), reading: 48, replicas: 5,
			hold: autoscale.WithinTolerance,
		},
		"exactly 10% above holds": {
			pods: readyPods(2, 55, 100), metric: utilization(50), reading: 55, replicas: 2,
			hold: autoscale.WithinTolerance,
		},
		"exactly 10% above grew before 1.33": {
			pods: readyPods(2, 55, 100), metric: utilization(50), minor: 32, reading: 55, replicas: 3,
		},
		"exactly 10% below holds": {
			pods: readyPods(20, 45, 100), metric: utilization(50), reading: 45, replicas: 20,
			hold: autoscale.WithinTolerance,
		},
		"float64 can add a replica": {
			pods: readyPods(25, 14, 100), metric: utilization(50), reading: 14, replicas: 8,
		},
		"an average value ignores requests": {
			pods: readyPods(3, 300, 1), metric: average(200), reading: 300, replicas: 5,
		},
		"a sidecar's request counts": {
			pods: withSidecar(), metric: utilization(60), reading: 25, replicas: 1,
		},
		"a sidecar's request did not before 1.29": {
			pods: withSidecar(), metric: utilization(60), minor: 28, reading: 150, replicas: 3,
		},
		"a container metric sees one container": {
			pods: withSidecar(), metric: ofContainer("app", 60), reading: 150, replicas: 3,
		},
		"an init container needs no request": {
			pods: []pod{withContainer(ready(100, 100), "migrate", snapshot.Init, 0, nil)}, metric: utilization(50),
			reading: 100, replicas: 2,
		},
		"a pod-level request and overhead count": {pods: podLevel(), metric: utilization(50), reading: 40, replicas: 1},
		"they did not before 1.34": {
			pods: podLevel(), metric: utilization(50), minor: 33, reading: 200, replicas: 4,
		},
		"each container's use is rounded up": {
			pods: []pod{edited(withContainer(ready(0, 5), "logs", snapshot.App, 0, new(int64(5))), func(p pod) {
				*p.Usage[0].Containers[0].Nanocores, *p.Usage[0].Containers[1].Nanocores = 1, 1
			})}, metric: utilization(50), reading: 20, replicas: 1,
		},
		"starting pods count as idle on the way up": {
			pods: []pod{ready(150, 100), starting(900, 100)}, metric: utilization(50), reading: 150, second: 75,
			replicas: 3,
		},
		"starting pods can cancel growth": {
			pods: []pod{ready(80, 100), starting(900, 100)}, metric: utilization(50), reading: 80, second: 40,
			replicas: 2, hold: autoscale.Reversed,
		},
		"starting pods are left out on the way down": {
			pods: append(readyPods(2, 20, 100), starting(900, 100)), metric: utilization(50), reading: 20, replicas: 1,
		},
		"an unsampled pod counts as full on the way down": {
			pods: append(readyPods(3, 10, 100), unsampled(100)), metric: utilization(50), reading: 10, second: 32,
			replicas: 3,
		},
		"or as on target, where that is higher": {
			pods: append(readyPods(3, 20, 100), unsampled(100)), metric: utilization(300), reading: 20, second: 90,
			replicas: 2,
		},
		"which it did not before 1.26": {
			pods: append(readyPods(3, 20, 100), unsampled(100)), metric: utilization(300), minor: 25, reading: 20,
			second: 40, replicas: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := reconcile(c.pods, c.metric)
			in.Settings.Minor = cmp.Or(c.minor, in.Settings.Minor)
			m := replay(in).Metrics[0]
			if m.Proposal == nil {
				t.Fatalf("failed with %s", m.Failure)
			}
			p, second := m.Proposal, int64(0)
			if p.Second != nil {
				second = p.Second.Reading
			}
			if p.First.Reading != c.reading || second != c.second || p.Replicas != c.replicas || p.Hold != c.hold {
				t.Errorf("got reading %d, second pass %d, %d replicas, hold %d; want %d, %d, %d, %d",
					p.First.Reading, second, p.Replicas, p.Hold, c.reading, c.second, c.replicas, c.hold)
			}
		})
	}
}

func TestSecondPassNeverMovesAgainstTheRatio(t *testing.T) {
	in := reconcile(append(readyPods(5, 30, 100), unsampled(100)), utilization(50))
	in.Current = 3 // There are more pods than replicas, as during a rollout's surge.
	if p := replay(in).Metrics[0].Proposal; p.Hold != autoscale.WrongWay || p.Replicas != 3 {
		t.Errorf("got %+v, want it held at 3", p)
	}
}

func TestPodClass(t *testing.T) {
	busy := func() pod { return ready(50, 100) }
	for name, c := range map[string]struct {
		pod  pod
		want autoscale.Class
	}{
		"terminating": {edited(busy(), func(p pod) { p.Deleting = true }), autoscale.Ignored},
		"failed": {
			edited(busy(), func(p pod) { p.Phase = snapshot.Failed }), autoscale.Ignored,
		},
		"succeeded, with no sample": {
			edited(unsampled(100), func(p pod) { p.Phase = snapshot.Succeeded }), autoscale.Missing,
		},
		"pending, with no sample": {
			edited(unsampled(100), func(p pod) { p.Phase = snapshot.Pending }), autoscale.Unready,
		},
		"no Ready condition":             {edited(busy(), func(p pod) { p.Ready = nil }), autoscale.Unready},
		"young and not Ready":            {starting(50, 100), autoscale.Unready},
		"young and of unknown readiness": {aged(busy(), time.Minute, "Unknown", time.Minute), autoscale.Ready},
		"sampled partly before Ready":    {aged(busy(), time.Minute, "True", 14*time.Second), autoscale.Unready},
		"sampled wholly after Ready":     {aged(busy(), time.Minute, "True", 15*time.Second), autoscale.Ready},
		"old and never Ready": {
			aged(busy(), time.Hour, "False", time.Hour-29*time.Second), autoscale.Unready,
		},
		"old and no longer Ready": {
			aged(busy(), time.Hour, "False", time.Hour-30*time.Second), autoscale.Ready,
		},
		"old and Ready only a moment ago": {aged(busy(), 5*time.Minute, "True", time.Second), autoscale.Ready},
	} {
		if got := replay(reconcile([]pod{c.pod}, utilization(50))).Metrics[0].Members[0].Class; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFailure(t *testing.T) {
	lacking := func() pod { return withContainer(ready(50, 100), "logs", snapshot.App, 1, nil) }
	for name, c := range map[string]struct {
		pods   []pod
		metric snapshot.Metric
		want   autoscale.Failure
	}{
		"no samples":                    {[]pod{unsampled(100)}, utilization(50), autoscale.NoMetrics},
		"only starting pods":            {[]pod{starting(50, 100)}, utilization(50), autoscale.NoReadyMetrics},
		"a container without a request": {[]pod{lacking()}, utilization(50), autoscale.MissingRequest},
		"even in a pod that is ignored": {
			[]pod{ready(50, 100), edited(lacking(), func(p pod) { p.Deleting = true })}, utilization(50),
			autoscale.MissingRequest,
		},
		"but not for an average value":       {[]pod{lacking()}, average(50), ""},
		"nor for another container's metric": {[]pod{lacking()}, ofContainer("app", 50), ""},
		"requests of zero":                   {readyPods(2, 50, 0), utilization(50), autoscale.NothingToCompare},
		"a container that no pod has": {
			readyPods(2, 50, 100), ofContainer("web", 50), autoscale.ContainerAbsent,
		},
		"a target of zero": {readyPods(2, 50, 100), utilization(0), autoscale.InvalidTarget},
	} {
		if got := replay(reconcile(c.pods, c.metric)).Metrics[0].Failure; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOutcome(t *testing.T) {
	queue := func(reading *int64) snapshot.Metric {
		return snapshot.Metric{
			Type: snapshot.ExternalMetric, Name: "queue",
			Target:   snapshot.MetricValue{AverageMilli: new(int64(30_000))},
			Reported: snapshot.MetricValue{AverageMilli: reading},
		}
	}
	also := func(m snapshot.Metric) func(*input) {
		return func(in *input) { in.HPA.Metrics = append(in.HPA.Metrics, m) }
	}
	for name, c := range map[string]struct {
		usage   int64
		edit    func(*input)
		outcome autoscale.Outcome
		desired int32
	}{
		"zero replicas switch it off":  {100, func(in *input) { in.Current = 0 }, autoscale.Disabled, 0},
		"above max, whatever the load": {100, func(in *input) { in.HPA.Max = 3 }, autoscale.AboveMax, 3},
		"below min, whatever the load": {500, func(in *input) { in.HPA.Min = 5 }, autoscale.BelowMin, 5},
		"shared pods stop it":          {100, func(in *input) { in.Ambiguous = true }, autoscale.Ambiguous, 4},
		"they did not before 1.26": {
			100, func(in *input) { in.Ambiguous, in.Settings.Minor = true, 25 }, autoscale.Computed, 8,
		},
		"the largest proposal wins":           {10, also(queue(new(int64(45_000)))), autoscale.Computed, 6},
		"a failed metric blocks shrinking":    {10, also(ofContainer("web", 50)), autoscale.ScaleDownBlocked, 4},
		"but not growth":                      {100, also(ofContainer("web", 50)), autoscale.Computed, 8},
		"an unseen metric leaves it unknown":  {100, also(queue(nil)), autoscale.Undetermined, 4},
		"with no working metric nothing goes": {100, func(in *input) { in.Pods = nil }, autoscale.AllMetricsFailed, 4},
	} {
		in := reconcile(readyPods(4, c.usage, 100), utilization(50))
		c.edit(in)
		if d := replay(in); d.Outcome != c.outcome || d.Desired != c.desired {
			t.Errorf("%s: got %s and %d, want %s and %d", name, d.Outcome, d.Desired, c.outcome, c.desired)
		}
	}
}
