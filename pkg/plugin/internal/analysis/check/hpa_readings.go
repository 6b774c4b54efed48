package check

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks find an HPA that gets no reading. Each cause is reported once, however many metrics it affects.
var readingChecks = []*Check{hpaNoReadyPods, hpaNoMetrics}

// failingMetrics returns the metrics that have no reading. It separates the metrics that lack ready pods from those
// that fail for another reason.
func failingMetrics(h *measure.HPA) (noPods, noMetrics []*autoscale.MetricResult) {
	if h.Decision.Outcome == autoscale.Disabled {
		return nil, nil
	}
	running, _ := h.Running()
	for i := range h.Decision.Metrics {
		m := &h.Decision.Metrics[i]
		switch {
		case m.Failure == autoscale.NoReadyMetrics, m.Failure == autoscale.NoPods, unsampled(h, m) && running == 0:
			noPods = append(noPods, m)
		case slices.Contains(readingFailures, m.Failure):
			noMetrics = append(noMetrics, m)
		}
	}
	return noPods, noMetrics
}

var readingFailures = []autoscale.Failure{
	autoscale.NoMetrics, autoscale.ContainerAbsent, autoscale.ContainerNotInPod, autoscale.InvalidTarget,
}

// unsampled reports whether a metric fails because the metrics API has no samples of the pods.
func unsampled(h *measure.HPA, m *autoscale.MetricResult) bool {
	return m.Failure == autoscale.NoMetrics && !m.FromStatus && !h.MetricsOnlyV1
}

var hpaNoMetrics = &Check{
	ID: "hpa-no-metrics",
	Doc: Doc{
		Brief: "the HPA cannot read a metric",
		Meaning: "The HPA gets no reading of a metric, and kubectl shows `<unknown>` for it. With no working metric " +
			"it cannot scale at all. With another one it can scale up, but not down.",
		When: []string{
			"Critical if no metric has a reading, and a warning if another metric works.",
			fmt.Sprintf("Info while the pods are under %s minutes old.",
				words.Spell(measure.FirstSampleWithin.Minutes())),
		},
		Action: []string{
			"For CPU or memory, check that metrics-server is healthy and that `kubectl top pods` shows the pods. If " +
				"the metric names a container, check that every pod has it.",
			"For any other metric, check the adapter that serves it, and the HPA's events.",
		},
	},
	Run: For(func(h *measure.HPA) (found Findings) {
		_, metrics := failingMetrics(h)
		running, tooNew := h.Running()
		for i, m := range metrics {
			n := noReading{m, h, unsampled(h, m) && tooNew == running}
			if slices.ContainsFunc(metrics[:i], n.hasSameCause) {
				continue
			}
			switch {
			case n.podsTooNew:
				found = append(found, Info(n)...)
			case n.anotherMayWork():
				found = append(found, Warning(n)...)
			default:
				found = append(found, critical(n)...)
			}
		}
		return found
	}),
}

type noReading struct {
	*autoscale.MetricResult
	hpa        *measure.HPA
	podsTooNew bool
}

// anotherMayWork reports whether another metric of the HPA has a reading. The other metrics of a manifest cannot be
// tried, so they are assumed to work.
func (n noReading) anotherMayWork() bool {
	untried := func(m autoscale.MetricResult) bool {
		return m.Failure == autoscale.NotKnown && n.hpa.Origin == snapshot.Manifest
	}
	return n.hpa.Decision.Deciding != nil || slices.ContainsFunc(n.hpa.Decision.Metrics, untried)
}

func (n noReading) hasSameCause(other *autoscale.MetricResult) bool {
	a, b := n.Metric, other.Metric
	switch {
	case n.Failure != other.Failure || a.IsResource() != b.IsResource():
		return false
	case n.Failure == autoscale.ContainerAbsent:
		return a.Container == b.Container
	case n.Failure == autoscale.NoMetrics && a.IsResource():
		return true // All resource metrics come from the same pod samples.
	}
	return a.Name == b.Name && a.Container == b.Container
}

func (n noReading) Describe() Text {
	t := Text{Evidence: []string{
		"no reading of " + phrase.Metric(n.Metric) + " against its target of " + phrase.Target(n.MetricResult),
	}}
	if active := n.hpa.Reported().ScalingActive; active.IsFalse() {
		t.Evidence = append(t.Evidence, "the controller reports: "+active.Message)
	}
	cause := phrase.Failure(n.hpa, n.MetricResult)
	switch {
	case n.podsTooNew:
		t.Headline = "waiting for a first sample"
		t.Summary = "The HPA's pods are too new to have a sample. That is normal for a minute after they start."
	case n.anotherMayWork():
		t.Headline, t.Remedy = "a metric fails", n.remedy()
		t.Caveat = cause
		t.Summary = "The HPA can scale up but not down, because " + cause + "."
	default:
		t.Headline, t.Remedy = "no metrics", n.remedy()
		t.Summary = "The HPA cannot scale, because " + cause + "."
		if n.FromStatus && n.Failure == autoscale.NoMetrics && n.Metric.IsResource() && !n.hpa.MetricsAPIDown {
			t.Summary += " That has several causes: metrics-server is missing, down or cannot reach the kubelets, or " +
				"the pods are new or not running."
		}
	}
	return t
}

func (n noReading) Data() report.FindingFigures {
	return report.FindingFigures{Metric: metricData(n.MetricResult)}
}

func (n noReading) remedy() string {
	switch {
	case n.Failure == autoscale.ContainerNotInPod && n.hpa.NewPodsHave(n.Metric.Container):
		return "Replace each pod that lacks the container: let the rollout finish, or delete the pod."
	case n.Metric.IsResource() && n.hpa.MetricsOnlyV1:
		return "Have the metrics server serve v1beta1 too, under the APIService v1beta1.metrics.k8s.io."
	case n.Failure == autoscale.ContainerAbsent, n.Failure == autoscale.ContainerNotInPod:
		return "Check that every pod has a container named " + n.Metric.Container + "."
	case n.Failure == autoscale.InvalidTarget:
		return "Give the metric a target above zero."
	case n.Metric.IsResource():
		return "Check that metrics-server is installed and healthy, and that the pods' containers are running."
	}
	return "Check the adapter that serves this metric, and the HPA's events."
}
