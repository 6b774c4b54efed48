package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are about a pod and its neighbours: those on its node, and its replicas.
var contentionChecks = []*Check{Starved, hotReplica}

const (
	starvedWaitingPercent = 20

	hotFactor         = 2
	hotMargin         = 50
	hotRequestPercent = 80
)

// Starved finds a wait for a full node, which no limit causes and no throttling counter shows.
var Starved = &Check{
	ID: "starved",
	Doc: "The node uses 90% of its capacity or more. It is a warning if the kernel's pressure figures show the pod " +
		"waiting 20% of the time apart from throttling, over its life or a sample window. Without a recent figure " +
		`it is a "may be", and info, for a pod at or above its request.`,
	HoldsBack: true,
	Pod: func(p *measure.Pod) Findings {
		v := &p.View
		if v.Usage == nil || ptr.Deref(cpu.Percent(p.NodeUsage, v.NodeCapacity), 0) < fullNodePercent {
			return nil
		}
		wait := fullNodeWait{p.Node, *p.NodeUsage, *v.NodeCapacity, p.Pressure()}
		if wait.pressure != nil && wait.pressure.Percent >= starvedWaitingPercent {
			return Findings{{Severity: report.Warning, Weight: wait.pressure.Percent, Figures: wait}}
		}
		// Little pressure over a long life does not show that there is little now.
		calmNow := wait.pressure != nil && !wait.pressure.SinceStart
		switch wait.pressure = nil; {
		case calmNow, *v.Usage <= 1, *v.Usage < ptr.Deref(v.Request, 0):
			return nil // a pod below its request gets what it asks for
		}
		return info(wait)
	},
}

type fullNodeWait struct {
	node            string
	usage, capacity int64
	// pressure is nil without figures that tell.
	pressure *measure.Pressure
}

func (w fullNodeWait) Describe() Text {
	busy := fmt.Sprintf("node %s is %s busy", w.node, words.Percent(*cpu.Percent(&w.usage, &w.capacity)))
	t := Text{
		Headline: "may be waiting for CPU on a full node",
		Summary: "The pod may be waiting for CPU: " + busy + ", and a full node guarantees only the request. " +
			"Its use may be below its demand.",
		Evidence: []string{fmt.Sprintf("node %s uses %s of %s", w.node, cpu.Format(w.usage), cpu.Format(w.capacity))},
		Remedy:   "Raise its request, which sets its share of a full node, or move other work off the node.",
	}
	if p := w.pressure; p != nil {
		window := &report.Throttling{WindowSeconds: new(p.Window.Seconds()), SinceStart: p.SinceStart}
		share := words.Percent(p.Percent) + " of the time " + phrase.ThrottlingWindow(window)
		t.Headline = "waits for CPU on a full node"
		t.Summary = "The pod has waited for a CPU " + share + ", and " + busy + ". " +
			"Its use, and so its HPA's reading, is below its demand."
		t.Evidence = append(t.Evidence, "waiting "+share+", apart from throttling")
	}
	return t
}

var hotReplica = &Check{
	ID: "hot-replica",
	Doc: "Warning. A pod uses twice the median of its workload, 50m more than it, and 80% of its own request. " +
		"Pods of DaemonSets and Jobs are exempt.",
	ExplainsHPA: true,
	Pod: func(p *measure.Pod) Findings {
		v := &p.View
		if v.Usage == nil || p.Peers == nil || len(p.Peers.Usage) < 2 || p.Deleting {
			return nil
		}
		sharesLoad := v.Workload.Kind != "DaemonSet" && v.Workload.Kind != "Job"
		if !sharesLoad || p.Startup != nil && p.Startup.Ongoing || p.Likely != nil {
			return nil
		}
		use, typical := *v.Usage, p.Peers.Typical()
		ofRequest := ptr.Deref(v.PercentOf.Request, hotRequestPercent)
		if use < hotFactor*typical || use-typical < hotMargin || ofRequest < hotRequestPercent {
			return nil
		}
		uneven := unevenLoad{p.Name, use, typical, len(p.Peers.Usage), v.HPA != nil && v.HPA.ScalesOnCPU}
		return Findings{{Severity: report.Warning, Weight: float64(use), Figures: uneven}}
	},
}

type unevenLoad struct {
	pod          string
	use, typical int64
	replicas     int
	scaledOnCPU  bool
}

func (u unevenLoad) Describe() Text {
	typical, sum := cpu.Format(u.typical), ""
	if u.scaledOnCPU {
		sum = "The HPA goes by the sum of all pods, so one hot pod does not make it scale."
	}
	uses := fmt.Sprintf("Pod %s uses %s, while a typical replica uses %s.", u.pod, cpu.Format(u.use), typical)
	return Text{
		Headline: "works much harder than the other replicas",
		Summary:  words.Sentences(uses, sum),
		Evidence: []string{"the median of " + words.Count(u.replicas, "replica") + " is " + typical},
		Remedy: "Look for long-lived connections, sticky sessions, a hot key or a leader's work. " +
			"More replicas do not spread those.",
	}
}
