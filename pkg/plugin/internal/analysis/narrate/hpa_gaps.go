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

func (g *Gaps) hpaInputs(hpas []check.HPA) {
	if len(hpas) == 0 {
		return
	}
	if minor := hpas[0].Subject.Settings.Minor; minor > snapshot.NewestMinor {
		g.Add(fmt.Sprintf("the HPA's rules in Kubernetes 1.%d", minor),
			fmt.Sprintf("this release knows them up to 1.%d, and replays those", snapshot.NewestMinor),
			"Upgrade the plugin: kubectl krew upgrade cpuwhy")
	}
	explained := g.AddAll(snapshot.TopicHPAInput)
	var strays []check.HPA
	var misreported []*snapshot.Pod
	for _, h := range hpas {
		if h.Subject.TargetMissing || h.Subject.Unscalable() || h.Subject.Decision.Outcome == autoscale.Disabled {
			continue
		}
		if h.Subject.TooManyOverlap {
			g.Add("each pod's part in the HPAs' readings",
				fmt.Sprintf("more than %d HPAs select the same pods", measure.MaxOverlappingHPAs), "Name one HPA.")
			continue
		}
		misreported = append(misreported, h.Subject.InvalidSamples()...)
		for i := range h.Subject.Decision.Metrics {
			g.metricInput(h, &h.Subject.Decision.Metrics[i], explained)
		}
		if g.Facts.IsStray(h.Subject.HPA) {
			strays = append(strays, h)
		} else if !h.Subject.CurrentKnown && !explained {
			g.Add("the replica count of "+h.Subject.Target.String(), "the input has neither the workload nor the HPA's status",
				"Add the workload with another -f.")
		}
		if h.Subject.PodsAssumedWhole && len(h.Subject.Pods) < int(ptr.Deref(h.Subject.StatusReplicas, 0)) {
			g.Add("some pods of "+h.Subject.Target.String(),
				"the input has fewer than its status counts, so the replay may be off", "Save all of its pods.")
		}
	}
	g.AddInvalidPodSamples(misreported)
	g.strayHPAs(strays)
}

// mostLookalikes is how many stray HPAs get a search for a typo, each of which takes a pass over the workloads.
const mostLookalikes = 20

// strayHPAs are no findings, because their workloads may come from elsewhere.
func (g *Gaps) strayHPAs(strays []check.HPA) {
	if len(strays) == 0 {
		return
	}
	var elsewhere []string
	free := g.Facts.Unscaled()
	for i, h := range strays {
		if i >= mostLookalikes {
			elsewhere = append(elsewhere, h.Subject.Target.String())
			continue
		}
		what := h.Subject.Target.String() + ", which HPA " + h.Subject.Name + " scales"
		switch like := snapshot.Lookalike(h.Subject.TargetObject(), free); {
		case like == nil:
			elsewhere = append(elsewhere, h.Subject.Target.String())
		case like.Namespace != h.Subject.Namespace:
			g.Add(what, "the input has it in namespace "+like.Namespace+", and the HPA in "+h.Subject.Namespace,
				"An HPA reaches only its own namespace.")
		default:
			g.Add(what, "the input lacks it, but has "+like.String(), "If that is meant, correct spec.scaleTargetRef.")
		}
	}
	if n := len(elsewhere); n > 0 {
		g.Add(words.List(elsewhere)+words.Pick(n, ", which an HPA scales", ", which HPAs scale"),
			"not among the workloads that were read", "Add "+words.Pick(n, "it", "them")+" with another -f.")
	}
}

func (g *Gaps) metricInput(h check.HPA, m *autoscale.MetricResult, explained bool) {
	lacksSamples, unread := m.FromStatus && m.Metric.IsResource(), m.Failure == autoscale.NotKnown
	switch {
	case m.Failure == autoscale.ContainerNotInPod && h.Subject.Origin == snapshot.Manifest:
	case lacksSamples && (g.AddAll(snapshot.TopicUsage) || explained):
	case unread && (lacksSamples || h.Subject.Origin == snapshot.Manifest && g.Facts.Source == snapshot.FileSource):
		g.noUsageInInput()
	case lacksSamples:
		g.Add("each pod's part in the HPA's reading", "the input lacks the pods or their samples", addSamples)
	case unread && h.Subject.Current == 0 && h.Subject.CurrentKnown:
		g.Add("the reading of metric "+m.Metric.Name, "the HPA's status cannot hold an average at 0 replicas",
			"Look at the metric's own source.")
	case unread:
		g.Add("the reading of metric "+m.Metric.Name, "only the HPA's status shows it, and that has none",
			`Look at "kubectl describe hpa" once the controller has run.`)
	}
}
