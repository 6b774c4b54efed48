package narrate

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (g *gaps) hpaInputs(hpas []check.HPA) {
	if len(hpas) == 0 {
		return
	}
	if minor := hpas[0].Settings.Minor; minor > snapshot.NewestMinor {
		g.add(fmt.Sprintf("the HPA's rules in Kubernetes 1.%d", minor),
			fmt.Sprintf("this release knows them up to 1.%d, and replays those", snapshot.NewestMinor),
			"Upgrade the plugin: kubectl krew upgrade cpuwhy")
	}
	explained := g.addAll(snapshot.TopicHPAInput)
	var strays []check.HPA
	var misreported []*snapshot.Pod
	for _, h := range hpas {
		if h.TargetMissing || h.Unscalable() || h.Decision.Outcome == autoscale.Disabled {
			continue
		}
		if h.Crowded {
			g.add("each pod's part in the HPAs' readings",
				fmt.Sprintf("more than %d HPAs select the same pods", measure.MostRivals), "Name one HPA.")
			continue
		}
		misreported = append(misreported, h.Misreported()...)
		for i := range h.Decision.Metrics {
			g.metricInput(h, &h.Decision.Metrics[i], explained)
		}
		if g.facts.IsStray(h.HPA.HPA) {
			strays = append(strays, h)
		} else if !h.CurrentKnown && !explained {
			g.add("the replica count of "+h.Target.String(), "the input has neither the workload nor the HPA's status",
				"Add the workload with another -f.")
		}
		if h.PodsAssumedWhole && len(h.Pods) < int(ptr.Deref(h.StatusReplicas, 0)) {
			g.add("some pods of "+h.Target.String(),
				"the input has fewer than its status counts, so the replay may be off", "Save all of its pods.")
		}
	}
	g.misreported(misreported)
	g.strayHPAs(strays)
}

// mostLookalikes is how many stray HPAs get a search for a typo, each of which takes a pass over the workloads.
const mostLookalikes = 20

// strayHPAs are no findings, because their workloads may come from elsewhere.
func (g *gaps) strayHPAs(strays []check.HPA) {
	if len(strays) == 0 {
		return
	}
	var elsewhere []string
	free := g.facts.Unscaled()
	for i, h := range strays {
		if i >= mostLookalikes {
			elsewhere = append(elsewhere, h.Target.String())
			continue
		}
		what := h.Target.String() + ", which HPA " + h.Name + " scales"
		switch like := snapshot.Lookalike(h.TargetObject(), free); {
		case like == nil:
			elsewhere = append(elsewhere, h.Target.String())
		case like.Namespace != h.Namespace:
			g.add(what, "the input has it in namespace "+like.Namespace+", and the HPA in "+h.Namespace,
				"An HPA reaches only its own namespace.")
		default:
			g.add(what, "the input lacks it, but has "+like.String(), "If that is meant, correct spec.scaleTargetRef.")
		}
	}
	if n := len(elsewhere); n > 0 {
		g.add(words.List(elsewhere)+words.Pick(n, ", which an HPA scales", ", which HPAs scale"),
			"not among the workloads that were read", "Add "+words.Pick(n, "it", "them")+" with another -f.")
	}
}

func (g *gaps) metricInput(h check.HPA, m *autoscale.MetricResult, explained bool) {
	lacksSamples, unread := m.FromStatus && m.Metric.IsResource(), m.Failure == autoscale.NotKnown
	switch {
	case m.Failure == autoscale.ContainerNotInPod && h.Origin == snapshot.Manifest:
	case lacksSamples && (g.addAll(snapshot.TopicUsage) || explained):
	case unread && (lacksSamples || h.Origin == snapshot.Manifest && g.facts.Source == snapshot.FileSource):
		g.noUsageInInput()
	case lacksSamples:
		g.add("each pod's part in the HPA's reading", "the input lacks the pods or their samples", addSamples)
	case unread && h.Current == 0 && h.CurrentKnown:
		g.add("the reading of metric "+m.Metric.Name, "the HPA's status cannot hold an average at 0 replicas",
			"Look at the metric's own source.")
	case unread:
		g.add("the reading of metric "+m.Metric.Name, "only the HPA's status shows it, and that has none",
			`Look at "kubectl describe hpa" once the controller has run.`)
	}
}
