package convert

import (
	"encoding/json"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
)

// legacyHPA can hold an HPA of autoscaling/v1 or v2beta1. Version v1 keeps in annotations what v2beta1 has as fields.
type legacyHPA struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		autoscalingv1.HorizontalPodAutoscalerSpec
		Metrics []autoscalingv1.MetricSpec `json:"metrics"`
	} `json:"spec"`
	Status struct {
		autoscalingv1.HorizontalPodAutoscalerStatus
		CurrentMetrics []autoscalingv1.MetricStatus                     `json:"currentMetrics"`
		Conditions     []autoscalingv2.HorizontalPodAutoscalerCondition `json:"conditions"`
	} `json:"status"`
}

// decodeLegacyHPA decodes an autoscaling/v1 or v2beta1 HPA, and converts it to autoscaling/v2 in h.
func decodeLegacyHPA(decode func(metav1.Object) error, h *autoscalingv2.HorizontalPodAutoscaler) error {
	var old legacyHPA
	if err := decode(&old); err != nil {
		return err
	}
	for _, err := range []error{
		fromAnnotation(&old, "metrics", &old.Spec.Metrics),
		fromAnnotation(&old, "current-metrics", &old.Status.CurrentMetrics),
		fromAnnotation(&old, "conditions", &old.Status.Conditions),
		fromAnnotation(&old, "behavior", &h.Spec.Behavior),
	} {
		if err != nil {
			return err
		}
	}
	if percent := old.Spec.TargetCPUUtilizationPercentage; percent != nil {
		old.Spec.Metrics = append(old.Spec.Metrics, autoscalingv1.MetricSpec{
			Type:     autoscalingv1.ResourceMetricSourceType,
			Resource: &autoscalingv1.ResourceMetricSource{Name: corev1.ResourceCPU, TargetAverageUtilization: percent},
		})
	}

	h.ObjectMeta = old.ObjectMeta
	h.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef)
	h.Spec.MinReplicas, h.Spec.MaxReplicas = old.Spec.MinReplicas, old.Spec.MaxReplicas
	h.Status = autoscalingv2.HorizontalPodAutoscalerStatus{
		LastScaleTime: old.Status.LastScaleTime, Conditions: old.Status.Conditions,
		CurrentReplicas: old.Status.CurrentReplicas, DesiredReplicas: old.Status.DesiredReplicas,
	}
	for _, spec := range old.Spec.Metrics {
		h.Spec.Metrics = append(h.Spec.Metrics, upgradeSpec(spec))
	}
	for _, status := range old.Status.CurrentMetrics {
		h.Status.CurrentMetrics = append(h.Status.CurrentMetrics, upgradeStatus(status))
	}
	if percent := old.Status.CurrentCPUUtilizationPercentage; percent != nil {
		h.Status.CurrentMetrics = append(h.Status.CurrentMetrics, autoscalingv2.MetricStatus{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricStatus{
				Name:    corev1.ResourceCPU,
				Current: autoscalingv2.MetricValueStatus{AverageUtilization: percent},
			},
		})
	}
	return nil
}

func fromAnnotation[T any](old *legacyHPA, name string, into *T) error {
	name = "autoscaling.alpha.kubernetes.io/" + name
	if text, ok := old.Annotations[name]; ok {
		if err := quantity.Decode([]byte(text), into, json.Unmarshal); err != nil {
			return fmt.Errorf("annotation %s: %w", name, err)
		}
	}
	return nil
}

func upgradeSpec(s autoscalingv1.MetricSpec) autoscalingv2.MetricSpec {
	spec := autoscalingv2.MetricSpec{Type: autoscalingv2.MetricSourceType(s.Type)}
	target := func(utilization *int32, average, total *resource.Quantity) autoscalingv2.MetricTarget {
		return autoscalingv2.MetricTarget{AverageUtilization: utilization, AverageValue: average, Value: total}
	}
	if m := s.Resource; m != nil {
		spec.Resource = &autoscalingv2.ResourceMetricSource{
			Name:   m.Name,
			Target: target(m.TargetAverageUtilization, m.TargetAverageValue, nil),
		}
	}
	if m := s.ContainerResource; m != nil {
		spec.ContainerResource = &autoscalingv2.ContainerResourceMetricSource{
			Name:      m.Name,
			Container: m.Container,
			Target:    target(m.TargetAverageUtilization, m.TargetAverageValue, nil),
		}
	}
	if m := s.Pods; m != nil {
		spec.Pods = &autoscalingv2.PodsMetricSource{
			Metric: metricIdentifier(m.MetricName),
			Target: target(nil, &m.TargetAverageValue, nil),
		}
	}
	if m := s.Object; m != nil {
		spec.Object = &autoscalingv2.ObjectMetricSource{
			Metric: metricIdentifier(m.MetricName),
			Target: target(nil, m.AverageValue, &m.TargetValue),
		}
	}
	if m := s.External; m != nil {
		spec.External = &autoscalingv2.ExternalMetricSource{
			Metric: metricIdentifier(m.MetricName),
			Target: target(nil, m.TargetAverageValue, m.TargetValue),
		}
	}
	return spec
}

func upgradeStatus(s autoscalingv1.MetricStatus) autoscalingv2.MetricStatus {
	status := autoscalingv2.MetricStatus{Type: autoscalingv2.MetricSourceType(s.Type)}
	current := func(utilization *int32, average, total *resource.Quantity) autoscalingv2.MetricValueStatus {
		return autoscalingv2.MetricValueStatus{AverageUtilization: utilization, AverageValue: average, Value: total}
	}
	if m := s.Resource; m != nil {
		status.Resource = &autoscalingv2.ResourceMetricStatus{
			Name:    m.Name,
			Current: current(m.CurrentAverageUtilization, &m.CurrentAverageValue, nil),
		}
	}
	if m := s.ContainerResource; m != nil {
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{
			Name:      m.Name,
			Container: m.Container,
			Current:   current(m.CurrentAverageUtilization, &m.CurrentAverageValue, nil),
		}
	}
	if m := s.Pods; m != nil {
		status.Pods = &autoscalingv2.PodsMetricStatus{
			Metric:  metricIdentifier(m.MetricName),
			Current: current(nil, &m.CurrentAverageValue, nil),
		}
	}
	if m := s.Object; m != nil {
		status.Object = &autoscalingv2.ObjectMetricStatus{
			Metric:  metricIdentifier(m.MetricName),
			Current: current(nil, m.AverageValue, &m.CurrentValue),
		}
	}
	if m := s.External; m != nil {
		status.External = &autoscalingv2.ExternalMetricStatus{
			Metric:  metricIdentifier(m.MetricName),
			Current: current(nil, m.CurrentAverageValue, &m.CurrentValue),
		}
	}
	return status
}

func metricIdentifier(metric string) autoscalingv2.MetricIdentifier {
	return autoscalingv2.MetricIdentifier{Name: metric}
}
