// Package check turns figures into findings. A check is a value, and the Registry that runs them knows none by name.
//
// A check only judges: it returns a severity and the figures that led to it. The type of those figures sits beside the
// check, and puts them into words. So nothing is worded unless it is shown, and no code can depend on the words.
package check

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Subject is something measured that a check can judge, such as a pod, an HPA or a node.
type Subject interface {
	// ID names the object that a finding about the subject is reported on.
	ID() kube.ObjectRef
}

// Func is the signature of every check. It returns nothing for a type of subject that it does not judge.
type Func func(Subject) Findings

// For adapts a function that judges one type of subject.
func For[S Subject](judge func(S) Findings) Func {
	return func(subject Subject) Findings {
		if typed, is := subject.(S); is {
			return judge(typed)
		}
		return nil
	}
}

// AnyOf joins the functions of a check that judges several types of subject.
func AnyOf(funcs ...Func) Func {
	return func(subject Subject) (found Findings) {
		for _, judge := range funcs {
			found = append(found, judge(subject)...)
		}
		return found
	}
}

// Check is one kind of finding.
type Check struct {
	ID report.FindingID
	// Doc is its section in docs/findings.md. It gives the severity, and takes the thresholds from their constants.
	Doc string
	Run Func
	// Extends lets a feature report an existing kind of finding on a subject of its own. Such a check has only this
	// and Run, and its findings belong to the check that it extends.
	Extends *Check

	// ExplainsHPA puts a finding about pods in the view of their HPA too.
	ExplainsHPA bool
	// HoldsBack says that a pod with this finding may want more CPU than it uses.
	HoldsBack bool
	// Transient is for what describes the past, the way to a new count, or who sets it: no change gains or loses it.
	Transient bool
	// AsWritten is for what only states a setting. A fix may overwrite that, but is not its cause.
	AsWritten bool
	// FollowsLoad says that it goes as the same load is spread over more replicas.
	FollowsLoad bool
	// VoidsBacktest says that the HPA does not go by its own pods' use and request, as a backtest takes it to.
	VoidsBacktest bool
	// InAnswer says that the opening sentence already tells it.
	InAnswer bool
}
