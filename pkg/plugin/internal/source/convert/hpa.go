package convert

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// HPA converts a HorizontalPodAutoscaler in any version of the autoscaling API. It calls decode with an empty object of
// the Go type for that version, which decode must fill in.
func HPA(apiVersion string, decode func(into metav1.Object) error) (*snapshot.HPA, error) {
	var h autoscalingv2.HorizontalPodAutoscaler
	var err error
	switch apiVersion {
	case "autoscaling/v2", "autoscaling/v2beta2": // Both versions have the same JSON.
		err = decode(&h)
	case "autoscaling/v1", "autoscaling/v2beta1":
		err = decodeLegacyHPA(decode, &h)
	default:
		err = fmt.Errorf("apiVersion %q is not a version of the autoscaling API", apiVersion)
	}
	if err != nil {
		return nil, err
	}
	return HPAV2(&h), nil
}

// HPAV2 converts an autoscaling/v2 HorizontalPodAutoscaler.
func HPAV2(h *autoscalingv2.HorizontalPodAutoscaler) *snapshot.HPA {
	target, readings := h.Spec.ScaleTargetRef, h.Status.CurrentMetrics
	outdated := staleGenerations(&h.ObjectMeta, ptr.Deref(h.Status.ObservedGeneration, 0))
	if outdated != nil {
		readings = nil
	}
	hpa := &snapshot.HPA{
		Key:       key(&h.ObjectMeta),
		Labels:    h.Labels,
		CreatedAt: h.CreationTimestamp.UTC(),
		Target:    ref(target.APIVersion, target.Kind, target.Name),
		Min:       1,
		Max:       h.Spec.MaxReplicas,
		Metrics:   metrics(h.Spec.Metrics, readings),
		Behavior:  behavior(h.Spec.Behavior),
		Status:    hpaStatus(&h.ObjectMeta, &h.Status),
		ManagedBy: managedBy(snapshot.HPAKind.Kind, &h.ObjectMeta),
		Ignores:   ignores(&h.ObjectMeta),
	}
	if version := appliedVersion(&h.ObjectMeta); version != autoscalingv2.SchemeGroupVersion.String() {
		hpa.ManifestVersion = version
	}
	if s := hpa.Status; s != nil && outdated != nil {
		hpa.Status = &snapshot.HPAStatus{LastScaled: s.LastScaled, ScaledToZero: s.ScaledToZero, Outdated: outdated}
	}
	if hpa.ByKEDA() {
		hpa.Pauses = pauses(&h.ObjectMeta)
	}
	if h.Spec.MinReplicas != nil {
		hpa.Min = *h.Spec.MinReplicas
	}
	return hpa
}

// staleGenerations returns the object's generation and the observed generation if the status describes an older spec.
// It returns nil if the status is current, or has no observedGeneration.
func staleGenerations(meta *metav1.ObjectMeta, observed int64) *snapshot.Generations {
	if observed <= 0 || observed >= meta.Generation {
		return nil
	}
	return &snapshot.Generations{Spec: meta.Generation, Observed: observed}
}

// defaultUtilization is the CPU target that the API server gives to an HPA without metrics.
const defaultUtilization = 80

// metrics converts the metrics in an HPA's spec, each with its current value from the status.
func metrics(specs []autoscalingv2.MetricSpec, statuses []autoscalingv2.MetricStatus) []snapshot.Metric {
	var all []snapshot.Metric
	for _, spec := range specs {
		all = append(all, metricSpec(spec))
	}
	if len(all) == 0 {
		byDefault := snapshot.MetricValue{Utilization: new(int64(defaultUtilization))}
		all = []snapshot.Metric{{Type: snapshot.ResourceMetric, Name: snapshot.CPU, Target: byDefault}}
	}
	// Metrics are matched by identity, not by index, because the status can be in a different order just after an edit,
	// or when it is read through the v1 API.
	matched := make([]bool, len(all))
	for _, status := range statuses {
		reported := metricStatus(status)
		for i := range all {
			m := &all[i]
			sameMetric := m.Type == reported.Type && m.Name == reported.Name && m.Container == reported.Container
			if sameMetric && !matched[i] {
				m.Reported = reported.Reported
				matched[i] = true
				break
			}
		}
	}
	return all
}

func metricSpec(s autoscalingv2.MetricSpec) snapshot.Metric {
	m := snapshot.Metric{Type: snapshot.MetricType(s.Type)}
	var target autoscalingv2.MetricTarget
	switch {
	case s.Resource != nil:
		m.Name, target = string(s.Resource.Name), s.Resource.Target
	case s.ContainerResource != nil:
		m.Name, target = string(s.ContainerResource.Name), s.ContainerResource.Target
		m.Container = s.ContainerResource.Container
	case s.Pods != nil:
		m.Name, target = s.Pods.Metric.Name, s.Pods.Target
	case s.Object != nil:
		m.Name, target = s.Object.Metric.Name, s.Object.Target
	case s.External != nil:
		m.Name, target = s.External.Metric.Name, s.External.Target
	}
	if s.Object != nil && target.Type == autoscalingv2.ValueMetricType {
		// Only for an Object metric does the controller choose the field by the target's type.
		target.AverageValue = nil
	}
	m.Target = metricValue(autoscalingv2.MetricValueStatus{
		Value:              target.Value,
		AverageValue:       target.AverageValue,
		AverageUtilization: target.AverageUtilization,
	})
	return m
}

func metricStatus(s autoscalingv2.MetricStatus) snapshot.Metric {
	m := snapshot.Metric{Type: snapshot.MetricType(s.Type)}
	var current autoscalingv2.MetricValueStatus
	switch {
	case s.Resource != nil:
		m.Name, current = string(s.Resource.Name), s.Resource.Current
	case s.ContainerResource != nil:
		m.Name, current = string(s.ContainerResource.Name), s.ContainerResource.Current
		m.Container = s.ContainerResource.Container
	case s.Pods != nil:
		m.Name, current = s.Pods.Metric.Name, s.Pods.Current
	case s.Object != nil:
		m.Name, current = s.Object.Metric.Name, s.Object.Current
	case s.External != nil:
		m.Name, current = s.External.Metric.Name, s.External.Current
	}
	if average := current.AverageValue; average != nil && average.Sign() < 0 {
		current.AverageValue = nil // A negative average results from the controller dividing by zero replicas.
	}
	m.Reported = metricValue(current)
	return m
}

func metricValue(v autoscalingv2.MetricValueStatus) snapshot.MetricValue {
	value := snapshot.MetricValue{AverageMilli: thousandths(v.AverageValue), TotalMilli: thousandths(v.Value)}
	if v.AverageUtilization != nil {
		value.Utilization = new(int64(*v.AverageUtilization))
	}
	return value
}

func behavior(b *autoscalingv2.HorizontalPodAutoscalerBehavior) *snapshot.Behavior {
	if b == nil {
		return nil
	}
	return &snapshot.Behavior{Up: scalingRules(b.ScaleUp), Down: scalingRules(b.ScaleDown)}
}

func scalingRules(r *autoscalingv2.HPAScalingRules) snapshot.ScalingRules {
	var rules snapshot.ScalingRules
	if r == nil {
		return rules
	}
	if r.StabilizationWindowSeconds != nil {
		rules.Window = new(snapshot.Seconds(*r.StabilizationWindowSeconds))
	}
	if r.SelectPolicy != nil {
		rules.Select = string(*r.SelectPolicy)
	}
	if r.Tolerance != nil {
		rules.Tolerance = new(float64(scaled(*r.Tolerance, resource.Nano)) / 1e9)
	}
	for _, p := range r.Policies {
		rules.Policies = append(rules.Policies, snapshot.Policy{
			Percent: p.Type == autoscalingv2.PercentScalingPolicy,
			Value:   p.Value,
			Period:  snapshot.Seconds(p.PeriodSeconds),
		})
	}
	return rules
}

// hpaStatus converts an HPA's status. It returns nil if the controller has not written one yet.
func hpaStatus(meta *metav1.ObjectMeta, s *autoscalingv2.HorizontalPodAutoscalerStatus) *snapshot.HPAStatus {
	if s.CurrentReplicas == 0 && s.DesiredReplicas == 0 && len(s.Conditions) == 0 && len(s.CurrentMetrics) == 0 {
		return nil
	}
	condition := func(kind autoscalingv2.HorizontalPodAutoscalerConditionType) *snapshot.Condition {
		for _, c := range s.Conditions {
			if c.Type == kind {
				return &snapshot.Condition{
					Status:  string(c.Status),
					Reason:  c.Reason,
					Message: redact.Text(c.Message),
					Changed: c.LastTransitionTime.UTC(),
				}
			}
		}
		return nil
	}
	status := &snapshot.HPAStatus{
		Current:        new(s.CurrentReplicas),
		Desired:        new(s.DesiredReplicas),
		LastScaled:     optionalTime(s.LastScaleTime),
		AbleToScale:    condition(autoscalingv2.AbleToScale),
		ScalingActive:  condition(autoscalingv2.ScalingActive),
		ScalingLimited: condition(autoscalingv2.ScalingLimited),
		ScaledToZero:   condition("ScaledToZero"),
	}
	for _, entry := range meta.ManagedFields {
		byController := entry.Subresource == "status" || entry.Manager == "kube-controller-manager"
		written := optionalTime(entry.Time)
		if byController && written.After(status.Changed) {
			status.Changed = written
		}
	}
	return status
}
