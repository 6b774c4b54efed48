package controlplane

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var queueChecks = []*check.Check{controllerStuck, controllerBacklog, controllerHotLoop}

const (
	// stuckSeconds is how long a worker must have been on one item for its queue to be stuck.
	stuckSeconds = 60

	// A queue has a backlog if it holds backlogDepth items that wait backlogWaitSeconds on average, or deepBacklog
	// items however long they wait.
	backlogDepth       = 10
	backlogWaitSeconds = 5
	deepBacklog        = 100

	// A queue is in a hot loop if it has hotRetriesPerSecond, or both hotAddsPerSecond and hotBusyWorkers.
	hotRetriesPerSecond = 1
	hotAddsPerSecond    = 3
	hotBusyWorkers      = 0.5
)

var controllerStuck = &check.Check{
	ID: "controller-stuck",
	Doc: check.Doc{
		Brief: "a controller is stuck on one item",
		Meaning: "A controller's worker has been on one item of its work queue for a long time. It is likely waiting " +
			"for a call that does not return.",
		When: []string{
			fmt.Sprintf("Warning if a worker has been on one item for %s or more.",
				spellCount(stuckSeconds/time.Minute.Seconds(), "minute", "minutes")),
		},
		Action: []string{
			"Look in the component's log for that controller, and for a webhook or an aggregated API that does not " +
				"answer.",
		},
	},
	Run: check.For(func(q workQueue) check.Findings {
		if q.LongestSeconds < stuckSeconds {
			return nil
		}
		return check.Warning(stuckQueue(q))
	}),
}

type stuckQueue workQueue

func (q stuckQueue) Describe() check.Text {
	return check.Text{
		Headline: "queue " + q.Name + " is stuck",
		Summary:  "A worker of queue " + q.Name + " has been on one item for " + words.Seconds(q.LongestSeconds) + ".",
		Evidence: []string{words.Number(q.UnfinishedSeconds) + "s of work is unfinished"},
		Remedy: "Look in the component's log for that controller, " +
			"and for a webhook or an aggregated API that does not answer.",
	}
}

func (q stuckQueue) Data() report.FindingFigures {
	return report.FindingFigures{Component: report.ComponentFigures{Queue: &q.Queue}}
}

var controllerBacklog = &check.Check{
	ID: "controller-backlog",
	Doc: check.Doc{
		Brief:   "a controller is behind with its queue",
		Meaning: "Items are piling up in a controller's work queue, so the controller acts late.",
		When: []string{
			fmt.Sprintf("Warning if a queue holds %d items at both ends of the window, or %d items with a mean wait "+
				"of %v seconds.", deepBacklog, backlogDepth, backlogWaitSeconds),
		},
		Action: []string{
			"If it does not drain, look for a slow API server or webhook, and then at the controller manager's " +
				"`--kube-api-qps` and `--concurrent-*` flags.",
		},
	},
	Run: check.For(func(q workQueue) check.Findings {
		depth := min(q.depthBefore, q.Depth)
		wait := ptr.Deref(q.MeanWaitSeconds, 0)
		if depth < deepBacklog && (depth < backlogDepth || wait < backlogWaitSeconds) {
			return nil
		}
		return check.Warning(backlog(q))
	}),
}

type backlog workQueue

func (q backlog) Describe() check.Text {
	depth := words.Number(q.Depth)
	t := check.Text{
		Headline: "queue " + q.Name + " is behind",
		Summary:  fmt.Sprintf("Queue %s holds %s items, so its controller acts late.", q.Name, depth),
		Evidence: []string{"depth " + words.Number(q.depthBefore) + ", then " + depth},
		Remedy: "If it does not drain, look for a slow API server or webhook, " +
			"then at the controller manager's --kube-api-qps and --concurrent-* flags.",
	}
	if q.MeanWaitSeconds != nil {
		t.Evidence = append(t.Evidence, "an item waits "+words.Number(*q.MeanWaitSeconds)+"s")
	}
	return t
}

func (q backlog) Data() report.FindingFigures {
	return report.FindingFigures{Component: report.ComponentFigures{Queue: &q.Queue, DepthBefore: &q.depthBefore}}
}

// periodicQueues requeue every item for its next sync. The work queue metrics count each requeue as a retry.
var periodicQueues = []string{"horizontalpodautoscaler", "cronjob"}

// delayingQueues add an item with a delay for each change of a pod. The metrics count each delayed add as a retry.
var delayingQueues = []string{"endpoint", "endpoint_slice", "job"}

var controllerHotLoop = &check.Check{
	ID: "controller-hot-loop",
	Doc: check.Doc{
		Brief: "a controller keeps redoing its work",
		Meaning: "A controller handles items far more often than a quiet cluster needs. Something keeps changing its " +
			"objects, or it keeps failing on them.",
		When: []string{
			fmt.Sprintf("Warning if a queue has %s per second, or %s per second with %s a worker busy.",
				spellCount(hotRetriesPerSecond, "retry", "retries"), spellCount(hotAddsPerSecond, "add", "adds"),
				words.Fraction(hotBusyWorkers)),
			"The queues of HPAs and CronJobs are exempt, because they requeue each item for its next sync.",
			"The retries of `endpoint`, `endpoint_slice` and `job` do not count, because each change of a pod is " +
				"recorded as one.",
		},
		Action: []string{
			"Watch that kind with `kubectl get KIND -A -w`. An object that keeps appearing is the cause, and its " +
				"`managedFields` name the writer.",
		},
	},
	Run: check.For(func(q workQueue) check.Findings {
		retrying := q.RetriesPerSecond >= hotRetriesPerSecond && !slices.Contains(delayingQueues, q.Name)
		churning := q.AddsPerSecond >= hotAddsPerSecond && q.BusyWorkers >= hotBusyWorkers
		if !retrying && !churning || slices.Contains(periodicQueues, q.Name) {
			return nil
		}
		return check.Warning(hotLoop(q))
	}),
}

type hotLoop workQueue

func (q hotLoop) Describe() check.Text {
	return check.Text{
		Headline: "queue " + q.Name + " is in a hot loop",
		Summary: fmt.Sprintf("Queue %s gets %s items and %s retries a second. "+
			"Something keeps changing its objects, or its controller keeps failing on them.",
			q.Name, words.Number(q.AddsPerSecond), words.Number(q.RetriesPerSecond)),
		Evidence: []string{words.Number(q.BusyWorkers) + " workers busy"},
		Remedy: `Watch that kind with "kubectl get KIND -A -w": ` +
			"an object that keeps appearing is the cause, and its managedFields name the writer.",
	}
}

func (q hotLoop) Data() report.FindingFigures {
	return report.FindingFigures{Component: report.ComponentFigures{Queue: &q.Queue}}
}
