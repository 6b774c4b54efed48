package snapshot

import (
	"reflect"
	"slices"
)

// VPA is a VerticalPodAutoscaler. The embedded policy applies to the containers that have no policy of their own.
type VPA struct {
	Key
	Target Ref `json:"target"`
	VPAPolicy
	// RightsizesWithHPA is true if GKE takes the workload's CPU-based HPA into account when it sets the request.
	RightsizesWithHPA bool           `json:"rightsizesWithHPA,omitempty"`
	Containers        []VPAContainer `json:"containers,omitempty"`
}

// VPAPolicy describes how a VPA changes a container's resources.
type VPAPolicy struct {
	// Changes lists the resources whose requests the VPA rewrites. It is empty if the VPA only recommends.
	Changes []string `json:"changes,omitempty"`
	// RequestsOnly is true if the VPA leaves the limit alone. Otherwise the VPA keeps the ratio of limit to request.
	RequestsOnly bool  `json:"requestsOnly,omitempty"`
	Boost        Boost `json:"boost,omitzero"`
	// MinAllowed and MaxAllowed bound the CPU request that the VPA sets, even if a LimitRange disagrees.
	MinAllowed *int64 `json:"minAllowedMillicores,omitempty"`
	MaxAllowed *int64 `json:"maxAllowedMillicores,omitempty"`
}

// Boost is a VPA's startup boost. It multiplies a starting container's CPU request by Factor, or adds Millicores.
type Boost struct {
	Factor     int64 `json:"factor,omitempty"`
	Millicores int64 `json:"millicores,omitempty"`
}

// VPAContainer holds a VPA's policy and recommendation for one container.
type VPAContainer struct {
	Name string `json:"name"`
	VPAPolicy
	Recommended *int64 `json:"recommendedMillicores,omitempty"`
}

// For returns the policy and the recommendation that apply to the container. A VPA never changes init containers, and
// that includes sidecars.
func (v *VPA) For(c *Container) VPAContainer {
	if c.Role != App {
		return VPAContainer{Name: c.Name}
	}
	if i := slices.IndexFunc(v.Containers, func(named VPAContainer) bool { return named.Name == c.Name }); i >= 0 {
		return v.Containers[i]
	}
	return VPAContainer{Name: c.Name, VPAPolicy: v.VPAPolicy}
}

// Sets reports whether the VPA rewrites the request for the resource.
func (p VPAPolicy) Sets(resource string) bool { return slices.Contains(p.Changes, resource) }

// Validate returns an error if any of the VPA's amounts is out of range.
func (v *VPA) Validate() error { return validAmounts("VPA", v.Name, reflect.ValueOf(v)) }

// ScaledObject is a KEDA ScaledObject, from which KEDA creates an HPA.
type ScaledObject struct {
	Key
	Target Ref `json:"target"`
	// HPA is the name of the HPA that KEDA creates.
	HPA    string  `json:"hpa"`
	Pauses []Pause `json:"pauses,omitempty"`
	// Triggers lists the type of each trigger, such as "cpu" or "kafka".
	Triggers []string   `json:"triggers,omitempty"`
	Ready    *Condition `json:"ready,omitempty"`
	// Fallback is true if a trigger is failing, so that KEDA gives the HPA a synthetic metric value instead.
	Fallback  bool       `json:"fallback,omitempty"`
	ManagedBy *ManagedBy `json:"manager,omitempty"`
}

// Pause is the name of a KEDA annotation that currently pauses scaling.
type Pause string

// These are KEDA's pause annotations. With either of the first two, KEDA deletes the HPA.
const (
	Paused         Pause = "autoscaling.keda.sh/paused"
	PausedReplicas Pause = "autoscaling.keda.sh/paused-replicas"
	PausedScaleOut Pause = "autoscaling.keda.sh/paused-scale-out"
	PausedScaleIn  Pause = "autoscaling.keda.sh/paused-scale-in"
)

// StopsAllScaling reports whether the pause stops scaling in both directions.
func (p Pause) StopsAllScaling() bool { return p == Paused || p == PausedReplicas }

// KEDA is the ManagedBy.Tool of the HPAs that KEDA creates.
const KEDA = "KEDA"

// ByKEDA reports whether KEDA manages the HPA.
func (h *HPA) ByKEDA() bool { return h.ManagedBy != nil && h.ManagedBy.Tool == KEDA }
