package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks find an HPA whose configuration keeps it from computing a replica count.
var brokenChecks = []*Check{hpaNoTarget, hpaAmbiguous, hpaMissingRequest}

var hpaNoTarget = &Check{
	ID: "hpa-no-target",
	Doc: Doc{
		Brief:   "the HPA cannot find or scale its workload",
		Meaning: "The HPA cannot use the workload that its `spec.scaleTargetRef` names, so it scales nothing.",
		When: []string{
			"Critical if the workload does not exist, if its kind has no scale subresource, or if its scale cannot " +
				"be read.",
		},
		Action: []string{
			"Correct the kind, the name and the `apiVersion` in `spec.scaleTargetRef`, or delete the HPA if the " +
				"workload is gone.",
		},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) Findings {
		status := h.Reported()
		switch {
		case h.Unscalable(), h.TargetMissing:
			return critical(badTarget{target: h.Target}).Preempting()
		case status.AbleToScale.IsFalse() && status.AbleToScale.HasReason("FailedGetScale"):
			return critical(badTarget{target: h.Target, noScale: status.AbleToScale}).Preempting()
		case status.ScalingActive.IsFalse() && status.ScalingActive.HasReason("InvalidSelector"):
			return critical(badTarget{target: h.Target, noSelector: status.ScalingActive}).Preempting()
		}
		return nil
	}),
}

// badTarget describes a scaleTargetRef that the HPA cannot use.
type badTarget struct {
	target snapshot.Ref
	// noScale and noSelector are the conditions in which the controller reports the problem. Both may be nil.
	noScale, noSelector *snapshot.Condition
}

func (b badTarget) Describe() Text {
	t := Text{
		Headline: "its workload cannot be read",
		Evidence: []string{"spec.scaleTargetRef is " + b.target.String()},
		Remedy:   "Correct spec.scaleTargetRef, or delete the HPA if the workload is gone.",
	}
	switch {
	case b.target.LacksScale():
		t.Headline = "a " + b.target.Kind + " has no scale"
		t.Summary = fmt.Sprintf("The HPA targets %s, but a %s has no scale subresource, so no HPA can scale it.",
			b.target, b.target.Kind)
		t.Remedy = "Delete the HPA, or run the pods as a Deployment or a StatefulSet."
	case b.target.IsMisspelt():
		known, _ := snapshot.BuiltInIgnoringCase(b.target.Kind)
		t.Headline = "there is no kind " + b.target.Kind
		t.Summary = fmt.Sprintf("The HPA targets %s, but no kind is spelled that way.", b.target)
		t.Remedy = "Write the kind as " + known.Kind + "."
	case b.noScale != nil:
		t.Summary = fmt.Sprintf("The controller cannot read the scale of %s.", b.target)
		t.Evidence = []string{"it reports: " + b.noScale.Message}
	case b.noSelector != nil:
		t.Summary = fmt.Sprintf("%s gives the controller no usable pod selector.", b.target)
		t.Evidence = []string{"it reports: " + b.noSelector.Message}
	default:
		t.Headline = "no such workload"
		t.Summary = fmt.Sprintf("The HPA scales %s, which does not exist in its namespace.", b.target)
	}
	return t
}

func (b badTarget) Data() report.FindingFigures { return report.FindingFigures{} }

var hpaAmbiguous = &Check{
	ID: "hpa-ambiguous",
	Doc: Doc{
		Brief: "several HPAs select the same pods",
		Meaning: "Two or more HPAs select the same pods. Depending on the Kubernetes version, either none of them " +
			"scales, or each acts on the other's load.",
		When: []string{"Critical if another HPA selects any of this HPA's pods."},
		Action: []string{
			"Keep one HPA for a workload, with all its metrics in it. Give different workloads labels that do not " +
				"overlap.",
		},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) Findings {
		if !h.Ambiguous {
			return nil
		}
		return critical(overlappingHPAs{h.Overlapping, h.OverlapCount, h.Settings.StopsWhenAmbiguous()})
	}),
}

// overlappingHPAs describes the other HPAs that select some of an HPA's pods.
type overlappingHPAs struct {
	// others is empty if the overlap is known only from the HPA's status.
	others []*snapshot.HPA
	count  int
	// stops is true if this version of the controller stops scaling when HPAs overlap.
	stops bool
}

func (r overlappingHPAs) Describe() Text {
	var names []string
	for _, other := range r.others {
		names = append(names, other.Name)
	}
	count, subject := max(r.count, 1), "Another HPA"
	if len(names) > 0 {
		subject = words.Pick(count, "HPA ", "HPAs ") + words.ListOf(names, count)
	}
	consequence := "On this Kubernetes version each acts on the other's load, and they may fight."
	if r.stops {
		consequence = "So none of them scales."
	}
	return Text{
		Headline: "another HPA selects its pods",
		Summary:  fmt.Sprintf("%s %s the same pods. %s", subject, words.Pick(count, "selects", "select"), consequence),
		Evidence: []string{words.Count(count+1, "HPA") + " select these pods"},
		Remedy: "Keep one HPA for a workload, with all its metrics in it, " +
			"and give different workloads different labels.",
	}
}

func (r overlappingHPAs) Data() report.FindingFigures {
	return report.FindingFigures{HPA: report.HPAFigures{Overlapping: nonZero(r.count)}}
}

var hpaMissingRequest = &Check{
	ID: "hpa-missing-request",
	Doc: Doc{
		Brief: "the HPA has no request to divide by",
		Meaning: "The HPA's target is a percentage of a request that a container does not have. One such container " +
			"in one selected pod is enough to keep the HPA from scaling on that metric.",
		When: []string{
			"Critical if the target is a percentage, and a container of a selected pod has no request for that " +
				"resource.",
		},
		Action: []string{
			"Give the container a request. If the workload's own containers have one, check injected sidecars, and " +
				"other pods that the selector matches, such as a Job's.",
		},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) (found Findings) {
		for i := range h.Decision.Metrics {
			m := &h.Decision.Metrics[i]
			containers, pods := h.LackingRequests(m.Metric)
			failed := m.Failure == autoscale.MissingRequest || m.Failure == autoscale.NothingToCompare
			// A request that a manifest lacks is no problem if the controller has a reading, because admission must
			// then have filled it in.
			willFail := m.Metric.IsUtilization() && len(containers) > 0 && m.Proposal == nil
			mayNeedRequest := m.Metric.IsUtilization() || m.Metric.TargetUnknown
			lacksRequest := willFail || failed && mayNeedRequest
			if !lacksRequest {
				continue
			}
			f := &Finding{Severity: report.Critical, Figures: MissingRequest{m, containers, pods, h}}
			if len(containers) == 1 {
				f.Container = containers[0]
			}
			found = append(found, f)
		}
		return found
	}),
}

// MissingRequest describes a utilization metric that has no request to divide by. The containers and the pods that lack
// the request are empty if they are not known.
type MissingRequest struct {
	*autoscale.MetricResult
	Containers []string
	pods       []*snapshot.Pod
	hpa        *measure.HPA
}

// Describe implements Figures.
func (m MissingRequest) Describe() Text {
	resource, cause, subject := phrase.Resource(m.Metric), phrase.Failure(m.hpa, m.MetricResult), "every container"
	if len(m.Containers) > 0 {
		cause, subject = phrase.NoRequest(m.Containers, m.Metric), phrase.Containers(m.Containers)
	}
	target := "a percentage"
	if m.Tally.Target >= 0 {
		target = phrase.Target(m.MetricResult)
	}
	t := Text{
		Headline: "a " + resource + " request is missing",
		Summary: fmt.Sprintf("%s, so the HPA cannot compute a percentage of the request and cannot scale on %s.",
			words.Capitalized(cause), resource),
		Symptom:  "So the HPA cannot scale on " + resource + ": " + cause + ".",
		Evidence: []string{"the target is " + target + " of the request"},
		Remedy:   fmt.Sprintf("Give %s a %s request.", subject, resource),
	}
	if len(m.Containers) == 0 && m.Failure == autoscale.MissingRequest {
		t.Summary += " The container may be the workload's own, an injected sidecar, or in another pod that the " +
			"selector matches, such as a Job's."
	}
	if len(m.pods) > 0 {
		t.Evidence = append(t.Evidence, words.Count(len(m.pods), "pod")+" without it, such as "+m.pods[0].Name)
	}
	return t
}

// Data implements Figures.
func (m MissingRequest) Data() report.FindingFigures {
	return report.FindingFigures{
		Metric: metricData(m.MetricResult),
		Pods:   report.PodFigures{Affected: nonZero(len(m.pods))},
	}
}
