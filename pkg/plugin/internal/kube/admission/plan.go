package admission

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Plan is pods to be made, and those that go as they come.
type Plan struct {
	Next     *snapshot.PodSpec
	Count    int32
	Replaced []Batch
	Overlap  Overlap
}

// Batch is pods that are alike.
type Batch struct {
	Spec  *snapshot.PodSpec
	Count int32
}

// Overlap is how the new pods take over from the old ones.
type Overlap int

// The ways to take over.
const (
	OldGoesFirst Overlap = iota
	// NewComesFirst is a rollout in which no old pod goes until its replacement is Ready.
	NewComesFirst
	// SideBySide keeps all old pods until all new ones are Ready.
	SideBySide
	InPlace
)

// surging are the kinds whose maxSurge and maxUnavailable default to 25%.
var surging = []string{"Deployment", "Rollout", "DeploymentConfig"}

// OverlapOf is how a workload replaces that many pods.
func OverlapOf(kind string, s snapshot.Strategy, replicas int32) Overlap {
	scaled := func(value string, roundUp bool) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(value)), int(replicas), roundUp)
		return count // zero for a value that no server would have taken
	}
	switch {
	case s.Type == snapshot.BlueGreen:
		return SideBySide
	case s.Type != "":
	case kind == "DaemonSet" && scaled(s.MaxSurge, true) > 0:
		return NewComesFirst
	case slices.Contains(surging, kind) && scaled(cmp.Or(s.MaxUnavailable, "25%"), false) == 0 &&
		scaled(cmp.Or(s.MaxSurge, "25%"), true) > 0:
		return NewComesFirst
	}
	return OldGoesFirst
}

// growth is the most that the plan adds to a quota's use at any one time. held is what the old pods give back.
func (p Plan) growth(charge func(*snapshot.PodSpec) int64) (peak, held int64) {
	var old int32
	var largest int64
	for _, batch := range p.Replaced {
		each := charge(batch.Spec)
		old, held, largest = old+batch.Count, held+times(batch.Count, each), max(largest, each)
	}
	each := charge(p.Next)
	all := times(p.Count, each)
	switch {
	case p.Overlap == SideBySide:
		return all, held
	case p.Overlap == NewComesFirst && old > 0:
		// It peaks with the first new pod beside all old ones, or with the last old pod beside all new ones.
		return max(times(max(p.Count-old, 0)+1, each), all+largest-held), held
	}
	return all - held, held
}
