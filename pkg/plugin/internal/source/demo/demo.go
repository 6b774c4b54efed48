// Package demo provides the snapshot that --demo shows.
package demo

import (
	"bytes"
	_ "embed"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/demo/simulate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// saved is a snapshot of the scenarios in the test cluster. "make demo" regenerates it.
//
//go:embed demo.json
var saved []byte

// Snapshot returns the embedded snapshot.
func Snapshot() (*snapshot.Snapshot, error) {
	return files.Read(files.Input{Paths: []string{files.Stdin}, Stdin: bytes.NewReader(saved)})
}

// These are durations in seconds.
const (
	minute = 60
	day    = 24 * 3600
)

const (
	// simulatedHPA names the HPA whose workload gets a simulated history. A test cluster does not live long enough to
	// record a real one.
	simulatedHPA       = "steady"
	longestSimulation  = 7 * day * time.Second
	shortestSimulation = time.Hour
)

// AddSimulatedHistory adds a simulated history of up to a week for one of the demo's workloads, if since is an hour
// or more. The history ends with a rollout to the workload's recorded pods.
func AddSimulatedHistory(facts *snapshot.Snapshot, since time.Duration) {
	history := facts.History
	i := slices.IndexFunc(facts.HPAs, func(h *snapshot.HPA) bool { return h.Name == simulatedHPA })
	if since < shortestSimulation || history.To.Sub(history.From) >= shortestSimulation || i < 0 {
		return
	}
	history.From = history.To.Add(-min(since, longestSimulation))
	hpa := facts.HPAs[i]
	pods := (&snapshot.Subject{Object: hpa.TargetObject()}).FilterPods(facts.Pods)
	seconds := int(pods[0].StartedAt.Sub(history.From).Seconds())
	subject := simulate.World{
		From: history.From, Seconds: seconds, Scrape: minute,
		HPA: hpa, Container: pods[0].Containers[0], Replicas: hpa.Min,
		Demand: func(second int) float64 { return demoDemand(seconds - second) },
		Idle:   8, StartupUsage: 150, StartupSeconds: 45, ReadyAfter: 10,
		// The rollouts are 1.25 and 4.25 days before the end, rounded down to the simulation's step of 5 seconds.
		Rollouts: []int{(seconds - 5*day/4) / 5 * 5, (seconds - 17*day/4) / 5 * 5},
	}.Run()
	end := float64(history.To.Unix())
	past := subject.HPA
	for _, gauge := range []snapshot.GaugeSeries{past.Current, past.Min, past.Max, past.Metrics[0].Target} {
		gauge[len(gauge)-1][1] = end // The last value holds until the end of the history.
	}
	for _, pod := range pods {
		run := subject.Runs[0]
		run.Pod = pod.Name
		run.Readings = nil
		run.StartedAt, run.PodStartedAt, run.ReadyAt = pod.StartedAt, pod.StartedAt, pod.Ready.Changed
		start := float64(pod.StartedAt.Unix())
		cores := float64(*cpu.PodUsage(pod.Latest())) / cpu.Core
		for at := start + minute; at <= end; at += minute {
			run.Readings = append(run.Readings, snapshot.Reading{at, cores * (at - start)})
		}
		subject.Runs = append(subject.Runs, run)
	}
	subject.Simulated = true
	history.Subjects = append(history.Subjects, subject)
}

// demoDemand returns the simulated demand in millicores. It follows a daily cycle that is at its lowest when the
// history ends, with smaller variations on top, and a 25-minute spike at each day's peak.
func demoDemand(secondsAgo int) float64 {
	wave := func(period float64) float64 { return (1 - math.Cos(2*math.Pi*float64(secondsAgo)/period)) / 2 }
	demand := 66 + 200*math.Pow(wave(day), 2)*(1+0.25*wave(5*day))*(0.75+0.5*wave(37*minute))
	ofDay := secondsAgo % day
	if day/2 < ofDay && ofDay < day/2+25*minute {
		demand += 330
	}
	return demand
}
