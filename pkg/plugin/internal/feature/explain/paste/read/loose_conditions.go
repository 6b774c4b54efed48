package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// looseCondition is gathered in any order of its keys: one that it already has starts the next.
type looseCondition struct {
	snapshot.Condition
	kind string
}

// endsMessage are the keys that follow a condition's message.
var endsMessage = []string{"reason", "status", "type", "observedGeneration", "lastTransitionTime"}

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
	switch c := &o.condition; {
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
		// kubectl sorts the keys, so that this one ends a condition that has the others.
		if set(&c.kind, value); c.Status != "" {
			o.endCondition()
		}
	default:
		return false
	}
	return true
}

func (o *looseObject) endCondition() {
	c := o.condition
	switch o.condition = (looseCondition{}); {
	case c.Status == "":
	case slices.Contains(hpaConditions, c.kind):
		o.hpa = cmp.Or(o.hpa, &found.HPA{})
		setCondition(o.hpa, c.kind, &c.Condition)
	case c.kind == "Ready":
		o.pod.Ready = &snapshot.Condition{Status: c.Status}
	case c.Because("Unschedulable"):
		o.pod.Unschedulable = &c.Condition
	}
}
