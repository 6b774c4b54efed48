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

// addHPAInputs adds the gaps for what the replay of the HPAs lacks, such as metric readings, pods or the replica count.
func (g *Gaps) addHPAInputs(hpas []check.HPA) {
	if len(hpas) == 0 {
		return
	}
	if minor := hpas[0].Subject.Settings.Minor; minor > snapshot.NewestMinor {
		g.Add(fmt.Sprintf("the HPA's rules in Kubernetes 1.%d", minor),
			fmt.Sprintf("this release knows them up to 1.%d, and replays those", snapshot.NewestMinor),
			"Upgrade the plugin: kubectl krew upgrade cpuwhy")
	}
	explained := g.AddSourceGaps(snapshot.TopicHPAInput)
	var withoutTarget []*measure.HPA
	var invalid []*snapshot.Pod
	for _, checked := range hpas {
		h := checked.Subject
		if h.TargetMissing || h.Unscalable() || h.Decision.Outcome == autoscale.Disabled {
			continue
		}
		if h.TooManyOverlap {
			g.Add("each pod's part in the HPAs' readings",
				fmt.Sprintf("more than %d HPAs select the same pods", measure.MaxOverlappingHPAs), "Name one HPA.")
			continue
		}
		invalid = append(invalid, h.InvalidSamples()...)
		for i := range h.Decision.Metrics {
			g.addMetricInput(h, &h.Decision.Metrics[i], explained)
		}
		if g.Facts.LacksWorkload(h.HPA) {
			withoutTarget = append(withoutTarget, h)
		} else if !h.CurrentKnown && !explained {
			g.Add("the replica count of "+h.Target.String(),
				"the input has neither the workload nor the HPA's status", "Add the workload with another -f.")
		}
		if h.PodsAssumedComplete && len(h.Pods) < int(ptr.Deref(h.StatusReplicas, 0)) {
			g.Add("some pods of "+h.Target.String(),
				"the input has fewer than its status counts, so the replay may be off", "Save all of its pods.")
		}
	}
	g.AddInvalidPodSamples(invalid)
	g.addMissingTargets(withoutTarget)
}

// maxTypoSearches is the most HPAs for which a missing target is checked for a typo. Each search is a pass over all the
// workloads.
const maxTypoSearches = 20

// addMissingTargets adds gaps for HPA manifests whose target workload is not in the input, and suggests a similar
// workload if there is one. These are gaps and not findings, because the workload may be defined elsewhere.
func (g *Gaps) addMissingTargets(hpas []*measure.HPA) {
	if len(hpas) == 0 {
		return
	}
	var notFound []string
	unscaled := g.Facts.WorkloadsWithoutHPA()
	for i, h := range hpas {
		if i >= maxTypoSearches {
			notFound = append(notFound, h.Target.String())
			continue
		}
		what := h.Target.String() + ", which HPA " + h.Name + " scales"
		similar := snapshot.SimilarWorkload(h.TargetObject(), unscaled)
		switch {
		case similar == nil:
			notFound = append(notFound, h.Target.String())
		case similar.Namespace != h.Namespace:
			g.Add(what, "the input has it in namespace "+similar.Namespace+", and the HPA in "+h.Namespace,
				"An HPA reaches only its own namespace.")
		default:
			g.Add(what, "the input lacks it, but has "+similar.String(),
				"If that is meant, correct spec.scaleTargetRef.")
		}
	}
	if n := len(notFound); n > 0 {
		g.Add(words.List(notFound)+words.Pick(n, ", which an HPA scales", ", which HPAs scale"),
			"not among the workloads that were read", "Add "+words.Pick(n, "it", "them")+" with another -f.")
	}
}

// addMetricInput adds a gap if a metric has no reading, or if its reading comes from the HPA's status because the pods'
// samples are missing. explained is true if a source's gap about the HPA's input is already listed.
func (g *Gaps) addMetricInput(h *measure.HPA, m *autoscale.MetricResult, explained bool) {
	if m.Failure == autoscale.ContainerNotInPod && h.Origin == snapshot.Manifest {
		return
	}
	lacksSamples := m.FromStatus && m.Metric.IsResource()
	if lacksSamples {
		added := g.AddSourceGaps(snapshot.TopicUsage)
		if added || explained {
			return
		}
	}
	unread := m.Failure == autoscale.NotKnown
	switch {
	case unread && (lacksSamples || h.Origin == snapshot.Manifest && g.Facts.Source == snapshot.FileSource):
		g.addNoUsageInInput()
	case lacksSamples:
		g.Add("each pod's part in the HPA's reading", "the input lacks the pods or their samples", addSamplesHint)
	case unread && h.Current == 0 && h.CurrentKnown:
		g.Add("the reading of metric "+m.Metric.Name, "the HPA's status cannot hold an average at 0 replicas",
			"Look at the metric's own source.")
	case unread:
		g.Add("the reading of metric "+m.Metric.Name, "only the HPA's status shows it, and that has none",
			`Look at "kubectl describe hpa" once the controller has run.`)
	}
}
