package convert

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const kedaDefaultMaxReplicas = 100

// KEDAObject is the part of a KEDA ScaledObject that determines its HPA. The other fields are not decoded, because they
// can hold passwords.
type KEDAObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef  autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
		MinReplicaCount *int32                                    `json:"minReplicaCount"`
		MaxReplicaCount *int32                                    `json:"maxReplicaCount"`
		Advanced        struct {
			HorizontalPodAutoscalerConfig struct {
				Name     string                                         `json:"name"`
				Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
			} `json:"horizontalPodAutoscalerConfig"`
		} `json:"advanced"`
		Triggers []trigger `json:"triggers"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type trigger struct {
	Type       string `json:"type"`
	MetricType string `json:"metricType"`
	Metadata   struct {
		ContainerName string `json:"containerName"`
		// In a cpu or memory trigger, Value is a number or a quantity, and Type is the deprecated location of
		// MetricType.
		Value json.RawMessage `json:"value"`
		Type  json.RawMessage `json:"type"`
	} `json:"metadata"`
}

// ScaledObject converts a KEDA ScaledObject.
func ScaledObject(o *KEDAObject) *snapshot.ScaledObject {
	target := o.Spec.ScaleTargetRef
	s := &snapshot.ScaledObject{
		Key:       key(&o.ObjectMeta),
		Target:    ref(cmp.Or(target.APIVersion, "apps/v1"), cmp.Or(target.Kind, "Deployment"), target.Name),
		HPA:       cmp.Or(o.Spec.Advanced.HorizontalPodAutoscalerConfig.Name, "keda-hpa-"+o.Name),
		Pauses:    pauses(&o.ObjectMeta),
		ManagedBy: managedBy("ScaledObject", &o.ObjectMeta),
	}
	for _, t := range o.Spec.Triggers {
		s.Triggers = append(s.Triggers, t.Type)
	}
	for _, c := range o.Status.Conditions {
		s.Fallback = s.Fallback || c.Type == "Fallback" && c.Status == metav1.ConditionTrue
		if c.Type == "Ready" {
			// The message is dropped because it can quote a connection string.
			s.Ready = &snapshot.Condition{Status: string(c.Status), Reason: c.Reason}
		}
	}
	return s
}

// pauses returns the KEDA pause annotations that are in effect on an object.
func pauses(meta *metav1.ObjectMeta) (inForce []snapshot.Pause) {
	if _, set := meta.Annotations[string(snapshot.PausedReplicas)]; set {
		inForce = append(inForce, snapshot.PausedReplicas)
	}
	for _, pause := range []snapshot.Pause{snapshot.Paused, snapshot.PausedScaleOut, snapshot.PausedScaleIn} {
		value, set := meta.Annotations[string(pause)]
		// KEDA also pauses if the value is not a valid boolean.
		if on, err := strconv.ParseBool(value); set && (on || err != nil) {
			inForce = append(inForce, pause)
		}
	}
	return inForce
}

// DeletedHPA returns the HPA that KEDA deleted because the ScaledObject is paused. It returns nil unless scaling is
// paused in both directions.
func DeletedHPA(o *KEDAObject) *snapshot.HPA {
	if hpa := HPAForScaledObject(o); hpa != nil && hpa.Deleted {
		return hpa
	}
	return nil
}

// HPAForScaledObject returns the HPA that KEDA would create for a ScaledObject, or nil if the ScaledObject has no
// triggers.
func HPAForScaledObject(o *KEDAObject) *snapshot.HPA {
	if len(o.Spec.Triggers) == 0 {
		return nil
	}
	s := ScaledObject(o)
	hpa := &snapshot.HPA{
		Key:       snapshot.Key{Namespace: s.Namespace, Name: s.HPA},
		Labels:    o.Labels,
		Target:    s.Target,
		Min:       max(ptr.Deref(o.Spec.MinReplicaCount, 0), 1),
		ManagedBy: &snapshot.ManagedBy{Tool: snapshot.KEDA, Source: "ScaledObject " + s.Name},
		Pauses:    s.Pauses,
		Behavior:  behavior(o.Spec.Advanced.HorizontalPodAutoscalerConfig.Behavior),
		Deleted:   slices.ContainsFunc(s.Pauses, snapshot.Pause.StopsAllScaling),
		Ignores:   ignores(&o.ObjectMeta),
	}
	hpa.Max = max(ptr.Deref(o.Spec.MaxReplicaCount, kedaDefaultMaxReplicas), hpa.Min)
	for _, t := range o.Spec.Triggers {
		hpa.Metrics = append(hpa.Metrics, t.metric())
	}
	return hpa
}

func (t trigger) metric() snapshot.Metric {
	m := snapshot.Metric{Type: snapshot.ExternalMetric, Name: t.Type}
	target, err := quantity.Parse(strings.Trim(string(t.Metadata.Value), `" `))
	isResource := t.Type == snapshot.CPU || t.Type == snapshot.Memory
	if !isResource || err != nil || target.Sign() <= 0 {
		m.TargetUnknown = true
		return m
	}
	m.Type = snapshot.ResourceMetric
	m.Container = t.Metadata.ContainerName
	if m.Container != "" {
		m.Type = snapshot.ContainerResourceMetric
	}
	if t.MetricType == "AverageValue" || string(t.Metadata.Type) == `"AverageValue"` {
		m.Target.AverageMilli = thousandths(&target)
	} else {
		m.Target.Utilization = new(scaled(target, 0))
	}
	return m
}
