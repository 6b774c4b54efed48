package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var fightChecks = []*Check{hpaReplicasFought}

var hpaReplicasFought = &Check{
	ID: "hpa-replicas-fought",
	Doc: "Warning if another writer has changed `spec.replicas`, or the HPA has set the same size three times " +
		"running. Info if the manifest only sets `replicas`.",
	Transient: true,
	Run: For(func(h *measure.HPA) Findings {
		w, status := h.Workload, h.Reported()
		if w == nil || h.Current == 0 {
			return nil
		}
		onlyOthersWrite := len(w.ReplicasWriters) > 0 && !slices.ContainsFunc(w.ReplicasWriters, writesForHPAs)
		desired := ptr.Deref(status.Desired, 0)
		if onlyOthersWrite && desired > 0 && desired != h.Current && !status.ScalingActive.IsFalse() {
			return Warning(overwritten{w.ReplicasWriters, h.Current, desired})
		}
		// The HPA cannot move to the same size twice running, unless someone moved it away in between.
		mayBeOneOfMany := h.Pasted && status.Desired == nil // a line that was pasted alone
		if resizes := autoscale.Resizes(h.Events); len(resizes) == 1 && resizes[0].Count > 2 && !mayBeOneOfMany {
			return Warning(repeatedResize(resizes[0]))
		}
		notYetApplied := h.Origin == snapshot.Manifest && !h.SamplesKnown
		if pinned := w.ManifestReplicas; pinned != nil && (*pinned != h.Current || notYetApplied) && h.Min != h.Max {
			return Info(manifestCount{h.Target, *pinned, h.Current})
		}
		return nil
	}),
}

func writesForHPAs(fieldManager string) bool {
	return strings.Contains(fieldManager, "controller-manager") ||
		fieldManager == "k3s" ||
		fieldManager == "vpa-recommender" || // GKE's own HPA controller; a VPA never sets the count
		strings.Contains(fieldManager, "keda")
}

func fightText(summary, evidence string) Text {
	return Text{
		Headline: "something else sets replicas",
		Caveat:   "something else also sets the count",
		Summary:  summary,
		Evidence: []string{evidence},
		Remedy:   "Remove spec.replicas from the manifest or script, and let the HPA alone set it.",
	}
}

type overwritten struct {
	writers          []string
	current, desired int32
}

func (o overwritten) Describe() Text {
	writers := words.List(o.writers)
	return fightText(
		fmt.Sprintf("%s set the count to %d, while the HPA wanted %d. Each will undo the other.",
			writers, o.current, o.desired),
		fmt.Sprintf("spec.replicas is %d, last written by %s", o.current, writers))
}

type repeatedResize autoscale.Resize

func (r repeatedResize) Describe() Text {
	return fightText(
		fmt.Sprintf("The HPA has set %s %d times with no other change of its own, "+
			"so something else keeps changing the count.", words.Count(r.Size, "replica"), r.Count),
		fmt.Sprintf("%d SuccessfulRescale events, all to %d", r.Count, r.Size))
}

type manifestCount struct {
	target            snapshot.Ref
	manifest, current int32
}

func (m manifestCount) Describe() Text {
	t := fightText(
		fmt.Sprintf("The manifest of %s sets replicas to %d, so applying it resets whatever the HPA has chosen.",
			m.target, m.manifest),
		fmt.Sprintf("manifest %d, now %d", m.manifest, m.current))
	t.Headline = "its manifest sets replicas"
	return t
}
