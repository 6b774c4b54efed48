package demo

import (
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/demo/simulate"
)

const (
	// weekOf is the HPA that gets a past. A test cluster does not live long enough to record one.
	weekOf       = "steady"
	minute, day  = 60, 24 * 3600
	demoWeek     = 7 * day * time.Second
	shortestDemo = time.Hour
)

// Lengthen gives one of the demo's workloads a simulated history, if an hour or more is asked for. That ends with
// a rollout to its real pods.
func Lengthen(facts *snapshot.Snapshot, since time.Duration) {
	history := facts.History
	i := slices.IndexFunc(facts.HPAs, func(h *snapshot.HPA) bool { return h.Name == weekOf })
	if since < shortestDemo || history.To.Sub(history.From) >= shortestDemo || i < 0 {
		return
	}
	history.From = history.To.Add(-min(since, demoWeek))
	hpa := facts.HPAs[i]
	pods := (&snapshot.Subject{Object: hpa.TargetObject()}).Among(facts.Pods)
	seconds := int(pods[0].StartedAt.Sub(history.From).Seconds())
	subject := simulate.World{
		From: history.From, Seconds: seconds, Scrape: minute,
		HPA: hpa, Container: pods[0].Containers[0], Replicas: hpa.Min,
		Demand: func(second int) float64 { return demoDemand(seconds - second) },
		Idle:   8, Burn: 150, BurnFor: 45, ReadyAfter: 10,
		Rollouts: []int{(seconds - 5*day/4) / 5 * 5, (seconds - 17*day/4) / 5 * 5},
	}.Run()
	end := float64(history.To.Unix())
	past := subject.HPA
	for _, levels := range []snapshot.GaugeSeries{past.Current, past.Min, past.Max, past.Metrics[0].Target} {
		levels[len(levels)-1][1] = end
	}
	for _, pod := range pods {
		run := subject.Runs[0]
		run.Pod, run.Readings = pod.Name, nil
		run.StartedAt, run.PodStartedAt, run.ReadyAt = pod.StartedAt, pod.StartedAt, pod.Ready.Changed
		start, cores := float64(pod.StartedAt.Unix()), float64(*cpu.PodUsage(pod.Latest()))/cpu.Core
		for at := start + minute; at <= end; at += minute {
			run.Readings = append(run.Readings, snapshot.Reading{at, cores * (at - start)})
		}
		subject.Runs = append(subject.Runs, run)
	}
	subject.Simulated = true
	history.Subjects = append(history.Subjects, subject)
}

// demoDemand is a day's wave that is lowest at the end, with a ripple, and a rush at the height of each day.
func demoDemand(secondsAgo int) float64 {
	wave := func(period float64) float64 { return (1 - math.Cos(2*math.Pi*float64(secondsAgo)/period)) / 2 }
	demand := 66 + 200*math.Pow(wave(day), 2)*(1+0.25*wave(5*day))*(0.75+0.5*wave(37*minute))
	if ofDay := secondsAgo % day; day/2 < ofDay && ofDay < day/2+25*minute {
		demand += 330
	}
	return demand
}
