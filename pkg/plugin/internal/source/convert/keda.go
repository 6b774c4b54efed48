package convert

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// KEDAObject is the part of a ScaledObject that says how its HPA is made. The rest can hold passwords.
type KEDAObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef  autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
		MinReplicaCount *int32                                    `json:"minReplicaCount"`
		MaxReplicaCount *int32                                    `json:"maxReplicaCount"`
		Advanced        struct {
			HorizontalPodAutoscalerConfig struct {
				Name string `json:"name"`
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
		// For cpu and memory, Value is a number or a quantity, and Type the older place of MetricType.
		Value json.RawMessage `json:"value"`
		Type  json.RawMessage `json:"type"`
	} `json:"metadata"`
}

// ScaledObject converts one.
func ScaledObject(o *KEDAObject) *snapshot.ScaledObject {
	target := o.Spec.ScaleTargetRef
	s := &snapshot.ScaledObject{
		Key:       key(&o.ObjectMeta),
		Target:    ref(cmp.Or(target.APIVersion, "apps/v1"), cmp.Or(target.Kind, "Deployment"), target.Name),
		HPA:       cmp.Or(o.Spec.Advanced.HorizontalPodAutoscalerConfig.Name, "keda-hpa-"+o.Name),
		Pauses:    pauses(&o.ObjectMeta),
		ManagedBy: manager("ScaledObject", &o.ObjectMeta),
	}
	for _, t := range o.Spec.Triggers {
		s.Triggers = append(s.Triggers, t.Type)
	}
	for _, c := range o.Status.Conditions {
		s.Fallback = s.Fallback || c.Type == "Fallback" && c.Status == metav1.ConditionTrue
		if c.Type == "Ready" { // its message can quote a connection string
			s.Ready = &snapshot.Condition{Status: string(c.Status), Reason: c.Reason}
		}
	}
	return s
}

func pauses(meta *metav1.ObjectMeta) (inForce []snapshot.Pause) {
	if _, set := meta.Annotations[string(snapshot.PausedReplicas)]; set {
		inForce = append(inForce, snapshot.PausedReplicas)
	}
	for _, pause := range []snapshot.Pause{snapshot.Paused, snapshot.PausedScaleOut, snapshot.PausedScaleIn} {
		value, set := meta.Annotations[string(pause)]
		if on, err := strconv.ParseBool(value); set && (on || err != nil) { // KEDA pauses for what it cannot read
			inForce = append(inForce, pause)
		}
	}
	return inForce
}

// DeletedHPA is the HPA that a paused ScaledObject would have. It is nil for one that is not paused both ways.
func DeletedHPA(o *KEDAObject) *snapshot.HPA {
	if hpa := MadeHPA(o); hpa != nil && hpa.Deleted {
		return hpa
	}
	return nil
}

// MadeHPA is the HPA as KEDA would make it. It is nil for a ScaledObject with no trigger.
func MadeHPA(o *KEDAObject) *snapshot.HPA {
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
		Deleted:   slices.ContainsFunc(s.Pauses, snapshot.Pause.IsWhole),
		Ignores:   ignores(&o.ObjectMeta),
	}
	hpa.Max = max(ptr.Deref(o.Spec.MaxReplicaCount, 100), hpa.Min)
	for _, t := range o.Spec.Triggers {
		hpa.Metrics = append(hpa.Metrics, t.metric())
	}
	return hpa
}

func (t trigger) metric() snapshot.Metric {
	m := snapshot.Metric{Type: snapshot.ExternalMetric, Name: t.Type}
	target, err := quantity.Parse(strings.Trim(string(t.Metadata.Value), `" `))
	if t.Type != snapshot.CPU && t.Type != snapshot.Memory || err != nil || target.Sign() <= 0 {
		m.TargetUnknown = true
		return m
	}
	if m.Type, m.Container = snapshot.ResourceMetric, t.Metadata.ContainerName; m.Container != "" {
		m.Type = snapshot.ContainerResourceMetric
	}
	if t.MetricType == "AverageValue" || string(t.Metadata.Type) == `"AverageValue"` {
		m.Target.AverageMilli = thousandths(&target)
	} else {
		m.Target.Utilization = new(scaled(target, 0))
	}
	return m
}
