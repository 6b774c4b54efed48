package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// Placement is where a pod that has no node yet may go.
type Placement struct {
	// Terms join its node selector and its required node affinity. A node must match one of them.
	Terms       []NodeTerm   `json:"terms,omitempty"`
	Tolerations []Toleration `json:"tolerations,omitempty"`
}

// NodeTerm selects nodes by label and by name. An empty selector matches all.
type NodeTerm struct {
	Labels string `json:"labels,omitempty"`
	Fields string `json:"fields,omitempty"`
}

// Taint keeps pods off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Toleration lets a pod ignore taints. An empty key or effect matches all.
type Toleration struct {
	Key      string `json:"key,omitempty"`
	Value    string `json:"value,omitempty"`
	AnyValue bool   `json:"anyValue,omitempty"`
	Effect   string `json:"effect,omitempty"`
}

// cordon is the taint that a pod must tolerate to go to a cordoned node.
var cordon = Taint{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"}

// Allowed returns the nodes that the pod's selectors and tolerations let it go to. An unknown placement allows all.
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
		return !selected || p.keptOff(n.Admission)
	})
}

func (p *Placement) keptOff(node *NodeAdmission) bool {
	return node != nil && (node.Cordoned && p.repelledBy(cordon) || slices.ContainsFunc(node.Taints, p.repelledBy))
}

func (p *Placement) repelledBy(taint Taint) bool {
	return !slices.ContainsFunc(p.Tolerations, func(t Toleration) bool {
		keyFits := t.Key == "" || t.Key == taint.Key
		effectFits := t.Effect == "" || t.Effect == taint.Effect
		valueFits := t.AnyValue || t.Value == taint.Value
		return keyFits && effectFits && valueFits
	})
}

// Rejection is a kubelet's OutOfcpu. Its figures are requests in millicores, and zero if the text lacks them.
type Rejection struct{ Requested, Taken, Allocatable int64 }
