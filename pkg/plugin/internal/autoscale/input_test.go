package autoscale_test

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type pod = *snapshot.Pod

// ready is an hour-old pod with one container, in millicores.
func ready(usage, request int64) pod {
	p := &snapshot.Pod{
		Phase: snapshot.Running, StartedAt: now.Add(-time.Hour),
		Ready: &snapshot.Condition{Status: "True", Changed: now.Add(-time.Hour)},
		Usage: []snapshot.Sample{{Time: now, Window: 15}},
	}
	return withContainer(p, "app", snapshot.App, usage, &request)
}

func withContainer(p pod, name string, role snapshot.Role, usage int64, request *int64) pod {
	p.Containers = append(p.Containers, snapshot.Container{Name: name, Role: role, Resources: snapshot.Resources{Request: request}})
	if role != snapshot.Init {
		p.Usage[0].Containers = append(p.Usage[0].Containers, snapshot.ContainerUsage{Name: name, Nanocores: new(usage * 1e6)})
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

func aged(p pod, age time.Duration, readiness string, changedAgo time.Duration) pod {
	p.StartedAt, p.Ready = now.Add(-age), &snapshot.Condition{Status: readiness, Changed: now.Add(-changedAgo)}
	return p
}

func alike(count int, usage, request int64) []pod {
	pods := make([]pod, count)
	for i := range pods {
		pods[i] = ready(usage, request)
	}
	return pods
}

func utilization(percent int64) snapshot.Metric {
	return snapshot.Metric{Type: snapshot.ResourceMetric, Name: snapshot.CPU, Target: snapshot.MetricValue{Utilization: &percent}}
}

func ofContainer(name string, percent int64) snapshot.Metric {
	m := utilization(percent)
	m.Type, m.Container = snapshot.ContainerResourceMetric, name
	return m
}

func average(millicores int64) snapshot.Metric {
	return snapshot.Metric{Type: snapshot.ResourceMetric, Name: snapshot.CPU, Target: snapshot.MetricValue{AverageMilli: &millicores}}
}

// reconcile has a replica for each pod, the default flags, and room to move either way.
func reconcile(pods []pod, metrics ...snapshot.Metric) *autoscale.Input {
	return &autoscale.Input{
		HPA:      &snapshot.HPA{Min: 1, Max: 100, Metrics: metrics},
		Settings: autoscale.SettingsOf(snapshot.New()),
		Now:      now, Current: int32(len(pods)), Pods: pods, SamplesKnown: true,
	}
}
