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

// HPAPast is what an HPA did and saw, moment by moment.
type HPAPast struct {
	// View lacks the runs.
	View   report.Backtest
	Actual PastRun
	Steps  []Step
	Load   *Load
	// Metric is the one for CPU, or nil. Container is set if the figures are of only one.
	Metric    *snapshot.Metric
	Container string
	Timeline  *Timeline
	// HPA is nil for a workload that has none.
	HPA      *measure.HPA
	up, down time.Duration
	grid     grid
	// recorded is kube-state-metrics' part, which may be empty.
	recorded snapshot.PastHPA
	sizing   sizing
	// pods have only the metric's container, if it names one.
	pods []podSeries
}

// Step is one step of the past.
type Step struct {
	// Replicas means nothing unless Counted.
	Replicas int32
	Counted  bool
	// RollingOut says that pods of one revision are replacing those of another.
	RollingOut bool
	Settings
	// Pods are those whose use the HPA counts, as far as that is known. Usage is their total in millicores, and
	// StartUp the part of it that start-ups added.
	Pods, Usage, StartUp float64
	// Excess is the part of Use that was above the requests in each of the HPA's periods, with the bursts that it
	// read. Only a simulation has it.
	Excess float64
	// Reading is in the metric's unit. It is negative if it is not known.
	Reading float64
}

// Settings are those of an HPA and its mean pod at one time. Without an HPA, all but the size are zero.
type Settings struct {
	Size
	Min, Max int32
	// Target is in the metric's unit.
	Target float64
}

func pastOf(h *measure.HPA, t *Timeline) *HPAPast {
	p := newPast(t)
	p.HPA, p.up, p.down = h, h.Up.Window, h.Down.Window
	p.View.Name, p.View.MaxReplicas = h.Name, h.Max
	if m := h.PodMetric(); m != nil && m.Metric.IsCPU() {
		p.Metric, p.Container = m.Metric, m.Metric.Container
	}
	p.measure()
	return p
}

// Unscaled is the past of one container in a workload that has no HPA. It is nil if there are no readings of it.
func Unscaled(c *measure.Cluster, t *Timeline, asked Window) *HPAPast {
	if asked.Container = cmp.Or(asked.Container, t.Busiest()); asked.Container != t.View.Container {
		if t = measureOne(c, t.Subject, asked); t == nil {
			return nil
		}
	}
	p := newPast(t)
	p.Container = asked.Container
	p.measure()
	return p
}

func (p *HPAPast) measure() {
	p.addUse()
	if p.HPA != nil {
		p.addSettings()
	}
	p.addCounts()
	p.Load = p.measureLoad()
	p.Actual = p.tell()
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

// SettingsOf are those that a pod like this has under that HPA, which may be nil.
func (p *HPAPast) SettingsOf(spec *snapshot.PodSpec, hpa *snapshot.HPA, metric *snapshot.Metric) Settings {
	s := Settings{Size: sizingOf(spec, p.Container).today}
	if hpa != nil {
		s.Min, s.Max, s.Target = hpa.Min, hpa.Max, targetOf(metric)
	}
	return s
}

func targetOf(m *snapshot.Metric) float64 {
	return float64(ptr.Deref(cmp.Or(m.Target.AverageMilli, m.Target.Utilization), 0))
}

// addUse leaves out what a pod used before it was Ready, where that time is known.
func (p *HPAPast) addUse() {
	t := p.Timeline
	if p.sizing, p.pods = sizingOf(t.sizing.spec, p.Container), t.pods; p.Container != t.View.Container {
		p.pods = t.recording.pods(p.Container, unix(t.View.From), t.present)
	}
	for i := range p.pods {
		pod := &p.pods[i]
		if !p.sizing.known(pod) {
			p.assume("requestMillicores")
		}
		sizeAt := p.sizing.over(pod)
		for _, interval := range pod.usage {
			size := sizeAt(interval.To)
			for cell, share := range p.grid.over(interval.From, interval.To) {
				if m := &p.Steps[cell]; !pod.unready.contain(p.grid.middle(cell)) {
					m.Pods, m.Usage = m.Pods+share, m.Usage+share*interval.Millicores
					m.Request, m.Limit = m.Request+share*size.Request, m.Limit+share*size.Limit
				}
			}
		}
	}
	for _, s := range p.Timeline.spikes {
		for _, interval := range s.usage {
			for cell, share := range p.grid.over(interval.From, interval.To) {
				if !s.pod.unready.contain(p.grid.middle(cell)) {
					p.Steps[cell].StartUp += share * max(0, interval.Millicores-s.steady)
				}
			}
		}
	}
	size := p.sizing.today
	for i := range slices.Backward(p.Steps) {
		if m := p.Steps[i]; m.Pods > 0 {
			size = Size{m.Request / m.Pods, m.Limit / m.Pods}
		}
		p.Steps[i].Size = size
	}
}

func (p *HPAPast) assume(field string) { p.View.Basis = p.View.Basis.With(field, report.Assumed) }

func (p *HPAPast) addSettings() {
	var past snapshot.PastMetric
	var target float64
	if m := p.Metric; m != nil {
		target = targetOf(m)
		if i := slices.IndexFunc(p.recorded.Metrics, p.isOwn); i >= 0 {
			past = p.recorded.Metrics[i]
		}
		if p.View.Target, p.View.Unit = &target, report.Millicores; m.IsUtilization() {
			p.View.Unit = report.PercentOfRequest
		}
		if p.View.Basis = p.View.Basis.With("reading", report.Inferred); len(past.Reading) > 0 {
			p.View.Basis["reading"] = report.Reported
		}
		if len(past.Target) == 0 {
			p.assume("target")
		}
	}
	if len(p.recorded.Max) == 0 {
		p.assume("maxReplicas")
	}
	for i := range p.Steps {
		m, at := &p.Steps[i], p.grid.middle(i)
		m.Min = toCount(p.recorded.Min.Setting(at, float64(p.HPA.Min)))
		m.Max = toCount(p.recorded.Max.Setting(at, float64(p.HPA.Max)))
		m.Target = past.Target.Setting(at, target)
		if reading, known := past.Reading.At(at); known {
			m.Reading = reading
		} else if perPod := p.UsageOnTarget(m.Settings); perPod > 0 && m.Pods > 0 {
			m.Reading = m.Target * m.Usage / m.Pods / perPod
		}
	}

	from := unix(p.View.From)
	changes := slices.DeleteFunc(p.sizing.changes(p.pods, from), func(c report.SettingChange) bool {
		return c.Setting != report.RequestSetting || p.View.Unit != report.PercentOfRequest
	})
	addChanges := func(setting report.Setting, levels snapshot.GaugeSeries) {
		for i := 1; i < len(levels); i++ {
			if at := levels[i].From(); at > from {
				changes = withChange(changes, setting, at, levels[i-1].Value(), levels[i].Value())
			}
		}
	}
	addChanges(report.TargetSetting, past.Target)
	addChanges(report.MinSetting, p.recorded.Min)
	addChanges(report.MaxSetting, p.recorded.Max)
	slices.SortStableFunc(changes, func(a, b report.SettingChange) int { return a.Timestamp.Compare(b.Timestamp) })
	p.View.Changes = changes
}

func (p *HPAPast) isOwn(past snapshot.PastMetric) bool {
	m := p.Metric
	return m != nil && past.Name == m.Name && past.Utilization == m.IsUtilization() &&
		(past.Container == m.Container || past.Container == "")
}

func toCount(value float64) int32 { return int32(min(value, math.MaxInt32)) }

// UsageOnTarget is the millicores of one pod at which the CPU metric is on target, or zero.
func (p *HPAPast) UsageOnTarget(s Settings) float64 {
	if p.View.Unit == report.PercentOfRequest {
		return s.Request * s.Target / 100
	}
	return s.Target
}

// ID names the workload whose past this is.
func (p *HPAPast) ID() kube.ObjectRef { return p.Timeline.ID() }
