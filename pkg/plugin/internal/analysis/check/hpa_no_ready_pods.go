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
			"A start or a rollout can be told only from the whole list of pods, so in a paste it is a warning.",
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
			if n.justReady || n.starting {
				found = append(found, Info(n)...)
			} else {
				found = append(found, &Finding{Severity: report.Warning, Figures: n, OnlyLacksPods: n.noneExist})
			}
		}
		return found
	}),
}

// podsAreStarting reports whether the HPA's pods are in a normal start or rollout. That needs at least one pod, since a
// workload whose pods are never created would otherwise look the same.
func podsAreStarting(h *measure.HPA) bool {
	if h.PodsPartial {
		return false // A paste, for example, may leave out a pod or the reason why its container waits.
	}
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
		return !measure.RunsOrStarts(c)
	})
	return young && !pod.Finished() && !measure.Restarted(pod) && pod.Unschedulable == nil && !inErrorWait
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

func (n valueTargetWithoutPods) Data() report.FindingFigures {
	return report.FindingFigures{Metric: metricData(n.metric), Pods: report.PodFigures{Ready: new(0)}}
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

func (n noUsablePods) Data() report.FindingFigures {
	d := report.FindingFigures{Pods: report.PodFigures{Total: nonZero(n.pods), Ready: new(0)}}
	if n.noneExist {
		d.Pods.Total = new(0)
		d.Replicas.Current = new(int32(n.pods))
	}
	return d
}

// WaitsForNewPods reports whether an HPA with these findings lacks a reading only because its pods have just started.
func (fs Findings) WaitsForNewPods() bool {
	lacksReading := fs.Where(func(f *Finding) bool { return f.Check == hpaNoReadyPods || f.Check == hpaNoMetrics })
	return len(lacksReading) > 0 && len(fs.Alarms()) == 0
}
