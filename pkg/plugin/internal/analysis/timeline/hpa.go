package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// HPAPast is what an HPA read and how it scaled, for each step of the history.
type HPAPast struct {
	// View is the HPA's part of the report, without the runs.
	View report.Backtest
	// Actual is how the replica count really went, as opposed to a simulated run.
	Actual PastRun
	Steps  []Step
	Load   *Load
	// Metric is the HPA's CPU metric, or nil.
	Metric *snapshot.Metric
	// Container is set if the figures are for only one container.
	Container string
	Timeline  *Timeline
	// HPA is nil for a workload that has no HPA.
	HPA *measure.HPA
	// upWindow and downWindow are the stabilization windows.
	upWindow, downWindow time.Duration
	grid                 grid
	// recorded is what kube-state-metrics recorded of the HPA. It may be empty.
	recorded snapshot.PastHPA
	sizing   sizing
	// pods holds only the usage of the metric's container, if the metric names one.
	pods []podSeries
}

// Step is the state of the workload and its HPA during one step of the history.
type Step struct {
	// Replicas is the replica count.
	Replicas int32
	// ReplicasKnown is true if the replica count is known. Otherwise Replicas has no meaning.
	ReplicasKnown bool
	// RollingOut is true if pods of one revision are replacing the pods of another.
	RollingOut bool
	Settings
	// Pods is the number of pods whose usage the HPA includes, as far as that is known. Usage is their total in
	// millicores, and StartUp is the part of that total which start-up spikes added.
	Pods, Usage, StartUp float64
	// Excess is the part of Usage that was above the requests in each of the HPA's sync periods, including the bursts
	// that the HPA read. It is set only in a simulation.
	Excess float64
	// Reading is the value of the CPU metric, in the unit of its target. It is negative if it is not known.
	Reading float64
}

// Settings are the HPA's bounds and target, and the mean request and limit of its pods, at one time. Without an HPA,
// only the Size is set.
type Settings struct {
	Size
	Min, Max int32
	// Target is a percentage of the request or a number of millicores, depending on the metric.
	Target float64
}

func pastOf(h *measure.HPA, t *Timeline) *HPAPast {
	p := newPast(t)
	p.HPA = h
	p.upWindow, p.downWindow = h.Up.Window, h.Down.Window
	p.View.Name, p.View.MaxReplicas = h.Name, h.Max
	if m := h.PodMetric(); m != nil && m.Metric.IsCPU() {
		p.Metric, p.Container = m.Metric, m.Metric.Container
	}
	p.measure()
	return p
}

// PastWithoutHPA returns the past of one container in a workload that has no HPA. It takes the busiest container unless
// the options name one, and returns nil if there are no readings of that container.
func PastWithoutHPA(c *measure.Cluster, t *Timeline, asked Options) *HPAPast {
	asked.Container = cmp.Or(asked.Container, t.BusiestContainer())
	if asked.Container != t.View.Container {
		t = Of(c, t.history, t.Subject, asked)
		if t == nil {
			return nil
		}
	}
	p := newPast(t)
	p.Container = asked.Container
	p.measure()
	return p
}

func (p *HPAPast) measure() {
	p.addUsage()
	if p.HPA != nil {
		p.addSettings()
	}
	p.addCounts()
	p.Load = p.measureLoad()
	p.Actual = p.describe(p.Figures(p.Steps))
}

func newPast(t *Timeline) *HPAPast {
	return &HPAPast{
		View: report.Backtest{
			Namespace: t.Namespace, Name: t.Name, From: t.View.Start(), To: t.View.To, Workload: t.View.Object,
			SliceSeconds: t.View.SliceSeconds,
		},
		Steps:    slices.Repeat([]Step{{Reading: -1}}, t.steps.cells),
		Timeline: t,
		grid:     t.steps,
		recorded: ptr.Deref(t.Subject.HPA, snapshot.PastHPA{}),
	}
}

// ID returns the workload whose past this is.
func (p *HPAPast) ID() kube.ObjectRef { return p.Timeline.ID() }

// SettingsOf returns the settings that a pod spec and an HPA's metric would give. The HPA may be nil.
func (p *HPAPast) SettingsOf(spec *snapshot.PodSpec, hpa *snapshot.HPA, metric *snapshot.Metric) Settings {
	s := Settings{Size: sizingOf(spec, p.Container).current}
	if hpa != nil {
		s.Min, s.Max, s.Target = hpa.Min, hpa.Max, targetOf(metric)
	}
	return s
}

func targetOf(m *snapshot.Metric) float64 {
	return float64(ptr.Deref(cmp.Or(m.Target.AverageMilli, m.Target.Utilization), 0))
}

// addUsage fills in each step's pod count, usage, request and limit. It leaves out what a pod used before it was Ready,
// where that time is known.
func (p *HPAPast) addUsage() {
	t := p.Timeline
	p.sizing = sizingOf(t.sizing.spec, p.Container)
	p.pods = t.pods
	if p.Container != t.View.Container {
		p.pods = t.seriesOf(p.Container)
	}
	for i := range p.pods {
		pod := &p.pods[i]
		if !p.sizing.isRecorded(pod) {
			p.markAssumed("requestMillicores")
		}
		sizeAt := p.sizing.lookupFor(pod)
		for _, rate := range pod.usage {
			size := sizeAt(rate.To)
			for cell, covered := range p.grid.over(rate.From, rate.To) {
				if pod.unready.contain(p.grid.middle(cell)) {
					continue
				}
				step := &p.Steps[cell]
				step.Pods += covered
				step.Usage += covered * rate.Millicores
				step.Request += covered * size.Request
				step.Limit += covered * size.Limit
			}
		}
	}
	for _, s := range p.Timeline.spikes {
		for _, rate := range s.usage {
			for cell, covered := range p.grid.over(rate.From, rate.To) {
				if !s.pod.unready.contain(p.grid.middle(cell)) {
					p.Steps[cell].StartUp += covered * max(0, rate.Millicores-s.steady)
				}
			}
		}
	}
	// This loop turns the sums of requests and limits into means. A step without pods gets the size of the next step.
	size := p.sizing.current
	for i := range slices.Backward(p.Steps) {
		if step := p.Steps[i]; step.Pods > 0 {
			size = Size{step.Request / step.Pods, step.Limit / step.Pods}
		}
		p.Steps[i].Size = size
	}
}

// markAssumed notes in the view that a field was not recorded, so that its current value stands in.
func (p *HPAPast) markAssumed(field string) { p.View.Basis = p.View.Basis.With(field, report.Assumed) }

// addSettings fills in each step's bounds, target and reading, and lists the changes of settings. Where
// kube-state-metrics recorded nothing, it uses the current settings and computes the reading from the usage.
func (p *HPAPast) addSettings() {
	var past snapshot.PastMetric
	var target float64
	if m := p.Metric; m != nil {
		target = targetOf(m)
		if i := slices.IndexFunc(p.recorded.Metrics, p.isCPUMetric); i >= 0 {
			past = p.recorded.Metrics[i]
		}
		p.View.Target, p.View.Unit = &target, report.Millicores
		if m.IsUtilization() {
			p.View.Unit = report.PercentOfRequest
		}
		p.View.Basis = p.View.Basis.With("reading", report.Inferred)
		if len(past.Reading) > 0 {
			p.View.Basis["reading"] = report.Reported
		}
		if len(past.Target) == 0 {
			p.markAssumed("target")
		}
	}
	if len(p.recorded.Max) == 0 {
		p.markAssumed("maxReplicas")
	}
	for i := range p.Steps {
		step, at := &p.Steps[i], p.grid.middle(i)
		step.Min = toCount(p.recorded.Min.LastKnown(at, float64(p.HPA.Min)))
		step.Max = toCount(p.recorded.Max.LastKnown(at, float64(p.HPA.Max)))
		step.Target = past.Target.LastKnown(at, target)
		if reading, known := past.Reading.At(at); known {
			step.Reading = reading
		} else if perPod := p.UsageOnTarget(step.Settings); perPod > 0 && step.Pods > 0 {
			step.Reading = step.Target * step.Usage / step.Pods / perPod
		}
	}

	from := unix(p.View.From)
	changes := slices.DeleteFunc(p.sizing.changes(p.pods, from), func(c report.SettingChange) bool {
		return c.Setting != report.RequestSetting || p.View.Unit != report.PercentOfRequest
	})
	addChanges := func(setting report.Setting, series snapshot.GaugeSeries) {
		for i := 1; i < len(series); i++ {
			if at := series[i].From(); at > from {
				changes = withChange(changes, setting, at, series[i-1].Value(), series[i].Value())
			}
		}
	}
	addChanges(report.TargetSetting, past.Target)
	addChanges(report.MinSetting, p.recorded.Min)
	addChanges(report.MaxSetting, p.recorded.Max)
	slices.SortStableFunc(changes, func(a, b report.SettingChange) int { return a.Timestamp.Compare(b.Timestamp) })
	p.View.Changes = changes
}

// isCPUMetric reports whether a recorded metric is the same as p.Metric.
func (p *HPAPast) isCPUMetric(past snapshot.PastMetric) bool {
	m := p.Metric
	return m != nil && past.Name == m.Name && past.Utilization == m.IsUtilization() &&
		(past.Container == m.Container || past.Container == "")
}

func toCount(value float64) int32 { return int32(min(value, math.MaxInt32)) }

// UsageOnTarget returns the millicores that one pod uses when the CPU metric is exactly on target, or zero if there is
// no such target.
func (p *HPAPast) UsageOnTarget(s Settings) float64 {
	if p.View.Unit == report.PercentOfRequest {
		return s.Request * s.Target / 100
	}
	return s.Target
}
