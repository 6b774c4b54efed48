package controlplane

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var queueChecks = []*check.Check{controllerStuck, controllerBacklog, controllerHotLoop}

const (
	stuckSeconds = 60

	backlogDepth       = 10
	backlogWaitSeconds = 5
	deepBacklog        = 100

	hotRetriesPerSecond = 1
	hotAddsPerSecond    = 3
	hotBusyWorkers      = 0.5
)

var controllerStuck = &check.Check{
	ID:  "controller-stuck",
	Doc: "Warning. A worker has been on one item for a minute.",
	Run: check.For(func(q Queue) check.Findings {
		if q.LongestSeconds < stuckSeconds {
			return nil
		}
		return check.Warning(stuckQueue(q))
	}),
}

type stuckQueue Queue

func (q stuckQueue) Describe() check.Text {
	return check.Text{
		Headline: "queue " + q.Name + " is stuck",
		Summary:  "A worker of queue " + q.Name + " has been on one item for " + words.Seconds(q.LongestSeconds) + ".",
		Evidence: []string{words.Number(q.UnfinishedSeconds) + "s of work is unfinished"},
		Remedy: "Look in the component's log for that controller, " +
			"and for a webhook or an aggregated API that does not answer.",
	}
}

var controllerBacklog = &check.Check{
	ID:  "controller-backlog",
	Doc: "Warning. A queue holds 100 items at both ends of the window, or 10 with a mean wait of 5 seconds.",
	Run: check.For(func(q Queue) check.Findings {
		lasting, wait := min(q.DepthBefore, q.Depth), ptr.Deref(q.MeanWaitSeconds, 0)
		if lasting < deepBacklog && (lasting < backlogDepth || wait < backlogWaitSeconds) {
			return nil
		}
		return check.Warning(backlog(q))
	}),
}

type backlog Queue

func (q backlog) Describe() check.Text {
	depth := words.Number(q.Depth)
	t := check.Text{
		Headline: "queue " + q.Name + " is behind",
		Summary:  fmt.Sprintf("Queue %s holds %s items, so its controller acts late.", q.Name, depth),
		Evidence: []string{"depth " + words.Number(q.DepthBefore) + ", then " + depth},
		Remedy: "If it does not drain, look for a slow API server or webhook, " +
			"then at the controller manager's --kube-api-qps and --concurrent-* flags.",
	}
	if q.MeanWaitSeconds != nil {
		t.Evidence = append(t.Evidence, "an item waits "+words.Number(*q.MeanWaitSeconds)+"s")
	}
	return t
}

// timedQueues put each item back for its next turn, which counts as a retry.
var timedQueues = []string{"horizontalpodautoscaler", "cronjob"}

// delayingQueues add each change of a pod with a delay, which counts as a retry too.
var delayingQueues = []string{"endpoint", "endpoint_slice", "job"}

var controllerHotLoop = &check.Check{
	ID: "controller-hot-loop",
	Doc: "Warning. A queue has a retry a second, or three adds a second with half a worker busy. " +
		"The HPA's and the CronJob's queues are exempt: they put each item back for its next turn. " +
		"The retries of `endpoint`, `endpoint_slice` and `job` do not count: each change of a pod is one.",
	Run: check.For(func(q Queue) check.Findings {
		retrying := q.RetriesPerSecond >= hotRetriesPerSecond && !slices.Contains(delayingQueues, q.Name)
		churning := q.AddsPerSecond >= hotAddsPerSecond && q.BusyWorkers >= hotBusyWorkers
		if !retrying && !churning || slices.Contains(timedQueues, q.Name) {
			return nil
		}
		return check.Warning(hotLoop(q))
	}),
}

type hotLoop Queue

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
