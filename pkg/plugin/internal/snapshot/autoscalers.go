package snapshot

import (
	"reflect"
	"slices"
)

// VPA is a VerticalPodAutoscaler. Its own policy is for the containers that have none.
type VPA struct {
	Key
	Target Ref `json:"target"`
	VPAPolicy
	// RightsizesWithHPA says that GKE sets the request with regard to the workload's CPU HPA.
	RightsizesWithHPA bool           `json:"rightsizesWithHPA,omitempty"`
	Containers        []VPAContainer `json:"containers,omitempty"`
}

// VPAPolicy is what a VPA does to a container.
type VPAPolicy struct {
	// Changes lists the resources whose requests it rewrites; none when it only recommends.
	Changes []string `json:"changes,omitempty"`
	// RequestsOnly says that the template's limit stands. Otherwise it keeps its ratio to the request.
	RequestsOnly bool  `json:"requestsOnly,omitempty"`
	Boost        Boost `json:"boost,omitzero"`
	// MinAllowed and MaxAllowed bound the CPU request, even against a LimitRange.
	MinAllowed *int64 `json:"minAllowedMillicores,omitempty"`
	MaxAllowed *int64 `json:"maxAllowedMillicores,omitempty"`
}

// Boost multiplies a starting container's CPU request, or adds to it.
type Boost struct {
	Factor     int64 `json:"factor,omitempty"`
	Millicores int64 `json:"millicores,omitempty"`
}

// VPAContainer is a container that a VPA names.
type VPAContainer struct {
	Name string `json:"name"`
	VPAPolicy
	Recommended *int64 `json:"recommendedMillicores,omitempty"`
}

// For is what it does to the container. It leaves init containers alone, sidecars among them.
func (v *VPA) For(c *Container) VPAContainer {
	if c.Role != App {
		return VPAContainer{Name: c.Name}
	}
	if i := slices.IndexFunc(v.Containers, func(named VPAContainer) bool { return named.Name == c.Name }); i >= 0 {
		return v.Containers[i]
	}
	return VPAContainer{Name: c.Name, VPAPolicy: v.VPAPolicy}
}

// Sets reports whether it rewrites the request of the resource.
func (p VPAPolicy) Sets(resource string) bool { return slices.Contains(p.Changes, resource) }

// Validate checks its amounts.
func (v *VPA) Validate() error { return validAmounts("VPA", v.Name, reflect.ValueOf(v)) }

// ScaledObject is KEDA's account of an HPA that it makes.
type ScaledObject struct {
	Key
	Target Ref `json:"target"`
	// HPA is the name that it gives its HPA.
	HPA    string  `json:"hpa"`
	Pauses []Pause `json:"pauses,omitempty"`
	// Triggers are their types.
	Triggers []string   `json:"triggers,omitempty"`
	Ready    *Condition `json:"ready,omitempty"`
	// Fallback says that a trigger fails, and that KEDA makes up a reading for the HPA in its place.
	Fallback  bool       `json:"fallback,omitempty"`
	ManagedBy *ManagedBy `json:"manager,omitempty"`
}

// Pause is an annotation of KEDA's that is in force.
type Pause string

// The pauses. With either of the first two, KEDA deletes the HPA.
const (
	Paused         Pause = "autoscaling.keda.sh/paused"
	PausedReplicas Pause = "autoscaling.keda.sh/paused-replicas"
	PausedScaleOut Pause = "autoscaling.keda.sh/paused-scale-out"
	PausedScaleIn  Pause = "autoscaling.keda.sh/paused-scale-in"
)

// IsWhole reports whether it stops scaling both ways.
func (p Pause) IsWhole() bool { return p == Paused || p == PausedReplicas }

// KEDA is the Tool of the manager of its HPAs.
const KEDA = "KEDA"

// ByKEDA reports whether a ScaledObject makes the HPA.
func (h *HPA) ByKEDA() bool { return h.ManagedBy != nil && h.ManagedBy.Tool == KEDA }
