package convert

import (
	"cmp"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// VPAObject is the part of a VerticalPodAutoscaler that determines what it changes in pods.
type VPAObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TargetRef    autoscalingv1.CrossVersionObjectReference `json:"targetRef"`
		UpdatePolicy struct {
			UpdateMode string `json:"updateMode"`
		} `json:"updatePolicy"`
		ResourcePolicy struct {
			ContainerPolicies []containerPolicy `json:"containerPolicies"`
		} `json:"resourcePolicy"`
		StartupBoost *startupBoost `json:"startupBoost"`
	} `json:"spec"`
	Status struct {
		Recommendation struct {
			ContainerRecommendations []struct {
				ContainerName string              `json:"containerName"`
				Target        corev1.ResourceList `json:"target"`
			} `json:"containerRecommendations"`
		} `json:"recommendation"`
	} `json:"status"`
}

type containerPolicy struct {
	ContainerName       string              `json:"containerName"`
	Mode                string              `json:"mode"`
	ControlledValues    string              `json:"controlledValues"`
	ControlledResources *[]string           `json:"controlledResources"`
	StartupBoost        *startupBoost       `json:"startupBoost"`
	MinAllowed          corev1.ResourceList `json:"minAllowed"`
	MaxAllowed          corev1.ResourceList `json:"maxAllowed"`
}

type startupBoost struct {
	CPU struct {
		Factor   int64              `json:"factor"`
		Quantity *resource.Quantity `json:"quantity"`
	} `json:"cpu"`
}

const rightsizingAnnotation = "gke.io/autoscaling-hpa-rightsizing-mode"

// VPA converts a VerticalPodAutoscaler.
func VPA(o *VPAObject) *snapshot.VPA {
	target := o.Spec.TargetRef
	vpa := &snapshot.VPA{
		Key:       key(&o.ObjectMeta),
		Target:    ref(target.APIVersion, target.Kind, target.Name),
		VPAPolicy: o.policy(containerPolicy{}),

		RightsizesWithHPA: o.Annotations[rightsizingAnnotation] == "gke-hpa-rightsizing-mode-policy",
	}
	for _, p := range o.Spec.ResourcePolicy.ContainerPolicies {
		if p.ContainerName == "*" {
			vpa.VPAPolicy = o.policy(p)
		} else {
			vpa.Containers = append(vpa.Containers,
				snapshot.VPAContainer{Name: p.ContainerName, VPAPolicy: o.policy(p)})
		}
	}
	for _, r := range o.Status.Recommendation.ContainerRecommendations {
		i := slices.IndexFunc(vpa.Containers, func(c snapshot.VPAContainer) bool { return c.Name == r.ContainerName })
		if i < 0 {
			i = len(vpa.Containers)
			vpa.Containers = append(vpa.Containers,
				snapshot.VPAContainer{Name: r.ContainerName, VPAPolicy: vpa.VPAPolicy})
		}
		vpa.Containers[i].Recommended = millicores(r.Target)
	}
	return vpa
}

// policy converts one container policy. A policy inherits nothing from any other, not even from the "*" policy. A
// startup boost applies even if the VPA's updateMode is Off, but not if the container policy's mode is Off.
func (o *VPAObject) policy(p containerPolicy) snapshot.VPAPolicy {
	policy := snapshot.VPAPolicy{
		RequestsOnly: p.ControlledValues == "RequestsOnly",
		MinAllowed:   millicores(p.MinAllowed),
		MaxAllowed:   millicores(p.MaxAllowed),
	}
	if boost := cmp.Or(p.StartupBoost, o.Spec.StartupBoost); boost != nil && p.Mode != "Off" {
		policy.Boost = snapshot.Boost{Factor: boost.CPU.Factor, Millicores: ptr.Deref(milli(boost.CPU.Quantity), 0)}
	}
	if o.Spec.UpdatePolicy.UpdateMode != "Off" && p.Mode != "Off" {
		policy.Changes = ptr.Deref(p.ControlledResources, []string{snapshot.CPU, snapshot.Memory})
	}
	return policy
}
