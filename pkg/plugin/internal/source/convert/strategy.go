package convert

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// rolling are the parameters of a rolling update, which each kind keeps under a name of its own.
type rolling struct {
	MaxSurge, MaxUnavailable *intstr.IntOrString
	Partition                int32
}

func strategy(kind string, r *rolling) snapshot.Strategy {
	var s snapshot.Strategy
	if t := snapshot.StrategyType(kind); t == snapshot.Recreate || t == snapshot.OnDelete {
		s.Type = t
	}
	if r == nil {
		return s
	}
	if s.Partition = r.Partition; r.MaxSurge != nil {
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
		RollingUpdate, RollingParams, Canary *rolling
		BlueGreen                            *struct{}
	}
	_ = json.Unmarshal(o.Spec.Strategy, &given) // a custom kind may give these any shape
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
