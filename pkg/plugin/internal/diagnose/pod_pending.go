package diagnose

import (
	"cmp"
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
	if request := c.view.SchedulerRequest; request != nil && strings.Contains(refusal, "Insufficient cpu") {
		return one(f.says("No node that could take the pod has %s of CPU unrequested. The scheduler goes by requests, however idle the nodes are.", cpu.Format(*request)).
			advise("Check that the request is what you meant; if so, add a node or free up requests."))
	}
	return one(f.says("%s", words.Sentences("No node can take the pod, and the scheduler does not blame CPU:", refusal)).
		advise("Read the pod's events with kubectl describe pod."))
}
