package admission

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Plan describes pods to be created, and the existing pods that they replace.
type Plan struct {
	// Next is the spec of the new pods, and Count is their number.
	Next     *snapshot.PodSpec
	Count    int32
	Replaced []Batch
	Overlap  Overlap
}

// Batch is a number of pods with the same spec.
type Batch struct {
	Spec  *snapshot.PodSpec
	Count int32
}

// Overlap says whether old and new pods exist at the same time during a rollout.
type Overlap int

// These are the ways in which new pods replace old ones.
const (
	// OldGoesFirst is a rollout that can delete an old pod before it creates the replacement.
	OldGoesFirst Overlap = iota
	// NewComesFirst is a rollout that deletes no old pod until its replacement is Ready.
	NewComesFirst
	// SideBySide keeps all old pods until all new ones are Ready.
	SideBySide
	// InPlace resizes the existing pods, and creates none.
	InPlace
)

// surgingKinds are the kinds whose maxSurge and maxUnavailable default to 25%.
var surgingKinds = []string{"Deployment", "Rollout", "DeploymentConfig"}

// OverlapOf returns how a workload with the given kind, strategy and replica count replaces its pods.
func OverlapOf(kind string, s snapshot.Strategy, replicas int32) Overlap {
	scaled := func(value string, roundUp bool) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(value)), int(replicas), roundUp)
		return count // The count is zero for an invalid value, which the API server would have rejected.
	}
	switch {
	case s.Type == snapshot.BlueGreen:
		return SideBySide
	case s.Type != "":
	case kind == "DaemonSet" && scaled(s.MaxSurge, true) > 0:
		return NewComesFirst
	case slices.Contains(surgingKinds, kind) && scaled(cmp.Or(s.MaxUnavailable, "25%"), false) == 0 &&
		scaled(cmp.Or(s.MaxSurge, "25%"), true) > 0:
		return NewComesFirst
	}
	return OldGoesFirst
}

// peakIncrease returns the most that the plan adds to a quota's usage at any one time, and the amount that the old pods
// release when they are deleted.
func (p Plan) peakIncrease(charge func(*snapshot.PodSpec) int64) (peak, released int64) {
	var old int32
	var largest int64
	for _, batch := range p.Replaced {
		each := charge(batch.Spec)
		old += batch.Count
		released += saturatingProduct(batch.Count, each)
		largest = max(largest, each)
	}
	each := charge(p.Next)
	all := saturatingProduct(p.Count, each)
	switch {
	case p.Overlap == SideBySide:
		return all, released
	case p.Overlap == NewComesFirst && old > 0:
		// Usage peaks either when the first replacement runs beside all old pods, or when the last old pod runs beside
		// all new pods.
		return max(saturatingProduct(max(p.Count-old, 0)+1, each), all+largest-released), released
	}
	return all - released, released
}
