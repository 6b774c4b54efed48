package backtest

import (
	"cmp"
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// firstSample is the number of seconds from a container's start until metrics-server has the two readings that make
	// its first sample.
	firstSample = 17
	// sampleAge is how many seconds old a sample is when the controller reads it, which is half of metrics-server's
	// interval. The loop decides as soon as a sample ends, and makes up for that by starting new pods this much later.
	sampleAge = 7.5
)

// setup is the input of one run of the loop.
type setup struct {
	// hpa is a copy of the HPA with only its CPU metric. It is nil for a workload without an HPA.
	hpa *snapshot.HPA
	// settings apply throughout the run. If they are nil, each step has the settings that were recorded for it.
	settings *timeline.Settings
	// metricFails is true if the HPA cannot compute its metric, because a container has no request.
	metricFails bool
	// load multiplies the demand.
	load float64
	// replicas is the replica count, which the loop updates. maxPods is the most pods that a quota allows.
	replicas, maxPods int32
}

// loop is a closed-loop simulation, in which the HPA's controller scales simulated pods under the recorded load. Its
// times are in seconds from the start of the history.
type loop struct {
	setup
	*timeline.Load
	controller *autoscale.Controller
	// period is the number of seconds between two decisions of the controller.
	period float64
	// simulated is the result, with one step for each step of the history.
	simulated []timeline.Step
	pods      podSet
	// toReplace is the fraction of a pod that a rollout is still due to replace, carried over from earlier steps.
	toReplace float64
	// peakDesired is the highest replica count that the controller set.
	peakDesired int32
}

// sample is what the pods did in one period of the controller.
type sample struct {
	// pods is the mean number of pods that took load. usage is their total in millicores, and startUp is the part of it
	// that start-up spikes added.
	pods, usage, startUp float64
	// tally is what the HPA reads.
	tally autoscale.Tally
}

func newLoop(past *timeline.HPAPast, rules autoscale.Settings, s setup) *loop {
	l := &loop{setup: s, Load: past.Load, simulated: make([]timeline.Step, len(past.Steps))}
	for i := range past.Steps {
		was, m := &past.Steps[i], &l.simulated[i]
		m.ReplicasKnown, m.RollingOut, m.Settings = was.ReplicasKnown, was.RollingOut, was.Settings
		if s.settings != nil {
			m.Settings = *s.settings
		}
	}
	// The initial count is treated as just proposed, so that the stabilization window holds it at first.
	memory := autoscale.Memory{Recommendations: []autoscale.Recommendation{{Replicas: s.replicas}}}
	l.controller = &autoscale.Controller{HPA: new(*s.hpa), Settings: rules, Memory: memory}
	l.period = l.controller.Period().Seconds()
	l.pods.steady = min(s.replicas, s.maxPods)
	return l
}

// run simulates the whole history, one period of the controller at a time. Once the count has converged and no pod is
// starting, nothing can change until the load does, so it skips to the end of the step.
func (l *loop) run() {
	entered := -1
	converged := false
	for now := 0.0; now < l.Seconds*float64(len(l.simulated)); {
		periods := 1.0
		step := min(int((now+l.period/2)/l.Seconds), len(l.simulated)-1)
		if converged && step == entered {
			periods = max(1, math.Floor((l.Seconds*float64(step+1)-now)/l.period))
		}
		for ; entered < step; entered++ {
			l.enter(entered+1, now)
		}
		l.pods.markSteady(now - l.Start.SpikeSeconds)
		noneStarting := len(l.pods.starting) == 0
		s := l.serve(step, now)
		l.record(&s, now, now+periods*l.period)
		now += periods * l.period

		l.controller.Wait(time.Duration(periods) * l.controller.Period())
		var tally *autoscale.Tally
		if !l.metricFails && s.tally.Ready.Count > 0 && s.tally.Target > 0 {
			tally = &s.tally
		}
		l.replicas, converged = l.controller.Scale(l.replicas, tally)
		converged = converged && noneStarting
		l.peakDesired = max(l.peakDesired, l.replicas)
		l.pods.scaleTo(min(l.replicas, l.maxPods), now+sampleAge+l.Start.Launch+l.Start.Boot)
	}
}

// enter begins a step of the history. It puts the step's replica range in force, and replaces the same fraction of the
// pods as a rollout or a restart did then.
func (l *loop) enter(step int, now float64) {
	m := &l.simulated[step]
	l.controller.HPA.Min, l.controller.HPA.Max = max(m.Min, 1), max(m.Max, m.Min, 1)
	l.toReplace += l.Steps[step].Replaced * float64(l.pods.size())
	whole := math.Floor(l.toReplace + 0.5)
	l.pods.replace(int32(min(whole, float64(l.pods.size()))), now)
	l.toReplace -= whole
}

// serve spreads a step's demand over the Ready pods for the period that starts now, and returns what they use.
func (l *loop) serve(step int, now float64) (s sample) {
	m := &l.simulated[step]
	end := now + l.period
	// partOf returns the fraction of the period that lies between two times.
	partOf := func(from, to float64) float64 { return max(0, min(to, end)-max(from, now)) / l.period }
	s.pods = float64(l.pods.steady)
	for _, c := range l.pods.starting {
		s.pods += float64(c.pods) * partOf(c.readyAt, end)
	}
	limit := cmp.Or(m.Limit, snapshot.MaxFigure/1e6)
	perPod := min(l.load*l.Steps[step].Demand/max(s.pods, 1)+l.Idle.Millicores, limit)
	spike := min(l.Start.Spike, limit-perPod)

	utilization := l.hpa.Metrics[0].IsUtilization()
	request := int64(math.Round(m.Request))
	if utilization && request == 0 {
		return sample{pods: s.pods, usage: s.pods * perPod}
	}
	s.tally = autoscale.Tally{Utilization: utilization, Target: int64(m.Target)}
	add := func(g *autoscale.Group, pods int32, each float64) {
		g.Count += int(pods)
		g.Request += int64(pods) * request
		// The controller rounds each pod's usage up, which adds half a millicore on average.
		g.Usage += int64(float64(pods) * (each + 0.5))
	}
	add(&s.tally.Ready, l.pods.steady, perPod)
	var missing int
	for _, c := range l.pods.starting {
		extra := spike * partOf(c.readyAt, c.readyAt+l.Start.SpikeSeconds)
		s.startUp += float64(c.pods) * extra
		age := end - (c.readyAt - l.Start.Boot)
		switch {
		case age > 0 && age < firstSample:
			missing += int(c.pods)
		case c.readyAt > now:
			add(&s.tally.Unready, c.pods, 0)
		default:
			add(&s.tally.Ready, c.pods, perPod+extra)
		}
	}
	s.usage = s.pods*perPod + s.startUp
	s.tally = l.controller.WithMissing(s.tally, missing, request)
	return s
}

// record adds a sample to each step that it overlaps, weighted by the fraction of the step that it covers.
func (l *loop) record(s *sample, from, to float64) {
	for step := int(from / l.Seconds); step < len(l.simulated) && float64(step)*l.Seconds < to; step++ {
		m := &l.simulated[step]
		begins := float64(step) * l.Seconds
		fraction := (min(to, begins+l.Seconds) - max(from, begins)) / l.Seconds
		m.Pods += fraction * s.pods
		m.Usage += fraction * s.usage
		m.StartUp += fraction * s.startUp
		m.Excess += fraction * max(0, s.usage+l.load*l.Steps[step].Burst-s.pods*m.Request)
		if from <= begins+l.Seconds/2 {
			m.Replicas = l.pods.size()
		}
		if s.tally.Ready.Count > 0 {
			m.Reading = max(m.Reading, float64(s.tally.Reading()))
		}
	}
}
