package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var placementChecks = []*Check{Unschedulable}

// Unschedulable finds a pod that has no node.
var Unschedulable = &Check{
	ID: "unschedulable",
	Doc: "Critical. The scheduler finds no node for the pod or, in a what-if, it requests more than any of the " +
		"workload's nodes can allocate.",
	Supply: refusedBy(admit.Node),
	Pod: func(p *measure.Pod) Findings {
		if p.Unschedulable == nil || p.Node != "" {
			return nil
		}
		// What follows "preemption:" only repeats the refusal.
		reason, _, _ := strings.Cut(p.Unschedulable.Message, " preemption:")
		reason, _, _ = strings.Cut(reason, " no new claims to deallocate")
		return critical(refusal{reason, p.LacksCPU(), p.View.SchedulerRequest, p.View.BestNode})
	},
}

type refusal struct {
	reason   string
	lacksCPU bool
	request  *int64
	best     *report.BestNode
}

func (r refusal) Describe() Text {
	const byRequests = "The scheduler goes by requests, however idle the nodes are."
	t := Text{
		Headline: "cannot be scheduled",
		Symptom:  "So no node can take the pod.",
		Evidence: []string{"the scheduler says: " + cmp.Or(r.reason, "Unschedulable")},
	}
	switch {
	case !r.lacksCPU:
		t.Summary = words.Sentences("No node can take the pod, and the scheduler does not blame CPU:", r.reason)
		t.Remedy = "Read the pod's events with kubectl describe pod."
	case r.request == nil:
		t.Summary = "No node that could take the pod has enough CPU unrequested. " + byRequests
		t.Remedy = "Compare the pod's request with what kubectl describe node shows as allocated."
	default:
		noRoom := "No node that could take the pod has " + cpu.Format(*r.request) + " of CPU unrequested."
		t.Summary = words.Sentences(noRoom, shortfall(r.best), byRequests)
		t.Remedy = "Check that the request is what you meant; if so, add a node or free up requests."
	}
	return t
}

func shortfall(best *report.BestNode) string {
	if best == nil {
		return ""
	}
	which := "The best"
	if best.Compared < best.Allowed {
		which = fmt.Sprintf("Of the %d that were added up, out of %d, the best", best.Compared, best.Allowed)
	}
	room := fmt.Sprintf("%s, %s, has %s free", which, best.Name, cpu.Format(best.Free))
	if best.Short == 0 {
		return room + " now, so either that is new or something else keeps the pod off it."
	}
	return room + ": " + cpu.Format(best.Short) + " short."
}
