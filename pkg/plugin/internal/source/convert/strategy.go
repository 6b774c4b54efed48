package convert

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// rollingUpdate holds the parameters of a rolling update. Their parent field is named rollingUpdate, rollingParams or
// canary, depending on the workload's kind.
type rollingUpdate struct {
	MaxSurge, MaxUnavailable *intstr.IntOrString
	Partition                int32
}

func strategy(strategyType string, r *rollingUpdate) snapshot.Strategy {
	var s snapshot.Strategy
	if t := snapshot.StrategyType(strategyType); t == snapshot.Recreate || t == snapshot.OnDelete {
		s.Type = t
	}
	if r == nil {
		return s
	}
	s.Partition = r.Partition
	if r.MaxSurge != nil {
		s.MaxSurge = r.MaxSurge.String()
	}
	if r.MaxUnavailable != nil {
		s.MaxUnavailable = r.MaxUnavailable.String()
	}
	return s
}

func (o *WorkloadObject) strategy() snapshot.Strategy {
	var given struct {
		Type                                 string
		RollingUpdate, RollingParams, Canary *rollingUpdate
		BlueGreen                            *struct{}
	}
	// Errors are ignored because a custom kind may give these fields any shape.
	_ = json.Unmarshal(o.Spec.Strategy, &given)
	_ = json.Unmarshal(o.Spec.UpdateStrategy, &given)
	s := strategy(given.Type, cmp.Or(given.RollingUpdate, given.RollingParams, given.Canary))
	if given.BlueGreen != nil {
		s.Type = snapshot.BlueGreen
	}
	var triggers []struct{ Type string }
	if o.Kind == "DeploymentConfig" && json.Unmarshal(o.Spec.Triggers, &triggers) == nil && triggers != nil {
		s.Manual = !slices.Contains(triggers, struct{ Type string }{"ConfigChange"})
	}
	return s
}
