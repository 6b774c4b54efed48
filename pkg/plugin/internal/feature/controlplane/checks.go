package controlplane

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var componentChecks = []*check.Check{controlPlaneLimit, apiServerHeavyClient, fdPressure, nodesUnhealthy}

const (
	// A client's share of the dumps is about the share of time in which it has a request in flight.
	heavyClientPercent = 25
	heavyClientHits    = 5

	openFilesPercent = 80
)

var controlPlaneLimit = &check.Check{
	ID:  "control-plane-limit",
	Doc: "Warning. A component has a CPU limit.",
	Run: check.For(func(k *Component) check.Findings {
		if k.Pod == nil {
			return nil
		}
		limit := k.View.Limit
		if main := k.Pod.Container(k.View.Name); main != nil {
			limit = cpu.ContainerLimit(main)
		}
		if limit == nil {
			return nil
		}
		return check.Warning(limitedComponent{k.View.Name, *limit, cpu.Percent(k.View.Usage, limit)})
	}),
}

type limitedComponent struct {
	name        string
	limit       int64
	usedPercent *float64
}

func (l limitedComponent) Describe() check.Text {
	has := l.name + " has a CPU limit of " + cpu.Format(l.limit)
	if l.usedPercent != nil {
		has += ", and uses " + words.Percent(*l.usedPercent) + " of it"
	}
	return check.Text{
		Headline: l.name + " has a CPU limit",
		Summary:  has + ". Its work comes in bursts, and when it is throttled the whole cluster waits.",
		Evidence: []string{"limit " + cpu.Format(l.limit)},
		Remedy: "Remove the limit where the pod is defined: " +
			"a static pod's manifest on the node, or the installer's settings.",
	}
}

var apiServerHeavyClient = &check.Check{
	ID: "apiserver-heavy-client",
	Doc: "Warning. A user has a request in flight in a quarter of the looks, and in five or more. " +
		"The control plane's own users are exempt.",
	Run: check.For(func(k *Component) (found check.Findings) {
		for _, client := range k.View.Clients {
			heavy := client.Hits >= heavyClientHits && 100*client.Hits >= heavyClientPercent*k.View.Dumps
			if heavy && !isControlPlaneUser(client.User) {
				found = append(found, check.Warning(heavyClient{client, k.View.Dumps})...)
			}
		}
		return found
	}),
}

// isControlPlaneUser is true of those that are judged by their queues: the HPA's controller waits for the
// metrics API all the time.
func isControlPlaneUser(user string) bool {
	return strings.HasPrefix(user, "system:kube-") ||
		user == "system:apiserver" ||
		strings.HasSuffix(user, ":horizontal-pod-autoscaler")
}

type heavyClient struct {
	report.Client
	dumps int
}

func (c heavyClient) Describe() check.Text {
	return check.Text{
		Headline: c.User + " keeps the API server busy",
		Summary: fmt.Sprintf("%s had a request in flight in %d of %d looks, mostly %s. "+
			"That is circumstantial: no metric gives CPU per request.", c.User, c.Hits, c.dumps, c.Call),
		Evidence: []string{fmt.Sprintf("%d hits in %d dumps", c.Hits, c.dumps)},
		Remedy: "Find what runs as that user, and have it watch in place of polling. " +
			"A FlowSchema can hold it back meanwhile.",
	}
}

var fdPressure = &check.Check{
	ID:  "fd-pressure",
	Doc: "Warning. A component has 80% of its file descriptors open.",
	Run: check.For(func(k *Component) check.Findings {
		f := openFiles{k.View.Name, ptr.Deref(k.View.OpenFiles, 0), ptr.Deref(k.View.MaxFiles, 0)}
		if f.most == 0 || 100*f.open < openFilesPercent*f.most {
			return nil
		}
		return check.Warning(f)
	}),
}

type openFiles struct {
	name       string
	open, most float64
}

func (f openFiles) Describe() check.Text {
	return check.Text{
		Headline: f.name + " is running out of file descriptors",
		Summary: fmt.Sprintf("%s has %s of its %s file descriptors open. At the limit it cannot take connections.",
			f.name, words.Number(f.open), words.Number(f.most)),
		Evidence: []string{words.Percent(100*f.open/f.most) + " in use"},
		Remedy:   "Look for a client that leaks connections, or raise the container runtime's LimitNOFILE.",
	}
}

var nodesUnhealthy = &check.Check{
	ID:  "nodes-unhealthy",
	Doc: "Warning. The node controller counts a node that is not Ready.",
	Run: check.For(func(k *Component) (found check.Findings) {
		for _, zone := range k.View.Zones {
			if zone.Unhealthy >= 1 {
				found = append(found, check.Warning(unhealthyZone(zone))...)
			}
		}
		return found
	}),
}

type unhealthyZone report.Zone

func (z unhealthyZone) Describe() check.Text {
	nodes := words.Count(int64(z.Nodes), "node")
	if z.Name != "" {
		nodes += " in zone " + z.Name
	}
	return check.Text{
		Headline: "some nodes are not Ready",
		Summary: fmt.Sprintf("%.0f of %s %s not Ready. "+
			"Evicting and replacing their pods is work for the whole control plane.",
			z.Unhealthy, nodes, words.Pick(int64(z.Unhealthy), "is", "are")),
		Evidence: []string{fmt.Sprintf("%.0f unhealthy of %.0f", z.Unhealthy, z.Nodes)},
		Remedy:   `Find them with "kubectl get nodes", and read their conditions.`,
	}
}
