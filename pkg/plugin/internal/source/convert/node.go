package convert

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Node converts a node.
func Node(n *corev1.Node) *snapshot.Node {
	admission := &snapshot.NodeAdmission{
		Cordoned: n.Spec.Unschedulable,
		MaxPods:  amount(n.Status.Allocatable, corev1.ResourcePods, 0),
		NotReady: slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		}),
	}
	for _, taint := range n.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			converted := snapshot.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)}
			admission.Taints = append(admission.Taints, converted)
		}
	}
	capacity := millicores(n.Status.Capacity)
	return &snapshot.Node{
		Name: n.Name, Labels: n.Labels, Admission: admission,
		Capacity: capacity, Allocatable: cmp.Or(millicores(n.Status.Allocatable), capacity),
		AllocatableMemory: amount(n.Status.Allocatable, corev1.ResourceMemory, 0),
	}
}

// nodePlacement converts a pod's tolerations, node selector and required node affinity. It returns nil for a pod that
// is already bound to a node.
func nodePlacement(spec *corev1.PodSpec) *snapshot.Placement {
	if spec.NodeName != "" {
		return nil
	}
	placement := &snapshot.Placement{}
	for _, t := range spec.Tolerations {
		placement.Tolerations = append(placement.Tolerations, snapshot.Toleration{
			Key: t.Key, Value: t.Value, AnyValue: t.Operator == corev1.TolerationOpExists, Effect: string(t.Effect),
		})
	}
	selector := labels.SelectorFromSet(spec.NodeSelector)
	required := requiredNodes(spec.Affinity)
	if required == nil {
		placement.Terms = []snapshot.NodeTerm{{Labels: selector.String()}}
		return placement
	}
	for _, term := range required.NodeSelectorTerms {
		if converted, ok := nodeTerm(selector, term); ok {
			placement.Terms = append(placement.Terms, converted)
		}
	}
	return placement
}

func requiredNodes(affinity *corev1.Affinity) *corev1.NodeSelector {
	if affinity == nil || affinity.NodeAffinity == nil {
		return nil
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

var nodeOperators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
	corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
}

// nodeTerm combines a node affinity term with the pod's node selector. It returns false for an empty or invalid term,
// which matches no node.
func nodeTerm(byLabel labels.Selector, term corev1.NodeSelectorTerm) (_ snapshot.NodeTerm, ok bool) {
	for _, e := range term.MatchExpressions {
		requirement, err := labels.NewRequirement(e.Key, nodeOperators[e.Operator], e.Values)
		if err != nil {
			return snapshot.NodeTerm{}, false
		}
		byLabel = byLabel.Add(*requirement)
	}
	var byField []fields.Selector
	for _, e := range term.MatchFields {
		switch {
		case len(e.Values) == 1 && e.Operator == corev1.NodeSelectorOpIn:
			byField = append(byField, fields.OneTermEqualSelector(e.Key, e.Values[0]))
		case len(e.Values) == 1 && e.Operator == corev1.NodeSelectorOpNotIn:
			byField = append(byField, fields.OneTermNotEqualSelector(e.Key, e.Values[0]))
		default:
			return snapshot.NodeTerm{}, false
		}
	}
	converted := snapshot.NodeTerm{Labels: byLabel.String(), Fields: fields.AndSelectors(byField...).String()}
	return converted, len(term.MatchExpressions)+len(byField) > 0
}
