package diagnose

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// A client's share of the dumps is about the share of time in which it has a request in flight.
	heavyClientPercent = 25
	heavyClientHits    = 5

	hotRetriesPerSecond = 1
	hotAddsPerSecond    = 3
	hotBusyWorkers      = 0.5

	backlogDepth       = 10
	backlogWaitSeconds = 5
	deepBacklog        = 100
	stuckSeconds       = 60
	openFilesPercent   = 80
)

// timedQueues put each item back for its next turn, which counts as a retry.
var timedQueues = []string{"horizontalpodautoscaler", "cronjob"}

func (c *componentCase) check() {
	c.findings = one(c.limited())
	if c.process != nil {
		c.findings = slices.Concat(c.findings, c.heavyClients(), one(c.fdPressure()), c.unhealthyNodes())
		for _, q := range c.view.Queues {
			c.findings = append(c.findings, stuck(q), c.backlog(q), hotLoop(q))
		}
	}
	c.findings = worstFirst(c.findings)
	for _, f := range c.findings {
		f.Object = valueOr(c.view.Pod, report.Object{Kind: "Component", Name: c.view.Name})
	}
}

func (c *componentCase) limited() *finding {
	if c.pod == nil {
		return nil
	}
	limit := c.view.Limit
	if main := c.pod.Container(c.view.Name); main != nil {
		limit = cpu.ContainerLimit(main)
	}
	if limit == nil {
		return nil
	}
	f := found(report.ControlPlaneLimit, report.Warning, c.view.Name+" has a CPU limit").because("limit %s", cpu.Format(*limit))
	used := ""
	if share := cpu.Percent(c.view.Usage, limit); share != nil {
		used = ", and uses " + words.Percent(*share) + " of it"
	}
	return f.says("%s has a CPU limit of %s%s. Its work comes in bursts, and when it is throttled the whole cluster waits.", c.view.Name, cpu.Format(*limit), used).
		advise("Remove the limit where the pod is defined: a static pod's manifest on the node, or the installer's settings.")
}

func (c *componentCase) heavyClients() (findings []*finding) {
	for _, client := range c.view.Clients {
		// The cluster's own controllers are judged by their queues: the HPA's waits for the metrics API all the time.
		own := strings.HasPrefix(client.User, "system:kube-") || client.User == "system:apiserver" || strings.HasSuffix(client.User, ":horizontal-pod-autoscaler")
		if own || client.Hits < heavyClientHits || 100*client.Hits < heavyClientPercent*c.view.Dumps {
			continue
		}
		findings = append(findings, found(report.APIServerHeavyClient, report.Warning, client.User+" keeps the API server busy").
			says("%s had a request in flight in %d of %d looks, mostly %s. That is circumstantial: no metric gives CPU per request.", client.User, client.Hits, c.view.Dumps, client.Call).
			because("%d hits in %d dumps", client.Hits, c.view.Dumps).
			advise("Find what runs as that user, and have it watch in place of polling. A FlowSchema can hold it back meanwhile."))
	}
	return findings
}

func hotLoop(q report.Queue) *finding {
	hot := q.RetriesPerSecond >= hotRetriesPerSecond || q.AddsPerSecond >= hotAddsPerSecond && q.BusyWorkers >= hotBusyWorkers
	if !hot || slices.Contains(timedQueues, q.Name) {
		return nil
	}
	return found(report.ControllerHotLoop, report.Warning, "queue "+q.Name+" is in a hot loop").
		says("Queue %s gets %s items and %s retries a second. Something keeps changing its objects, or its controller keeps failing on them.",
			q.Name, words.Number(q.AddsPerSecond), words.Number(q.RetriesPerSecond)).
		because("%s workers busy", words.Number(q.BusyWorkers)).
		advise("Watch that kind with \"kubectl get KIND -A -w\": an object that keeps appearing is the cause, and its managedFields name the writer.")
}

func (c *componentCase) backlog(q report.Queue) *finding {
	raw := c.process.Queues[slices.IndexFunc(c.process.Queues, func(raw snapshot.Queue) bool { return raw.Name == q.Name })]
	lasting, wait := min(raw.DepthBefore, raw.Depth), valueOr(q.MeanWaitSeconds, 0)
	if lasting < deepBacklog && (lasting < backlogDepth || wait < backlogWaitSeconds) {
		return nil
	}
	f := found(report.ControllerBacklog, report.Warning, "queue "+q.Name+" is behind").
		says("Queue %s holds %s items, so its controller acts late.", q.Name, words.Number(q.Depth)).
		because("depth %s, then %s", words.Number(raw.DepthBefore), words.Number(q.Depth))
	if q.MeanWaitSeconds != nil {
		f.because("an item waits %ss", words.Number(wait))
	}
	return f.advise("If it does not drain, look for a slow API server or webhook, then at the controller manager's --kube-api-qps and --concurrent-* flags.")
}

func stuck(q report.Queue) *finding {
	if q.LongestSeconds < stuckSeconds {
		return nil
	}
	return found(report.ControllerStuck, report.Warning, "queue "+q.Name+" is stuck").
		says("A worker of queue %s has been on one item for %s.", q.Name, words.Seconds(q.LongestSeconds)).
		because("%ss of work is unfinished", words.Number(q.UnfinishedSeconds)).
		advise("Look in the component's log for that controller, and for a webhook or an aggregated API that does not answer.")
}

func (c *componentCase) fdPressure() *finding {
	open, most := valueOr(c.view.OpenFiles, 0), valueOr(c.view.MaxFiles, 0)
	if most == 0 || 100*open < openFilesPercent*most {
		return nil
	}
	return found(report.FDPressure, report.Warning, c.view.Name+" is running out of file descriptors").
		says("%s has %s of its %s file descriptors open. At the limit it cannot take connections.", c.view.Name, words.Number(open), words.Number(most)).
		because("%s in use", words.Percent(100*open/most)).
		advise("Look for a client that leaks connections, or raise the container runtime's LimitNOFILE.")
}

func (c *componentCase) unhealthyNodes() (findings []*finding) {
	for _, zone := range c.view.Zones {
		if zone.Unhealthy < 1 {
			continue
		}
		where := ""
		if zone.Name != "" {
			where = " in zone " + zone.Name
		}
		findings = append(findings, found(report.NodesUnhealthy, report.Warning, "some nodes are not Ready").
			says("%.0f of %s%s %s not Ready. Evicting and replacing their pods is work for the whole control plane.",
				zone.Unhealthy, words.Count(int64(zone.Nodes), "node"), where, words.Pick(int64(zone.Unhealthy), "is", "are")).
			because("%.0f unhealthy of %.0f", zone.Unhealthy, zone.Nodes).
			advise("Find them with \"kubectl get nodes\", and read their conditions."))
	}
	return findings
}
