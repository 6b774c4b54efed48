package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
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

var hpaNoReadyPods = &Check{
	ID: "hpa-no-ready-pods",
	Doc: Doc{
		Brief: "the HPA has no Ready pod to measure",
		Meaning: "The HPA has no pod whose usage it may count, so it cannot scale on it. It ignores pods that are " +
			"Pending or have not become Ready, however busy they are.",
		When: []string{
			"Warning if no pod may be counted, or if a Value target has no Ready pod to multiply by and so proposes 0.",
			fmt.Sprintf("Info while pods start: each pod that is not terminating is under %s minutes old, has not "+
				"restarted, is not unschedulable, and has no container in an error such as CrashLoopBackOff or "+
				"ImagePullBackOff.", words.Spell(measure.FirstSampleWithin.Minutes())),
			fmt.Sprintf("Info if all pods are terminating, as in a Recreate rollout, until one has been unready for "+
				"%s minutes.", words.Spell(measure.FirstSampleWithin.Minutes())),
			"Info while the HPA only waits for a sample taken after the pods became Ready.",
		},
		Action: []string{
			"If it is info, wait. Otherwise, `kubectl describe pod` shows the failing probe or what the pods wait " +
				"for. If there are no pods, read the workload's events.",
		},
	},
	Run: For(func(h *measure.HPA) (found Findings) {
		for i := range h.Decision.Metrics {
			m := &h.Decision.Metrics[i]
			if !m.Tally.NoneReady || m.Proposal == nil || m.Proposal.Replicas != 0 {
				continue
			}
			if podsAreStarting(h) {
				return Info(valueTargetWithoutPods{metric: m, starting: true})
			}
			return Warning(valueTargetWithoutPods{metric: m})
		}
		metrics, _ := failingMetrics(h)
		for _, m := range metrics {
			n := noUsablePods{target: h.Target, pods: max(len(h.Pods), int(h.Current)), starting: podsAreStarting(h)}
			n.justReady = slices.ContainsFunc(m.Members, func(member autoscale.Member) bool {
				return member.Cause == autoscale.SampledBeforeReady
			})
			n.noneExist = !m.FromStatus && len(h.Pods) == 0
			n.onlyReported = m.FromStatus && m.Failure == autoscale.NoReadyMetrics
			if slices.ContainsFunc(found, func(f *Finding) bool { return f.Figures == n }) {
				continue
			}
			switch {
			case n.justReady, n.starting:
				found = append(found, Info(n)...)
			default:
				found = append(found, &Finding{Severity: report.Warning, Figures: n, OnlyLacksPods: n.noneExist})
			}
		}
		return found
	}),
}

// podsAreStarting reports whether the HPA's pods are in a normal start or rollout. That needs at least one pod, since a
// workload whose pods are never created would otherwise look the same.
func podsAreStarting(h *measure.HPA) bool {
	now := h.Controller.Now
	staying := slicex.Filter(h.Pods, func(pod *snapshot.Pod) bool { return !pod.Deleting })
	if len(staying) > 0 {
		return !slices.ContainsFunc(staying, func(pod *snapshot.Pod) bool { return !startsNormally(pod, now) })
	}
	// A Recreate rollout begins with only terminating pods. One that has long been unready may never go away.
	mayBeStuck := func(pod *snapshot.Pod) bool {
		return pod.Ready == nil || !pod.Ready.IsTrue() && now.Sub(pod.Ready.Changed) >= measure.FirstSampleWithin
	}
	return len(h.Pods) > 0 && !slices.ContainsFunc(h.Pods, mayBeStuck)
}

// startsNormally reports whether a pod is known to be new, and nothing has gone wrong with it so far.
func startsNormally(pod *snapshot.Pod, now time.Time) bool {
	young := !pod.StartedAt.IsZero() && now.Sub(pod.StartedAt) < measure.FirstSampleWithin
	inErrorWait := slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool {
		return !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, c.Waiting)
	})
	ended := pod.Phase == snapshot.Failed || pod.Phase == snapshot.Succeeded
	return young && !ended && !measure.Restarted(pod) && pod.Unschedulable == nil && !inErrorWait
}

const (
	podsAreStartingHeadline = "waiting for pods to start"
	normalWhileStarting     = "That is normal while pods start."
)

const findWhyUnready = "Find out why the pods are not Ready: " +
	"kubectl describe pod shows the failing probe or what they wait for."

// valueTargetWithoutPods describes a Value target that proposes 0 replicas, because no pod is Ready.
type valueTargetWithoutPods struct {
	metric *autoscale.MetricResult
	// starting is true if the pods are in a normal start.
	starting bool
}

func (n valueTargetWithoutPods) Describe() Text {
	t := Text{
		Headline: "no ready pods",
		Caveat:   "no pod is Ready, so that metric proposes 0",
		Summary: "A Value target multiplies its ratio by the Ready pods, and there are none. So " +
			phrase.Metric(n.metric.Metric) + " proposes 0 replicas, however high it is.",
		Evidence: []string{phrase.AgainstTarget(n.metric)},
		Remedy:   findWhyUnready,
		Advice:   []string{"Use an AverageValue target, which does not depend on the Ready pods."},
	}
	if n.starting {
		t.Headline, t.Remedy = podsAreStartingHeadline, ""
		t.Summary += " " + normalWhileStarting
	}
	return t
}

// noUsablePods describes an HPA that has no pod whose sample it may use.
type noUsablePods struct {
	target               snapshot.Ref
	pods                 int
	justReady, noneExist bool
	// starting is true if the pods are in a normal start.
	starting bool
	// onlyReported is true if the only evidence is the controller's message, which is the same for several causes.
	onlyReported bool
}

func (n noUsablePods) Describe() Text {
	t := Text{Headline: "no ready pods", Evidence: []string{"0 of " + words.Count(n.pods, "pod") + " count"}}
	switch {
	case n.justReady:
		t.Headline = "waiting for a sample"
		t.Summary = "The HPA waits for a sample taken entirely after its pods became Ready. That is normal for a " +
			"minute after they start."
	case n.starting:
		t.Headline = podsAreStartingHeadline
		t.Summary = "The HPA has no Ready pod to measure yet. " + normalWhileStarting
	case n.onlyReported:
		t.Summary = "The HPA has no pod that is both ready and sampled, so it cannot scale. That has several causes: " +
			"the pods are not Ready, they have only just started, or metrics-server cannot read their nodes."
		t.Remedy = `Tell them apart with "kubectl get pods" and "kubectl top pods".`
	case n.noneExist:
		t.Summary = "The HPA's workload has no pods, so there is nothing to measure."
		t.Remedy = "See why in the events of " + n.target.TypeName() + "."
	default:
		t.Summary = "The HPA has no pod that it may count, so it cannot scale, however busy the pods are. It ignores " +
			"pods that are Pending or have not become Ready."
		t.Remedy = findWhyUnready
	}
	return t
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
