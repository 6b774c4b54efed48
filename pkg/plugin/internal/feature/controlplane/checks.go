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
	// heavyClientPercent is the percentage of the dumps that a heavy client appears in. That is about the percentage of
	// time in which the client has a request in flight.
	heavyClientPercent = 25
	// heavyClientHits is the least number of such dumps, so that a short window cannot flag a client by chance.
	heavyClientHits = 5

	openFilesPercent = 80
)

// spellCount writes a threshold with its noun for a check's Doc, such as "a minute" or "three adds".
func spellCount(n float64, singular, plural string) string {
	if n == 1 {
		return "a " + singular
	}
	return words.Spell(n) + " " + plural
}

var controlPlaneLimit = &check.Check{
	ID: "control-plane-limit",
	Doc: check.Doc{
		Brief: "a control plane component has a CPU limit",
		Meaning: "A control plane component has a CPU limit. Its work comes in bursts, and while it is throttled the " +
			"whole cluster waits.",
		When: []string{"Warning if a component has a CPU limit, however much of it is used."},
		Action: []string{
			"Remove the limit where the pod is defined: in a static pod's manifest on the node, or in the " +
				"installer's settings.",
		},
	},
	Run: check.For(func(c *component) check.Findings {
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
		return check.Warning(limitedComponent{c.view.Name, *limit, c.view.Usage})
	}),
}

type limitedComponent struct {
	name  string
	limit int64
	usage *int64
}

func (l limitedComponent) Describe() check.Text {
	summary := l.name + " has a CPU limit of " + cpu.Format(l.limit)
	if percent := cpu.Percent(l.usage, &l.limit); percent != nil {
		summary += ", and uses " + words.Percent(*percent) + " of it"
	}
	return check.Text{
		Headline: l.name + " has a CPU limit",
		Summary:  summary + ". Its work comes in bursts, and when it is throttled the whole cluster waits.",
		Evidence: []string{"limit " + cpu.Format(l.limit)},
		Remedy: "Remove the limit where the pod is defined: " +
			"a static pod's manifest on the node, or the installer's settings.",
	}
}

func (l limitedComponent) Data() report.FindingFigures {
	return report.FindingFigures{
		Usage: l.usage, Limit: &l.limit, PercentOf: report.PercentOf{Limit: cpu.Percent(l.usage, &l.limit)},
	}
}

var apiServerHeavyClient = &check.Check{
	ID: "apiserver-heavy-client",
	Doc: check.Doc{
		Brief: "one client keeps the API server busy",
		Meaning: "One user has a request in flight at the API server much of the time. That is indirect evidence, " +
			"because no metric gives the CPU per request.",
		When: []string{
			fmt.Sprintf("The plugin samples the requests in flight. Warning if a user is in at least %s of the "+
				"samples, and in %s or more.", words.Fraction(heavyClientPercent/100.0), words.Spell(heavyClientHits)),
			"The control plane's own users are exempt.",
		},
		Action: []string{
			"Find what runs as that user, and have it watch instead of polling. Until then, a FlowSchema can limit it.",
		},
	},
	Run: check.For(func(c *component) (found check.Findings) {
		for _, client := range c.view.Clients {
			heavy := client.Hits >= heavyClientHits && 100*client.Hits >= heavyClientPercent*c.view.Dumps
			if heavy && !isControlPlaneUser(client.User) {
				found = append(found, check.Warning(heavyClient{client, c.view.Dumps})...)
			}
		}
		return found
	}),
}

// isControlPlaneUser reports whether the user is one of the control plane's own components. Those are judged by their
// work queues instead, because it is normal for them to have requests in flight. For example, the HPA controller waits
// for the metrics API all the time.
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
		Summary: fmt.Sprintf("%s had a request in flight in %d of %d samples, mostly %s. "+
			"That is indirect evidence: no metric gives CPU per request.", c.User, c.Hits, c.dumps, c.Call),
		Evidence: []string{fmt.Sprintf("seen in %d of %d dumps of the requests in flight", c.Hits, c.dumps)},
		Remedy: "Find what runs as that user, and have it watch instead of polling. Until then, a FlowSchema can " +
			"limit it.",
	}
}

func (c heavyClient) Data() report.FindingFigures {
	return report.FindingFigures{Component: report.ComponentFigures{Client: &c.Client, Dumps: &c.dumps}}
}

var fdPressure = &check.Check{
	ID: "fd-pressure",
	Doc: check.Doc{
		Brief: "a component is short of file descriptors",
		Meaning: "A control plane component is close to its limit of open files. At the limit it cannot accept " +
			"connections.",
		When: []string{
			fmt.Sprintf("Warning if it has %d%% or more of its file descriptors open.", openFilesPercent),
		},
		Action: []string{"Look for a client that leaks connections, or raise the container runtime's `LimitNOFILE`."},
	},
	Run: check.For(func(c *component) check.Findings {
		f := openFiles{c.view.Name, ptr.Deref(c.view.OpenFiles, 0), ptr.Deref(c.view.MaxFiles, 0)}
		if f.limit == 0 || 100*f.open < openFilesPercent*f.limit {
			return nil
		}
		return check.Warning(f)
	}),
}

type openFiles struct {
	name        string
	open, limit float64
}

func (f openFiles) Describe() check.Text {
	return check.Text{
		Headline: f.name + " is running out of file descriptors",
		Summary: fmt.Sprintf("%s has %s of its %s file descriptors open. At the limit it cannot accept connections.",
			f.name, words.Number(f.open), words.Number(f.limit)),
		Evidence: []string{words.Percent(100*f.open/f.limit) + " in use"},
		Remedy:   "Look for a client that leaks connections, or raise the container runtime's LimitNOFILE.",
	}
}

func (f openFiles) Data() report.FindingFigures {
	return report.FindingFigures{Component: report.ComponentFigures{OpenFiles: &f.open, MaxFiles: &f.limit}}
}

var nodesUnhealthy = &check.Check{
	ID: "nodes-unhealthy",
	Doc: check.Doc{
		Brief:   "some nodes are not Ready",
		Meaning: "Some nodes are not Ready. Evicting and replacing their pods is work for the whole control plane.",
		When:    []string{"Warning if the node controller counts a node that is not Ready."},
		Action:  []string{"Find them with `kubectl get nodes`, and read their conditions."},
	},
	Run: check.For(func(c *component) (found check.Findings) {
		for _, zone := range c.view.Zones {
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

func (z unhealthyZone) Data() report.FindingFigures {
	return report.FindingFigures{Component: report.ComponentFigures{Zone: new(report.Zone(z))}}
}
