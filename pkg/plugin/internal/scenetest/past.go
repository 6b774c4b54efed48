package scenetest

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/simulate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Past is the Deployment's history, which a test fills. Its times are minutes from the start of the range.
type Past struct {
	*snapshot.Subject
	from, minutes float64
}

// Remembers gives the scene an empty history.
func (s *Scene) Remembers(minutes float64) Past {
	from := s.Ago(time.Duration(minutes * float64(time.Minute)))
	s.History = &snapshot.History{
		From: from, To: s.CapturedAt, Step: 15,
		Subjects: []snapshot.Subject{{Namespace: "shop", Ref: s.Deployment.Ref}},
	}
	return Past{&s.History.Subjects[0], float64(from.Unix()), minutes}
}

// At is a time of the range.
func (p Past) At(minute float64) time.Time { return time.Unix(int64(p.from+60*minute), 0).UTC() }

// Ran adds container app of a pod, with a reading every 15s within the range. Its start is known.
func (p Past) Ran(pod string, from, to float64, millicores func(minute float64) float64) *snapshot.Run {
	run, used := snapshot.Run{Pod: pod, Container: "app", StartedAt: p.At(from)}, 0.0
	for minute := from; minute+0.25 <= to; minute += 0.25 {
		if used += millicores(minute) / 1000 * 15; minute+0.25 >= 0 {
			run.Readings = append(run.Readings, snapshot.Reading{p.from + 60*(minute+0.25), used})
		}
	}
	p.Runs = append(p.Runs, run)
	return &p.Runs[len(p.Runs)-1]
}

// Gauge has the first value from the start, and then takes pairs of a minute and a new value.
func (p Past) Gauge(value float64, changes ...float64) (levels snapshot.Levels) {
	from := p.from
	for ; len(changes) > 1; changes = changes[2:] {
		to := p.from + 60*changes[0]
		levels, from, value = append(levels, snapshot.Level{from, to, value}), to, changes[1]
	}
	return append(levels, snapshot.Level{from, p.from + 60*p.minutes, value})
}

// Steps is a use in the form of Gauge.
func Steps(value float64, changes ...float64) func(minute float64) float64 {
	return func(minute float64) float64 {
		current := value
		for i := 0; i+1 < len(changes) && changes[i] <= minute; i += 2 {
			current = changes[i+1]
		}
		return current
	}
}

// World has the scene's HPA and pods under a load, in a store that is read every minute. The load is of the minute.
func (s *Scene) World(length time.Duration, demand func(minute float64) float64) simulate.World {
	return simulate.World{
		From: s.Ago(length), Seconds: int(length.Seconds()), Scrape: 60,
		HPA: s.HPA, Container: s.Pods[0].Containers[0], Replicas: *s.Deployment.Replicas, ReadyAfter: 10,
		Demand: func(second int) float64 { return demand(float64(second) / 60) },
	}
}

// Lived makes a world's run the scene's history, and gives the pods the names and the usage of its last ones.
func (s *Scene) Lived(w simulate.World) *Scene {
	subject := w.Run()
	s.History = &snapshot.History{
		From: w.From, To: s.CapturedAt, Step: snapshot.Seconds(w.Scrape), Subjects: []snapshot.Subject{subject},
	}
	model := s.Pods[0]
	s.Pods = nil
	for _, run := range subject.Runs {
		if run.Readings[len(run.Readings)-1].At() > float64(s.CapturedAt.Unix()-int64(w.Scrape)) {
			pod := *model
			pod.Name, pod.StartedAt = run.Pod, run.StartedAt
			pod.Ready = &snapshot.Condition{Status: "True", Changed: run.ReadyAt}
			pod.PodSpec = *model.Clone()
			pod.Usage = lastUsage(model, run)
			s.Pods = append(s.Pods, &pod)
		}
	}
	return s.Scale(int32(len(s.Pods)))
}

// lastUsage is the model's sample, with the usage of a run's last two readings.
func lastUsage(model *snapshot.Pod, run snapshot.Run) []snapshot.Sample {
	sample, n := *model.Latest(), len(run.Readings)
	if n < 2 {
		return nil
	}
	before, last := run.Readings[n-2], run.Readings[n-1]
	nanocores := 1e9 * (last.Seconds() - before.Seconds()) / (last.At() - before.At())
	sample.Containers = []snapshot.ContainerUsage{{Name: run.Container, Nanocores: new(int64(nanocores))}}
	return []snapshot.Sample{sample}
}

// Wave is a load that goes from low to high and back in so many minutes.
func Wave(low, high, minutes float64) func(minute float64) float64 {
	return func(minute float64) float64 { return low + (high-low)*(1-math.Cos(2*math.Pi*minute/minutes))/2 }
}
