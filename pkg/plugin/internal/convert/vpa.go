package convert

import (
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// VPAObject is the part of a VerticalPodAutoscaler that says what it changes.
type VPAObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TargetRef      autoscalingv1.CrossVersionObjectReference
		UpdatePolicy   struct{ UpdateMode string }
		ResourcePolicy struct {
			ContainerPolicies []struct {
				ContainerName       string
				Mode                string
				ControlledResources *[]string
			}
		}
	} `json:"spec"`
}

// VPA converts a VerticalPodAutoscaler.
func VPA(o *VPAObject) *snapshot.VPA {
	target := o.Spec.TargetRef
	vpa := &snapshot.VPA{Key: key(&o.ObjectMeta), Target: ref(target.APIVersion, target.Kind, target.Name)}
	if o.Spec.UpdatePolicy.UpdateMode == "Off" {
		return vpa
	}
	both := []string{snapshot.CPU, snapshot.Memory}
	policies := o.Spec.ResourcePolicy.ContainerPolicies
	// With only some containers switched off, the rest are changed.
	onlyExceptions := true
	for _, policy := range policies {
		onlyExceptions = onlyExceptions && policy.Mode == "Off" && policy.ContainerName != "*"
		switch {
		case policy.Mode == "Off":
		case policy.ControlledResources == nil:
			vpa.Changes = append(vpa.Changes, both...)
		default:
			vpa.Changes = append(vpa.Changes, *policy.ControlledResources...)
		}
	}
	if onlyExceptions {
		vpa.Changes = both
	}
	slices.Sort(vpa.Changes)
	vpa.Changes = slices.Compact(vpa.Changes)
	return vpa
}
