package autoscale_test

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type pod = *snapshot.Pod

// ready returns an hour-old Ready pod with one container. The usage and the request are in millicores.
func ready(usage, request int64) pod {
	p := &snapshot.Pod{
		Phase: snapshot.Running, StartedAt: now.Add(-time.Hour),
		Ready: &snapshot.Condition{Status: "True", Changed: now.Add(-time.Hour)},
		Usage: []snapshot.Sample{{Time: now, Window: 15}},
	}
	return withContainer(p, "app", snapshot.App, usage, &request)
}

func withContainer(p pod, name string, role snapshot.Role, usage int64, request *int64) pod {
	container := snapshot.Container{Name: name, Role: role, Resources: snapshot.Resources{Request: request}}
	p.Containers = append(p.Containers, container)
	if role != snapshot.Init {
		used := snapshot.ContainerUsage{Name: name, Nanocores: new(usage * 1e6)}
		p.Usage[0].Containers = append(p.Usage[0].Containers, used)
	}
	return p
}

func edited(p pod, edit func(pod)) pod {
	edit(p)
	return p
}

func unsampled(request int64) pod {
	return edited(ready(0, request), func(p pod) { p.Usage = nil })
}

func starting(usage, request int64) pod {
	return aged(ready(usage, request), time.Minute, "False", time.Minute)
}

// aged sets the pod's age, the status of its Ready condition, and how long ago that status changed.
func aged(p pod, age time.Duration, readiness string, changedAgo time.Duration) pod {
	p.StartedAt, p.Ready = now.Add(-age), &snapshot.Condition{Status: readiness, Changed: now.Add(-changedAgo)}
	return p
}

func readyPods(count int, usage, request int64) []pod {
	pods := make([]pod, count)
	for i := range pods {
		pods[i] = ready(usage, request)
	}
	return pods
}

func utilization(percent int64) snapshot.Metric {
	return ofCPU(snapshot.MetricValue{Utilization: &percent})
}

func ofContainer(name string, percent int64) snapshot.Metric {
	m := utilization(percent)
	m.Type, m.Container = snapshot.ContainerResourceMetric, name
	return m
}

func average(millicores int64) snapshot.Metric {
	return ofCPU(snapshot.MetricValue{AverageMilli: &millicores})
}

func ofCPU(target snapshot.MetricValue) snapshot.Metric {
	return snapshot.Metric{Type: snapshot.ResourceMetric, Name: snapshot.CPU, Target: target}
}

// reconcile returns an input with one replica for each pod, the default flags, and 1 to 100 allowed replicas.
func reconcile(pods []pod, metrics ...snapshot.Metric) *input {
	return &input{
		autoscale.Controller{
			HPA:      &snapshot.HPA{Min: 1, Max: 100, Metrics: metrics},
			Settings: autoscale.SettingsOf(snapshot.New()),
			Now:      now,
		},
		autoscale.Observation{Current: int32(len(pods)), Pods: pods, SamplesKnown: true},
	}
}

// input is a controller together with the observation for its next reconcile.
type input struct {
	autoscale.Controller
	autoscale.Observation
}

// replay runs one reconcile without changing the controller's memory.
func replay(in *input) autoscale.Decision { return in.Fork().Reconcile(in.Observation) }

// proposing returns a modelled load that proposes exactly the given replicas, provided that the tolerance is zero.
func proposing(replicas int32) []*autoscale.Tally {
	justUnder := max(0, 1000*int64(replicas)-1) // A ratio of exactly 1 would keep the current count.
	return []*autoscale.Tally{{Target: 1000, Shared: true, Ready: autoscale.Group{Count: 1, Usage: justUnder}}}
}
