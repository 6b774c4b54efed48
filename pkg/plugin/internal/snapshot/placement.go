package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// Placement holds the constraints on the nodes that an unscheduled pod may be scheduled to.
type Placement struct {
	// Terms combine the pod's nodeSelector and its required node affinity. A node must match at least one term.
	Terms       []NodeTerm   `json:"terms,omitempty"`
	Tolerations []Toleration `json:"tolerations,omitempty"`
}

// NodeTerm selects nodes by a label selector and a field selector. An empty selector matches every node.
type NodeTerm struct {
	Labels string `json:"labels,omitempty"`
	Fields string `json:"fields,omitempty"`
}

// Taint is a node's taint, which keeps off the pods that do not tolerate it.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Toleration lets a pod be scheduled despite a taint. An empty key or effect matches every key or effect.
type Toleration struct {
	Key      string `json:"key,omitempty"`
	Value    string `json:"value,omitempty"`
	AnyValue bool   `json:"anyValue,omitempty"`
	Effect   string `json:"effect,omitempty"`
}

// cordonTaint is the taint that a pod must tolerate to be scheduled to a cordoned node.
var cordonTaint = Taint{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"}

// Allowed returns the nodes that the pod's selectors and tolerations allow. A nil Placement allows every node.
func (p *Placement) Allowed(nodes []*Node) []*Node {
	if p == nil {
		return slices.Clone(nodes)
	}
	var terms []func(*Node) bool
	for _, term := range p.Terms {
		byLabel, labelErr := labels.Parse(term.Labels)
		byField, fieldErr := fields.ParseSelector(term.Fields)
		if labelErr == nil && fieldErr == nil {
			terms = append(terms, func(n *Node) bool {
				return byLabel.Matches(labels.Set(n.Labels)) && byField.Matches(fields.Set{"metadata.name": n.Name})
			})
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool {
		selected := slices.ContainsFunc(terms, func(matches func(*Node) bool) bool { return matches(n) })
		return !selected || p.isBlockedBy(n.Admission)
	})
}

// isBlockedBy reports whether the node has a cordon or a taint that the pod does not tolerate.
func (p *Placement) isBlockedBy(node *NodeAdmission) bool {
	if node == nil {
		return false
	}
	return node.Cordoned && p.lacksToleration(cordonTaint) || slices.ContainsFunc(node.Taints, p.lacksToleration)
}

func (p *Placement) lacksToleration(taint Taint) bool {
	return !slices.ContainsFunc(p.Tolerations, func(t Toleration) bool {
		keyFits := t.Key == "" || t.Key == taint.Key
		effectFits := t.Effect == "" || t.Effect == taint.Effect
		valueFits := t.AnyValue || t.Value == taint.Value
		return keyFits && effectFits && valueFits
	})
}

// Rejection holds the figures in a kubelet's OutOfcpu message, in millicores: the pod's request, the requests of the
// pods already on the node, and the node's allocatable CPU. They are zero if the text does not include them.
type Rejection struct{ Requested, Taken, Allocatable int64 }
