package measure

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// View returns the HPA's replica counts and status for the report. MetricView and Members return its metrics and pods.
func (h *HPA) View() report.HPA {
	d := &h.Decision
	v := report.HPA{
		Namespace: h.Namespace,
		Name:      h.Name,
		Target:    h.TargetID(),
		Reported:  statusView(h.HPA),
		Deleted:   h.Deleted,
	}
	if !h.RangeUnknown {
		v.MinReplicas, v.MaxReplicas = new(h.Min), new(h.Max)
	}
	if h.CurrentKnown {
		v.CurrentReplicas = new(h.Current)
		if h.Workload == nil || h.Workload.Replicas == nil {
			v.Basis = v.Basis.With("currentReplicas", report.Reported)
		}
	}
	if d.Outcome != autoscale.Undetermined {
		v.DesiredReplicas = new(d.Desired)
	}
	if d.Outcome == autoscale.Computed || d.Outcome == autoscale.ScaleDownBlocked {
		v.ProposedReplicas = new(d.Deciding.Proposal.Replicas)
		if d.Deciding.FromStatus {
			v.Basis = v.Basis.With("proposedReplicas", report.Assumed)
		}
	}
	return v
}

// MetricView returns the report's figures for one metric of the decision.
func (h *HPA) MetricView(m *autoscale.MetricResult) report.Metric {
	metric := m.Metric
	v := report.Metric{Type: string(metric.Type), Name: metric.Name, Container: metric.Container}
	if metric.IsUtilization() {
		v.TargetUtilization = metric.Target.Utilization
	} else if m.Tally.Target > 0 {
		v.TargetValue = inTargetUnit(metric, m.Tally.Target)
	}
	if metric.IsCPU() {
		request, source := h.RequestPerPod(m)
		addMillicores(&v, m, request, source)
	}
	if m.Proposal == nil {
		return v
	}

	reading, field := m.Proposal.First.Reading, "value"
	if metric.IsUtilization() {
		v.Utilization, field = &reading, "utilization"
	} else {
		v.Value = inTargetUnit(metric, reading)
	}
	if m.FromStatus {
		v.Basis = v.Basis.With(field, report.Reported)
	}
	if !h.CurrentKnown {
		return v
	}
	v.ProposedReplicas = new(m.Proposal.Replicas)
	v.Decides = m == h.Decision.Deciding && h.Decision.Outcome == autoscale.Computed
	if m.Up != nil {
		v.UpAt = inTargetUnit(metric, m.Up.Reading)
	}
	if m.Down != nil {
		v.DownAt = inTargetUnit(metric, m.Down.Reading)
	}
	return v
}

// inTargetUnit converts a reading to the unit of the metric's target. A utilization stays a percentage, and any other
// reading is converted from thousandths to whole units.
func inTargetUnit(metric *snapshot.Metric, reading int64) *float64 {
	if metric.IsUtilization() {
		return new(float64(reading))
	}
	return new(float64(reading) / 1000)
}

// addMillicores sets the request, the target and the usage of a CPU metric, in millicores for one pod.
func addMillicores(v *report.Metric, m *autoscale.MetricResult, request *float64, source report.Source) {
	v.Request = request
	if source != "" {
		v.Basis = v.Basis.With("requestMillicores", source)
	}
	switch {
	case !m.Metric.IsUtilization():
		v.Target = Positive(float64(m.Tally.Target))
	case request != nil:
		v.Target = Positive(*request * float64(m.Tally.Target) / 100)
	}
	ready := m.Tally.Ready
	switch {
	case m.Proposal == nil:
	case !m.FromStatus && ready.Count > 0:
		v.Usage = new(float64(ready.Usage) / float64(ready.Count))
	case m.Metric.Reported.AverageMilli != nil:
		v.Usage = new(float64(*m.Metric.Reported.AverageMilli))
		v.Basis = v.Basis.With("usageMillicores", report.Reported)
	}
}

// Member is a selected pod, with the way in which PodMetric treats it.
type Member struct {
	View  report.HPAPod
	Cause autoscale.Cause
	// LacksRequest is true if the metric fails because this pod lacks a request.
	LacksRequest bool
}

// Members returns the selected pods. The unusual pods, which are uncounted, foreign or without a request, come first,
// so that a shortened table keeps them. Within each group the busiest pod comes first.
func (h *HPA) Members() []Member {
	metric := h.PodMetric()
	if metric == nil {
		return nil
	}
	foreign := map[*snapshot.Pod]bool{}
	for _, pod := range h.Foreign {
		foreign[pod] = true
	}
	var unusual, ordinary []Member
	for _, m := range metric.Members {
		if m.Class == autoscale.Unlisted {
			continue
		}
		member := Member{
			View:         report.HPAPod{Name: m.Pod.Name, Class: string(m.Class), Foreign: foreign[m.Pod]},
			Cause:        m.Cause,
			LacksRequest: m.Request == nil && metric.Failure == autoscale.MissingRequest,
		}
		if metric.Metric.IsCPU() {
			v := &member.View
			v.Usage, v.Request, v.PercentOfRequest = m.Usage, m.Request, cpu.Percent(m.Usage, m.Request)
		}
		if m.Cause != autoscale.Counted || member.LacksRequest || foreign[m.Pod] {
			unusual = append(unusual, member)
		} else {
			ordinary = append(ordinary, member)
		}
	}
	usage := func(m Member) int64 { return ptr.Deref(m.View.Usage, -1) }
	BusiestFirst(unusual, usage)
	BusiestFirst(ordinary, usage)
	return append(unusual, ordinary...)
}
