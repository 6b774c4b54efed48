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

// These are about an HPA whose own setup keeps it from computing a count.
var brokenChecks = []*Check{hpaNoTarget, hpaAmbiguous, hpaMissingRequest}

var hpaNoTarget = &Check{
	ID:  "hpa-no-target",
	Doc: "Critical. The workload does not exist, is of a kind with no scale, or its scale cannot be read.",

	VoidsBacktest: true,
	Run: For(func(h *measure.HPA) Findings {
		switch status := h.Reported(); {
		case h.Unscalable(), h.TargetMissing:
			return critical(badTarget{target: h.Target}).Preempting()
		case status.AbleToScale.IsFalse() && status.AbleToScale.Because("FailedGetScale"):
			return critical(badTarget{target: h.Target, noScale: status.AbleToScale}).Preempting()
		case status.ScalingActive.IsFalse() && status.ScalingActive.Because("InvalidSelector"):
			return critical(badTarget{target: h.Target, noSelector: status.ScalingActive}).Preempting()
		}
		return nil
	}),
}

// badTarget is a workload that does not exist, unless it has the controller's complaint.
type badTarget struct {
	target              snapshot.Ref
	noScale, noSelector *snapshot.Condition
}

func (b badTarget) Describe() Text {
	t := Text{
		Headline: "its workload cannot be read",
		Evidence: []string{"spec.scaleTargetRef is " + b.target.String()},
		Remedy:   "Correct spec.scaleTargetRef, or delete the HPA if the workload is gone.",
	}
	switch known, _ := snapshot.KindSpelt(b.target.Kind); {
	case b.target.LacksScale():
		t.Headline = "a " + b.target.Kind + " has no scale"
		t.Summary = fmt.Sprintf("The HPA targets %s, but a %s has no scale, so no HPA can act on it.",
			b.target, b.target.Kind)
		t.Remedy = "Delete the HPA, or run the pods as a Deployment or a StatefulSet."
	case b.target.IsMisspelt():
		t.Headline = "there is no kind " + b.target.Kind
		t.Summary = fmt.Sprintf("The HPA targets %s, and the controller knows no kind of that spelling.", b.target)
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

var hpaAmbiguous = &Check{
	ID:  "hpa-ambiguous",
	Doc: "Critical. Another HPA selects some of the same pods.",

	VoidsBacktest: true,
	Run: For(func(h *measure.HPA) Findings {
		if !h.Ambiguous {
			return nil
		}
		return critical(rivalry{h.Overlapping, h.OverlapCount, h.Settings.StopsWhenAmbiguous()})
	}),
}

type rivalry struct {
	// rivals is empty where only the status tells of one.
	rivals []*snapshot.HPA
	count  int
	stops  bool
}

func (r rivalry) Describe() Text {
	var names []string
	for _, rival := range r.rivals {
		names = append(names, rival.Name)
	}
	count, subject := max(r.count, 1), "Another HPA"
	if len(names) > 0 {
		subject = words.Pick(count, "HPA ", "HPAs ") + words.ListOf(names, count)
	}
	consequence := "On this version each acts on the other's load, and they may fight."
	if r.stops {
		consequence = "The controller then stops each of them."
	}
	return Text{
		Headline: "another HPA has its pods",
		Summary:  fmt.Sprintf("%s %s the same pods. %s", subject, words.Pick(count, "selects", "select"), consequence),
		Evidence: []string{words.Count(count+1, "HPA") + " select these pods"},
		Remedy: "Keep one HPA for a workload, with all its metrics in it, " +
			"and give different workloads different labels.",
	}
}

var hpaMissingRequest = &Check{
	ID:  "hpa-missing-request",
	Doc: "Critical. The target is a percentage, and a container of a selected pod has no request.",

	VoidsBacktest: true,
	Run: For(func(h *measure.HPA) (found Findings) {
		for i := range h.Decision.Metrics {
			m := &h.Decision.Metrics[i]
			containers, pods := h.LackingRequests(m.Metric)
			failed := m.Failure == autoscale.MissingRequest || m.Failure == autoscale.NothingToCompare
			// A manifest that lacks a request is no fault if the controller has a reading: admission filled it in.
			willFail := m.Metric.IsUtilization() && len(containers) > 0 && m.Proposal == nil
			if !willFail && (!failed || !m.Metric.IsUtilization() && !m.Metric.TargetUnknown) {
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

// MissingRequest is a metric with nothing to divide by. Its containers and pods may be unknown.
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
	target := "a share"
	if m.Tally.Target >= 0 {
		target = phrase.Target(m.MetricResult)
	}
	t := Text{
		Headline: "a " + resource + " request is missing",
		Summary: fmt.Sprintf("%s, so the HPA cannot work out a percentage of the request and cannot scale on %s.",
			words.Capitalized(cause), resource),
		Symptom:  "So the HPA cannot scale on " + resource + ": " + cause + ".",
		Evidence: []string{"the target is " + target + " of the request"},
		Remedy:   fmt.Sprintf("Give %s a %s request.", subject, resource),
	}
	if len(m.Containers) == 0 && m.Failure == autoscale.MissingRequest {
		t.Summary += " It may be one of the workload's own, an injected sidecar, or one in another pod that the " +
			"selector matches, such as a Job's."
	}
	if len(m.pods) > 0 {
		t.Evidence = append(t.Evidence, words.Count(len(m.pods), "pod")+" without it, such as "+m.pods[0].Name)
	}
	return t
}
