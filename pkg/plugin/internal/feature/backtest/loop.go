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
	// firstSample is the seconds from a container's start until metrics-server has two readings of it.
	firstSample = 17
	// sampleAge is how old a sample is when the controller reads it: half of metrics-server's interval. The loop
	// decides as a sample ends, and so has new pods come that much later.
	sampleAge = 7.5
)

// setup is what one run of the closed loop is given.
type setup struct {
	// hpa has only the metric for CPU. It is nil for a workload that has none.
	hpa *snapshot.HPA
	// settings hold throughout. If nil, those of the time do.
	settings *timeline.Settings
	// blind says that the metric fails.
	blind bool
	// load multiplies the demand.
	load               float64
	replicas, mostPods int32
}

// loop has the HPA's controller scale simulated pods through the past's load. Its times are seconds from the start.
type loop struct {
	setup
	*timeline.Load
	controller *autoscale.Controller
	period     float64
	moments    []timeline.Step
	pods       fleet
	// toReplace is the pods that a rollout has yet to reach a whole one of.
	toReplace float64
	// mostWanted is the highest count that the controller set.
	mostWanted int32
}

// sample is what the pods did in one period.
type sample struct {
	// pods are those that took load.
	pods, use, startUp float64
	tally              autoscale.Tally
}

func newLoop(past *timeline.HPAPast, rules autoscale.Settings, s setup) *loop {
	l := &loop{setup: s, Load: past.Load, moments: make([]timeline.Step, len(past.Steps))}
	for i := range past.Steps {
		was, m := &past.Steps[i], &l.moments[i]
		if m.Counted, m.RollingOut, m.Settings = was.Counted, was.RollingOut, was.Settings; s.settings != nil {
			m.Settings = *s.settings
		}
	}
	// The count that it begins with is taken to have just been proposed.
	memory := autoscale.Memory{Proposals: []autoscale.PastProposal{{Replicas: s.replicas}}}
	l.controller = &autoscale.Controller{HPA: new(*s.hpa), Settings: rules, Memory: memory}
	l.period, l.pods.settled = l.controller.Period().Seconds(), min(s.replicas, s.mostPods)
	return l
}

func (l *loop) run() {
	entered, resting := -1, false
	for now := 0.0; now < l.Seconds*float64(len(l.moments)); {
		periods, step := 1.0, min(int((now+l.period/2)/l.Seconds), len(l.moments)-1)
		if resting && step == entered {
			periods = max(1, math.Floor((l.Seconds*float64(step+1)-now)/l.period))
		}
		for ; entered < step; entered++ {
			l.enter(entered+1, now)
		}
		l.pods.settle(now - l.Start.SpikeSeconds)
		alike := len(l.pods.young) == 0
		s := l.serve(step, now)
		l.record(&s, now, now+periods*l.period)
		now += periods * l.period

		l.controller.Wait(time.Duration(periods) * l.controller.Period())
		var tally *autoscale.Tally
		if !l.blind && s.tally.Ready.Count > 0 && s.tally.Target > 0 {
			tally = &s.tally
		}
		l.replicas, resting = l.controller.Scale(l.replicas, tally)
		resting, l.mostWanted = resting && alike, max(l.mostWanted, l.replicas)
		l.pods.resize(min(l.replicas, l.mostPods), now+sampleAge+l.Start.Launch+l.Start.Boot)
	}
}

func (l *loop) enter(step int, now float64) {
	m := &l.moments[step]
	l.controller.HPA.Min, l.controller.HPA.Max = max(m.Min, 1), max(m.Max, m.Min, 1)
	l.toReplace += l.Steps[step].Replaced * float64(l.pods.size())
	whole := math.Floor(l.toReplace + 0.5)
	l.pods.replace(int32(min(whole, float64(l.pods.size()))), now)
	l.toReplace -= whole
}

// serve shares a step's demand among the pods that are Ready, for the period from now.
func (l *loop) serve(step int, now float64) (s sample) {
	m, end := &l.moments[step], now+l.period
	partOf := func(from, to float64) float64 { return max(0, min(to, end)-max(from, now)) / l.period }
	s.pods = float64(l.pods.settled)
	for _, c := range l.pods.young {
		s.pods += float64(c.pods) * partOf(c.readyAt, end)
	}
	limit := cmp.Or(m.Limit, snapshot.MaxFigure/1e6)
	share := min(l.load*l.Steps[step].Demand/max(s.pods, 1)+l.Idle.Millicores, limit)
	spike := min(l.Start.Spike, limit-share)

	utilization, request := l.hpa.Metrics[0].IsUtilization(), int64(math.Round(m.Request))
	if utilization && request == 0 {
		return sample{pods: s.pods, use: s.pods * share}
	}
	s.tally = autoscale.Tally{Utilization: utilization, Target: int64(m.Target)}
	add := func(g *autoscale.Group, pods int32, each float64) {
		g.Count, g.Request = g.Count+int(pods), g.Request+int64(pods)*request
		// Each sample is rounded up, which adds half a millicore on average.
		g.Usage += int64(float64(pods) * (each + 0.5))
	}
	add(&s.tally.Ready, l.pods.settled, share)
	var missing int
	for _, c := range l.pods.young {
		extra := spike * partOf(c.readyAt, c.readyAt+l.Start.SpikeSeconds)
		s.startUp += float64(c.pods) * extra
		switch age := end - (c.readyAt - l.Start.Boot); {
		case age > 0 && age < firstSample:
			missing += int(c.pods)
		case c.readyAt > now:
			add(&s.tally.Unready, c.pods, 0)
		default:
			add(&s.tally.Ready, c.pods, share+extra)
		}
	}
	s.use, s.tally = s.pods*share+s.startUp, l.controller.WithMissing(s.tally, missing, request)
	return s
}

// record adds a sample to the moments that it falls in.
func (l *loop) record(s *sample, from, to float64) {
	for step := int(from / l.Seconds); step < len(l.moments) && float64(step)*l.Seconds < to; step++ {
		m, begins := &l.moments[step], float64(step)*l.Seconds
		share := (min(to, begins+l.Seconds) - max(from, begins)) / l.Seconds
		m.Pods, m.Usage, m.StartUp = m.Pods+share*s.pods, m.Usage+share*s.use, m.StartUp+share*s.startUp
		m.Excess += share * max(0, s.use+l.load*l.Steps[step].Burst-s.pods*m.Request)
		if from <= begins+l.Seconds/2 {
			m.Replicas = l.pods.size()
		}
		if s.tally.Ready.Count > 0 {
			m.Reading = max(m.Reading, float64(s.tally.Reading()))
		}
	}
}
