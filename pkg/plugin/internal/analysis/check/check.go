// Package check turns measured figures into findings. Each check is a value, and the Registry runs the checks without
// knowing any of them by name.
//
// A check only judges: it returns a severity and the figures that led to it. The type that holds those figures is
// declared next to the check, and its Describe and Data methods give them as words and as data. As a result, text is
// built only for the findings that are shown, and no code can depend on the wording.
package check

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Subject is something measured that a check can judge, such as a pod, an HPA or a node.
type Subject interface {
	// ID returns the object on which a finding about the subject is reported.
	ID() kube.ObjectRef
}

// Func is the signature of every check. It returns nothing for a type of subject that it does not judge.
type Func func(Subject) Findings

// For turns a function that judges one type of subject into a Func, which ignores all other types.
func For[S Subject](judge func(S) Findings) Func {
	return func(subject Subject) Findings {
		if typed, is := subject.(S); is {
			return judge(typed)
		}
		return nil
	}
}

// AnyOf combines several Funcs into one, for a check that judges several types of subject.
func AnyOf(funcs ...Func) Func {
	return func(subject Subject) (found Findings) {
		for _, judge := range funcs {
			found = append(found, judge(subject)...)
		}
		return found
	}
}

// Check defines one kind of finding.
type Check struct {
	ID  report.FindingID
	Doc Doc
	Run Func
	// Extends lets a feature report an existing kind of finding on a subject of its own. Such a check sets only Extends
	// and Run, and its findings belong to the check that it extends.
	Extends *Check

	// ExplainsHPA is true if a finding about pods is also shown in the view of their HPA.
	ExplainsHPA bool
	// HidesDemand is true if a pod with this finding may want more CPU than it uses.
	HidesDemand bool
	// Transient is true if the finding is about the past, about a scaling that is under way, or about who sets the
	// replica count. A what-if cannot tell whether its change causes or fixes such a finding.
	Transient bool
	// OnlyStatesConfig is true if the finding only states how something is configured. A fix may overwrite that
	// setting, but the finding is never reported as a symptom that the fix ends.
	OnlyStatesConfig bool
	// OnlyExplainsCount is true if the finding only says why a healthy HPA stays at its replica count.
	OnlyExplainsCount bool
	// FollowsLoad is true if the finding goes away when the same load is spread over more replicas.
	FollowsLoad bool
	// DistortsScaling is true if the finding means that the HPA does not scale on its own pods' usage and request,
	// which a backtest assumes.
	DistortsScaling bool
	// InAnswer is true if the opening sentence of the answer already reports the finding.
	InAnswer bool
}
