package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (c *podCase) unschedulable() []*finding {
	if c.Unschedulable == nil || c.Node != "" {
		return nil
	}
	// What follows "preemption:" only repeats the refusal.
	refusal, _, _ := strings.Cut(c.Unschedulable.Message, " preemption:")
	refusal, _, _ = strings.Cut(refusal, " no new claims to deallocate")
	f := found(report.Unschedulable, report.Critical, "cannot be scheduled").because("the scheduler says: %s", cmp.Or(refusal, "Unschedulable"))
	if request := c.view.SchedulerRequest; request != nil && c.LacksCPU() {
		c.view.BestNode = c.bestNode(*request)
		return one(f.says("%s", words.Sentences("No node that could take the pod has "+cpu.Format(*request)+" of CPU unrequested.",
			shortfall(c.view.BestNode), "The scheduler goes by requests, however idle the nodes are.")).
			advise("Check that the request is what you meant; if so, add a node or free up requests."))
	}
	if c.LacksCPU() {
		return one(f.says("No node that could take the pod has enough CPU unrequested. The scheduler goes by requests, however idle the nodes are.").
			advise("Compare the pod's request with what kubectl describe node shows as allocated."))
	}
	return one(f.says("%s", words.Sentences("No node can take the pod, and the scheduler does not blame CPU:", refusal)).
		advise("Read the pod's events with kubectl describe pod."))
}

// bestNode is nil unless the room on some node that the pod may go to is known.
func (c *podCase) bestNode(request int64) *report.BestNode {
	var best *report.BestNode
	allowed, compared := c.Placement.Allowed(c.analysis.Nodes), 0
	for _, node := range allowed {
		free, known := c.analysis.nodeRoom(node.Name)
		if !known {
			continue
		}
		if compared++; c.analysis.nodeFigures(node).Closed == "" && (best == nil || free > best.Free) {
			best = &report.BestNode{Name: node.Name, Free: free, Short: max(request-free, 0)}
		}
	}
	if best != nil {
		best.Compared, best.Allowed = compared, len(allowed)
	}
	return best
}

func shortfall(best *report.BestNode) string {
	if best == nil {
		return ""
	}
	which := "The best"
	if best.Compared < best.Allowed {
		which = fmt.Sprintf("Of the %d that were added up, out of %d, the best", best.Compared, best.Allowed)
	}
	if best.Short == 0 {
		return fmt.Sprintf("%s, %s, has %s free now, so either that is new or something else keeps the pod off it.", which, best.Name, cpu.Format(best.Free))
	}
	return fmt.Sprintf("%s, %s, has %s free: %s short.", which, best.Name, cpu.Format(best.Free), cpu.Format(best.Short))
}
