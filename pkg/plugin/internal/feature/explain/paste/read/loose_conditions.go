package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// looseCondition is the status condition being read. Its keys may come in any order, so a key that it already has
// starts a new condition.
type looseCondition struct {
	snapshot.Condition
	kind string
}

// endsMessage has the keys that can follow a condition's message.
var endsMessage = []string{"reason", "status", "type", "observedGeneration", "lastTransitionTime"}

// readLooseCondition reads a key of a status condition, and reports whether the key was one.
func (s *scanner) readLooseCondition(key, value string) bool {
	o := &s.loose
	set := func(field *string, text string) {
		if *field != "" {
			o.endCondition()
		}
		*field = text
	}
	if s.at(-1) == "-" {
		o.endCondition()
	}
	c := &o.condition
	switch {
	case key == "message":
		n := 1
		for n < longestMessage && s.exists(n) && !slices.Contains(endsMessage, s.keyAt(n)) {
			n++
		}
		set(&c.Message, strings.Trim(s.phrase(1, n-1), `"',`))
	case key == "reason":
		set(&c.Reason, value)
	case key == "status" && (value == "True" || value == "False"):
		set(&c.Status, value)
	case key == "type":
		set(&c.kind, value)
		// The keys in kubectl's output are sorted, so "type" is the last key of a condition that has a status.
		if c.Status != "" {
			o.endCondition()
		}
	default:
		return false
	}
	return true
}

// endCondition stores the condition that has been read on the HPA or the pod.
func (o *looseObject) endCondition() {
	c := o.condition
	o.condition = looseCondition{}
	switch {
	case c.Status == "":
	case slices.Contains(hpaConditions, c.kind):
		o.hpa = cmp.Or(o.hpa, &found.HPA{})
		setCondition(o.hpa, c.kind, &c.Condition)
	case c.kind == "Ready":
		o.pod.Ready = &snapshot.Condition{Status: c.Status}
	case c.HasReason("Unschedulable"):
		o.pod.Unschedulable = &c.Condition
	}
}
