package backtest

import (
	"errors"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// side is the backtest of a workload on one side of a change.
type side struct {
	*backtest
	state *whatif.State
	// cluster is the state's cluster together with the history, from which timeline is measured.
	cluster  *measure.Cluster
	timeline *timeline.Timeline
	asked    timeline.Options
}

// newSide measures the history with the containers and the HPA that the workload has in a state. It returns nil if the
// history has no readings of those containers.
func newSide(state *whatif.State, workload whatif.Workload, history *snapshot.History, asked timeline.Options) *side {
	facts := *state.Cluster.Facts.Snapshot
	facts.History = history
	if !isScaled(state) {
		facts.HPAs, workload.HPA = nil, nil
	}
	s := &side{state: state, cluster: measure.New(snapshot.NewIndex(&facts), state.Cluster.NodeCPUs), asked: asked}
	timelines := timeline.Measure(s.cluster, history.Subjects[0].FilterPods(facts.Pods), asked)
	if len(timelines) == 0 {
		return nil
	}
	s.timeline = timelines[0]
	past := s.timeline.HPA
	if past == nil {
		past = timeline.PastWithoutHPA(s.cluster, s.timeline, asked)
	}
	if past == nil {
		return nil
	}
	s.backtest = newBacktest(s.cluster, workload, past)
	return s
}

// isScaled reports whether the workload has an HPA that is neither paused nor stopped by another HPA.
func isScaled(state *whatif.State) bool {
	if state.HPA == nil {
		return false
	}
	outcome := state.HPA.Subject.Decision.Outcome
	return outcome != autoscale.Disabled && outcome != autoscale.Ambiguous
}

// readsLike reports whether the HPAs of both sides read the same containers in the same unit.
func (s *side) readsLike(other *side) bool {
	changes := whatif.CompareContainers(other.state.Workload.Spec(), s.state.Workload.Spec())
	return s.past.Metric != nil && other.past.Metric != nil && len(changes.Removed) == 0 &&
		s.past.Container == other.past.Container && s.past.View.Unit == other.past.View.Unit &&
		s.past.HPA.Tolerance == other.past.HPA.Tolerance
}

// comparedRun is a run of one side, with its part of the report.
type comparedRun struct {
	*rerun
	Shortages
	view report.Run
}

// runWith runs the history with a change.
func (s *side) runWith(change setting.Change) (*comparedRun, error) {
	b := *s.backtest
	switch s.obstacle {
	case noObstacle:
	case noCPUMetric:
		b.workload.HPA = nil
	default:
		return nil, errors.New(obstacleText(s.backtest))
	}
	r, err := b.prepare(change)
	if err != nil {
		return nil, err
	}
	run := &comparedRun{rerun: r}
	if b.workload.HPA != nil {
		b.run(r)
		run.AtMax = s.past.TimeAtMaxIn(r.steps)
	} else {
		r.steps = s.stepsWithoutLoop(r.Settings)
		r.figures = s.past.Figures(r.steps)
	}
	run.view = rerunView(&b, r)
	next := s.workload.Next(change)
	s.addLimits(run, next)
	// The run's own figure counts today's requests for the containers that the HPA does not read.
	run.view.RequestedCoreHours = nil
	if request := cpu.SchedulerRequestOfSpec(next); request != nil {
		hours := run.view.Seconds / time.Hour.Seconds()
		run.view.RequestedCoreHours = new(run.view.MeanReplicas * float64(*request) / cpu.Core * hours)
	}
	return run, nil
}

// stepsWithoutLoop returns the steps of a run in which CPU does not decide the replica count. The recorded usage is
// spread over the workload's own count, or over the recorded counts if something else decides those.
func (s *side) stepsWithoutLoop(settings timeline.Settings) []timeline.Step {
	steps := slices.Clone(s.past.Steps)
	for i := range steps {
		step := &steps[i]
		recorded := step.Replicas
		if hpa := s.workload.HPA; hpa != nil {
			step.Replicas = min(max(recorded, hpa.Min), hpa.Max)
		} else if facts := s.state.Workload.Facts; facts != nil {
			step.Replicas = ptr.Deref(facts.Replicas, recorded)
		}
		if step.Replicas != recorded {
			step.Pods = float64(step.Replicas)
		}
		step.Settings = settings
	}
	return steps
}

// addLimits judges each limit of the spec on its own, because a container cannot use what another leaves of its limit.
// The run's view gets the figures of the tightest limit.
func (s *side) addLimits(run *comparedRun, spec *snapshot.PodSpec) {
	view := &run.view
	view.SecondsNearLimit, view.HeadroomToLimit = nil, nil
	add := func(container string, limit *int64) {
		if limit == nil {
			return
		}
		past, steps := s.past, slices.Clone(run.steps)
		if container != "" && container != s.past.Container && len(spec.LongRunning()) > 1 {
			past, steps = s.stepsOfContainer(container, run.steps)
		}
		if past == nil {
			return
		}
		for i := range steps {
			steps[i].Limit = float64(*limit)
		}
		figures := past.Figures(steps)
		if figures.HeadroomToLimit == nil {
			return
		}
		view.SecondsNearLimit = new(max(*figures.SecondsNearLimit, ptr.Deref(view.SecondsNearLimit, 0)))
		view.HeadroomToLimit = new(min(*figures.HeadroomToLimit, ptr.Deref(view.HeadroomToLimit, math.Inf(1))))
		if near := past.TimeNearLimitIn(steps); near != nil {
			run.NearLimit = append(run.NearLimit, TimeNearLimit{*near, container, *limit})
		}
	}
	for _, c := range spec.LongRunning() {
		add(c.Name, cpu.ContainerLimit(c))
	}
	if spec.PodLevel != nil {
		add("", spec.PodLevel.Limit)
	}
}

// stepsOfContainer returns the past of one container, and its recorded usage spread over the pods of a run. It returns
// nil if the container has no readings.
func (s *side) stepsOfContainer(name string, run []timeline.Step) (*timeline.HPAPast, []timeline.Step) {
	asked := s.asked
	asked.Container = name
	past := timeline.PastWithoutHPA(s.cluster, s.timeline, asked)
	if past == nil {
		return nil, nil
	}
	steps := slices.Clone(past.Steps)
	// Both lists end at the same time, but the container's readings may begin later.
	for back := 1; back <= min(len(steps), len(run)); back++ {
		steps[len(steps)-back].Pods = run[len(run)-back].Pods
	}
	return past, steps
}
