package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var replicaConflictChecks = []*Check{hpaReplicasFought}

// minRepeatedResizes is how often in a row the HPA has to set the same size to show that something else undoes it.
const minRepeatedResizes = 3

var hpaReplicasFought = &Check{
	ID: "hpa-replicas-fought",
	Doc: Doc{
		Brief: "something else also sets the replica count",
		Meaning: "Something besides the HPA sets the workload's replica count, such as a GitOps tool or a script. " +
			"Each undoes what the other sets.",
		When: []string{
			fmt.Sprintf("Warning if another writer has changed `spec.replicas`, or if the HPA has set the same count "+
				"%s times in a row.", words.Spell(minRepeatedResizes)),
			"Info if the manifest sets `replicas`, and there is no sign of a conflict yet.",
		},
		Action: []string{
			"Remove `spec.replicas` from the manifest or the script, so that only the HPA sets it.",
			"If the manifest is applied with `kubectl apply`, first remove the field with `kubectl apply " +
				"edit-last-applied`. Otherwise the next apply resets the count to 1.",
		},
	},
	Transient: true,
	Run: For(func(h *measure.HPA) Findings {
		w, status := h.Workload, h.Reported()
		if w == nil || h.Current == 0 {
			return nil
		}
		onlyOthersWrite := len(w.ReplicasWriters) > 0 && !slices.ContainsFunc(w.ReplicasWriters, isHPAController)
		desired := ptr.Deref(status.Desired, 0)
		if onlyOthersWrite && desired > 0 && desired != h.Current && !status.ScalingActive.IsFalse() {
			return Warning(replicasOverwritten{w.ReplicasWriters, h.Current, desired})
		}
		// The HPA cannot scale to the same size twice in a row, unless something else changed the count in between.
		// An event that was pasted alone proves nothing, because the HPA's other events may have been left out.
		mayBeOneOfMany := h.Pasted && status.Desired == nil
		resizes := autoscale.RescaleEvents(h.Events)
		if len(resizes) == 1 && resizes[0].Count >= minRepeatedResizes && !mayBeOneOfMany {
			return Warning(repeatedResize(resizes[0]))
		}
		notYetApplied := h.Origin == snapshot.Manifest && !h.SamplesKnown
		inManifest := w.ManifestReplicas
		if inManifest != nil && (*inManifest != h.Current || notYetApplied) && h.Min != h.Max {
			return Info(replicasInManifest{h.Target, *inManifest, h.Current})
		}
		return nil
	}),
}

// isHPAController reports whether a field manager is a controller that sets the replica count on behalf of an HPA.
func isHPAController(fieldManager string) bool {
	return strings.Contains(fieldManager, "controller-manager") ||
		fieldManager == "k3s" ||
		fieldManager == "vpa-recommender" || // GKE's own HPA controller has this name. A VPA never sets the count.
		strings.Contains(fieldManager, "keda")
}

func replicaConflictText(summary, evidence string) Text {
	return Text{
		Headline: "something else sets replicas",
		Caveat:   "something else also sets the count",
		Summary:  summary,
		Evidence: []string{evidence},
		Remedy: "Remove spec.replicas from the manifest or script, so that only the HPA sets it. " +
			`With kubectl apply, first remove it by "kubectl apply edit-last-applied", or the count drops to 1.`,
	}
}

type replicasOverwritten struct {
	writers          []string
	current, desired int32
}

func (o replicasOverwritten) Describe() Text {
	writers := words.List(o.writers)
	return replicaConflictText(
		fmt.Sprintf("%s set the count to %d, while the HPA wanted %d. Each will undo the other.",
			writers, o.current, o.desired),
		fmt.Sprintf("spec.replicas is %d, last written by %s", o.current, writers))
}

func (o replicasOverwritten) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: &o.current, Desired: &o.desired}}
}

type repeatedResize autoscale.RescaleEvent

func (r repeatedResize) Describe() Text {
	return replicaConflictText(
		fmt.Sprintf("The HPA has set %s %d times with no other change of its own, "+
			"so something else keeps changing the count.", words.Count(r.Size, "replica"), r.Count),
		fmt.Sprintf("%d SuccessfulRescale events, all to %d", r.Count, r.Size))
}

func (r repeatedResize) Data() report.FindingFigures {
	return report.FindingFigures{
		Replicas: report.ReplicaFigures{Desired: &r.Size},
		HPA:      report.HPAFigures{Repeats: new(int(r.Count))},
	}
}

type replicasInManifest struct {
	target            snapshot.Ref
	manifest, current int32
}

func (m replicasInManifest) Describe() Text {
	t := replicaConflictText(
		fmt.Sprintf("The manifest of %s sets replicas to %d, so applying it resets whatever the HPA has chosen.",
			m.target, m.manifest),
		fmt.Sprintf("manifest %d, now %d", m.manifest, m.current))
	t.Headline = "its manifest sets replicas"
	return t
}

func (m replicasInManifest) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: &m.current, Manifest: &m.manifest}}
}
