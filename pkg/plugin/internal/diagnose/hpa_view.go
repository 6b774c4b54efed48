package diagnose

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func (r *replay) view() report.HPA {
	h := r.HPA
	v := report.HPA{
		Namespace: h.Namespace, Name: h.Name,
		Target:   report.Object{Kind: h.Target.Kind, Namespace: h.Namespace, Name: h.Target.Name},
		Reason:   r.reason(),
		Steps:    r.steps(),
		Reported: r.reported(),
		Pods:     r.podsView(),
		Severity: worst(r.findings),
	}
	if !h.RangeUnknown {
		v.MinReplicas, v.MaxReplicas = new(h.Min), new(h.Max)
	}
	if r.currentKnown {
		v.CurrentReplicas = new(r.Current)
		if r.workload == nil || r.workload.Replicas == nil {
			v.Basis = v.Basis.With("currentReplicas", report.Reported)
		}
	}
	if r.decision.Outcome != autoscale.Undetermined {
		v.DesiredReplicas = new(r.decision.Desired)
	}
	if outcome := r.decision.Outcome; outcome == autoscale.Computed || outcome == autoscale.ShrinkBlocked {
		v.ProposedReplicas = new(r.decision.Deciding.Proposal.Replicas)
		if r.decision.Deciding.FromStatus {
			v.Basis = v.Basis.With("proposedReplicas", report.Assumed)
		}
	}
	for i := range r.decision.Metrics {
		v.Metrics = append(v.Metrics, r.metricView(&r.decision.Metrics[i]))
	}
	var comparison string
	v.Agreement, comparison = r.compareWithStatus()
	v.Headroom = r.headroom()
	v.Notes = r.notes(comparison, v.Headroom)
	return v
}

func (r *replay) metricView(m *autoscale.MetricResult) report.Metric {
	metric := m.Metric
	v := report.Metric{Type: string(metric.Type), Name: metric.Name, Container: metric.Container}
	inTargetUnit := func(reading int64) *float64 {
		if metric.IsUtilization() {
			return new(float64(reading))
		}
		return new(float64(reading) / 1000)
	}
	if metric.IsUtilization() {
		v.TargetUtilization = metric.Target.Utilization
	} else if m.Tally.Target > 0 {
		v.TargetValue = inTargetUnit(m.Tally.Target)
	}
	if metric.IsCPU() {
		r.addMillicores(&v, m)
	}
	if m.Proposal == nil {
		v.Display = metricLabel(metric) + " ?/" + formatReading(metric, m.Tally.Target)
		if m.Failure != autoscale.NotKnown {
			v.Error = r.failureClause(m)
		}
		return v
	}

	reading, field := m.Proposal.First.Reading, "value"
	if metric.IsUtilization() {
		v.Utilization, field = &reading, "utilization"
	} else {
		v.Value = inTargetUnit(reading)
	}
	if m.FromStatus {
		v.Basis = v.Basis.With(field, report.Reported)
	}
	v.Display = metricLabel(metric) + " " + formatReading(metric, reading) + "/" + formatReading(metric, m.Tally.Target)
	if !r.currentKnown {
		return v
	}
	v.ProposedReplicas, v.Decides = new(m.Proposal.Replicas), m == r.decision.Deciding && r.decision.Outcome == autoscale.Computed
	if m.Up != nil {
		v.UpAt = inTargetUnit(m.Up.Reading)
	}
	if m.Down != nil {
		v.DownAt = inTargetUnit(m.Down.Reading)
	}
	return v
}

func (r *replay) addMillicores(v *report.Metric, m *autoscale.MetricResult) {
	metric := m.Metric
	var source report.Source
	if v.Request, source = r.requestPerPod(m); source != "" {
		v.Basis = v.Basis.With("requestMillicores", source)
	}
	switch {
	case !metric.IsUtilization():
		v.Target = positive(float64(m.Tally.Target))
	case v.Request != nil:
		v.Target = positive(*v.Request * float64(m.Tally.Target) / 100)
	}
	switch ready := m.Tally.Ready; {
	case m.Proposal == nil:
	case !m.FromStatus && ready.Count > 0:
		v.Usage = new(float64(ready.Usage) / float64(ready.Count))
	case metric.Reported.AverageMilli != nil:
		v.Usage, v.Basis = new(float64(*metric.Reported.AverageMilli)), v.Basis.With("usageMillicores", report.Reported)
	}
}

// requestPerPod is the mean request of the counted pods, or else a typical pod's, or else what the status implies.
func (r *replay) requestPerPod(m *autoscale.MetricResult) (*float64, report.Source) {
	if ready := m.Tally.Ready; !m.FromStatus && m.Proposal != nil && m.Metric.IsUtilization() {
		return new(float64(ready.Request) / float64(ready.Count)), ""
	}
	if spec := r.typicalSpec(); spec != nil {
		if request, _ := r.Settings.PodRequest(spec, m.Metric); valueOr(request, 0) > 0 {
			return new(float64(*request)), ""
		}
	}
	if request := cpu.ImpliedRequest(m.Metric.Reported.AverageMilli, m.Metric.Reported.Utilization); request != nil {
		return request, report.Inferred
	}
	return nil, ""
}

func (r *replay) podsView() []report.HPAPod {
	metric := r.podMetric()
	if metric == nil {
		return nil
	}
	foreign := map[*snapshot.Pod]bool{}
	for _, pod := range r.foreign {
		foreign[pod] = true
	}
	var pods []report.HPAPod
	for _, m := range metric.Members {
		if m.Class == autoscale.Stray {
			continue
		}
		pod := report.HPAPod{Name: m.Pod.Name, Class: string(m.Class), Why: causes[m.Cause], Foreign: foreign[m.Pod]}
		if m.Request == nil && metric.Failure == autoscale.MissingRequest {
			pod.Why = "a request is missing"
		}
		if metric.Metric.IsCPU() {
			pod.Usage, pod.Request, pod.PercentOfRequest = m.Usage, m.Request, cpu.Percent(m.Usage, m.Request)
		}
		pods = append(pods, pod)
	}
	// The odd ones come first, so that a shortened table keeps them.
	ordinary := func(p report.HPAPod) int {
		if p.Why == "" && !p.Foreign {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(pods, func(x, y report.HPAPod) int {
		return cmp.Or(cmp.Compare(ordinary(x), ordinary(y)), cmp.Compare(valueOr(y.Usage, -1), valueOr(x.Usage, -1)))
	})
	return pods
}

func (r *replay) reported() *report.HPAStatus {
	status := r.HPA.Status
	if status == nil {
		return nil
	}
	v := &report.HPAStatus{CurrentReplicas: status.Current, DesiredReplicas: status.Desired, LastScaleTime: status.LastScaled}
	for _, m := range r.HPA.Metrics {
		reported := report.ReportedMetric{Name: m.Name, Container: m.Container, Utilization: m.Reported.Utilization}
		if value := cmp.Or(m.Reported.AverageMilli, m.Reported.TotalMilli); value != nil {
			reported.Value = new(float64(*value) / 1000)
		}
		v.Metrics = append(v.Metrics, reported)
	}
	add := func(kind string, c *snapshot.Condition) {
		if c != nil {
			v.Conditions = append(v.Conditions, report.Condition{Type: kind, Status: c.Status, Reason: c.Reason, Message: c.Message})
		}
	}
	add("AbleToScale", status.AbleToScale)
	add("ScalingActive", status.ScalingActive)
	add("ScalingLimited", status.ScalingLimited)
	add("ScaledToZero", status.ScaledToZero)
	return v
}
