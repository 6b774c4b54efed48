package measure

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// HPAPast is what an HPA did and saw, moment by moment.
type HPAPast struct {
	View     report.Backtest
	Scalings []PastScaling

	// metric is the one for CPU, or nil.
	metric   *snapshot.Metric
	moments  []moment
	hpa      *HPA
	timeline *Timeline
	grid     grid
	// recorded is kube-state-metrics' part, which may be empty.
	recorded snapshot.PastHPA
	sizing   sizing
	// pods have only the metric's container, if it names one.
	pods []podCourse
}

// moment is one step of the past.
type moment struct {
	// Replicas means nothing unless Counted.
	Replicas int32
	Counted  bool
	Max      int32
	// Pods are those whose use the HPA counts, as far as that is known. Use is their total in millicores, and
	// StartUp the part of it that start-ups added.
	Pods, Use, StartUp float64
	// Size is the mean of those pods.
	Size
	// Target and Reading are in the metric's unit. Reading is negative if it is not known.
	Target, Reading float64
	// RollingOut says that pods of one revision are replacing those of another.
	RollingOut bool
}

func pastOf(h *HPA, t *Timeline) *HPAPast {
	from, to := t.View.Start(), t.View.To
	p := &HPAPast{hpa: h, timeline: t, grid: t.steps, recorded: ptr.Deref(t.Subject.HPA, snapshot.PastHPA{})}
	p.moments = make([]moment, p.grid.cells)
	p.View = report.Backtest{
		Namespace: h.Namespace, Name: h.Name, From: from, To: to, Workload: t.View.Object, MaxReplicas: h.Max,
	}
	var container string
	if m := h.PodMetric(); m != nil && m.Metric.IsCPU() {
		p.metric, container = m.Metric, m.Metric.Container
	}
	if p.sizing, p.pods = sizingOf(t.sizing.spec, container), t.pods; container != t.View.Container {
		p.pods = t.recording.pods(container, unix(t.View.From), t.present)
	}
	p.addUse()
	p.addSettings()
	p.addCounts()
	p.explainScalings()
	p.View.Actual, p.View.SliceSeconds = p.summary(), t.View.SliceSeconds
	return p
}

// addUse leaves out what a pod used before it was Ready, where that time is known.
func (p *HPAPast) addUse() {
	for i := range p.pods {
		pod := &p.pods[i]
		if !p.sizing.known(pod) {
			p.assume("requestMillicores")
		}
		for _, interval := range pod.course {
			size := p.sizing.at(pod, interval.To)
			for cell, share := range p.grid.over(interval.From, interval.To) {
				if m := &p.moments[cell]; !pod.unready.contain(p.grid.middle(cell)) {
					m.Pods, m.Use = m.Pods+share, m.Use+share*interval.Millicores
					m.Request, m.Limit = m.Request+share*size.Request, m.Limit+share*size.Limit
				}
			}
		}
	}
	for _, s := range p.timeline.spikes {
		for _, interval := range s.course {
			for cell, share := range p.grid.over(interval.From, interval.To) {
				if !s.pod.unready.contain(p.grid.middle(cell)) {
					p.moments[cell].StartUp += share * max(0, interval.Millicores-s.steady)
				}
			}
		}
	}
	size := p.sizing.today
	for i := range slices.Backward(p.moments) {
		if m := p.moments[i]; m.Pods > 0 {
			size = Size{m.Request / m.Pods, m.Limit / m.Pods}
		}
		p.moments[i].Size = size
	}
}

func (p *HPAPast) assume(field string) { p.View.Basis = p.View.Basis.With(field, report.Assumed) }

func (p *HPAPast) addSettings() {
	var past snapshot.PastMetric
	var target float64
	if m := p.metric; m != nil {
		target = float64(ptr.Deref(cmp.Or(m.Target.AverageMilli, m.Target.Utilization), 0))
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
	for i := range p.moments {
		m, at := &p.moments[i], p.grid.middle(i)
		m.Max = toCount(p.recorded.Max.Setting(at, float64(p.hpa.Max)))
		m.Target, m.Reading = past.Target.Setting(at, target), -1
		if reading, known := past.Reading.At(at); known {
			m.Reading = reading
		} else if perPod := p.useOnTarget(*m); perPod > 0 && m.Pods > 0 {
			m.Reading = m.Target * m.Use / m.Pods / perPod
		}
	}

	from := unix(p.View.From)
	changes := slices.DeleteFunc(p.sizing.changes(p.pods, from), func(c report.SettingChange) bool {
		return c.Setting != report.RequestSetting || p.View.Unit != report.PercentOfRequest
	})
	addChanges := func(setting report.Setting, levels snapshot.Levels) {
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
	m := p.metric
	return m != nil && past.Name == m.Name && past.Utilization == m.IsUtilization() &&
		(past.Container == m.Container || past.Container == "")
}

func toCount(value float64) int32 { return int32(min(value, math.MaxInt32)) }

// useOnTarget is the millicores of one pod at which the CPU metric is on target, or zero.
func (p *HPAPast) useOnTarget(m moment) float64 {
	if p.View.Unit == report.PercentOfRequest {
		return m.Request * m.Target / 100
	}
	return m.Target
}
