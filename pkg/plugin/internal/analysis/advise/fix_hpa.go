package advise

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// requestOverTarget puts the reading a little below the target.
	requestOverTarget = 1.15
	// tinyRequest is so few millicores that a pod's idle work alone can pass the target.
	tinyRequest = 50
	// sinceContainerMetrics is the first Kubernetes 1.N that takes a ContainerResource metric by default.
	sinceContainerMetrics = 27
)

func replaceMetric(kind Kind, index int, with snapshot.Metric) []idea {
	return just(Fix{Kind: kind, Change: setting.Change{Metric: &setting.MetricChange{Index: index, With: with}}})
}

func scaleOnContainer(h *measure.HPA, d check.Diluted) []idea {
	if h.Settings.Minor < sinceContainerMetrics {
		return nil
	}
	with := h.Metrics[d.Index]
	with.Type, with.Container = snapshot.ContainerResourceMetric, d.Busiest.Name
	with.Reported = snapshot.MetricValue{}
	return replaceMetric(ScaleOnContainer, d.Index, with)
}

// lowerTarget lets the HPA act before the pods are near their limit.
func lowerTarget(u check.Unreachable) []idea {
	factor := float64(u.Limit) * measure.NearLimitPercent / 100 / (1 + u.Tolerance) / u.Target
	with := *u.Metric
	if with.IsUtilization() {
		percent := int64(float64(*with.Target.Utilization) * factor)
		with.Target = snapshot.MetricValue{Utilization: new(max(1, percent/5*5))}
	} else {
		with.Target = snapshot.MetricValue{AverageMilli: new(max(1, int64(u.Target*factor)))}
	}
	return replaceMetric(LowerTarget, u.Index, with)
}

// fixAtMax prefers more replicas, which restarts nothing, unless the request is tiny. It goes by the settings alone,
// because a rule on the reading would flip with its noise.
func fixAtMax(h *measure.HPA, p check.AtMaxReplicas, scene whatif.Workload) []idea {
	if p.Metric.Name == snapshot.Memory || autoscale.IsUndivided(p.Metric) {
		return nil // more replicas seldom lower it
	}
	moreReplicas := sized(Fix{Kind: RaiseMax}, span{
		least: int64(h.Max) + 1, wanted: min(RoundUp(float64(p.Proposal.Replicas)), math.MaxInt32),
		change: func(most int64) setting.Change { return setting.Change{Max: new(int32(most))} },
	})
	largerRequest := raiseRequest(h, p.MetricResult, scene)
	if request, _ := h.RequestPerPod(p.MetricResult); ptr.Deref(request, tinyRequest) < tinyRequest {
		return append(largerRequest, moreReplicas...)
	}
	return append(moreReplicas, largerRequest...)
}

// raiseRequest sizes the busiest container so that the load is on target at the maximum.
func raiseRequest(h *measure.HPA, m *autoscale.MetricResult, scene whatif.Workload) []idea {
	ofRequest := m.Metric.IsCPU() && m.Metric.IsUtilization() && !m.FromStatus
	if !ofRequest || h.Spec == nil || h.Spec.PodLevel != nil || len(h.Foreign) > 0 {
		return nil
	}
	busiest, _ := measure.BusiestContainer(m)
	container := h.Spec.Container(cmp.Or(m.Metric.Container, busiest.Name))
	if container == nil || container.Request == nil {
		return nil
	}
	// Pods that the HPA sets aside for now have their share of the load too.
	counted, was := m.Proposal.First, *container.Request
	total := float64(counted.Usage) / float64(counted.Pods) * float64(max(counted.Pods, int(h.Current)))
	needed := requestOverTarget * total * 100 / float64(m.Tally.Target) / float64(h.Max)
	others := float64(counted.Request)/float64(counted.Pods) - float64(was)
	next := scene.Next(setting.Change{}).Container(container.Name)
	if next == nil || scene.Policy.VPAOf(next) != nil {
		return nil
	}
	// The template may be ahead of the pods, and is never lowered.
	was = max(was, ptr.Deref(next.Request, 0))
	return sized(Fix{Kind: RaiseRequest, Was: was}, span{
		least: LeastRaise(was), wanted: min(RoundCPU(needed-others), LimitOrMax(next)),
		change: func(request int64) setting.Change { return requestOf(container.Name, request) },
	})
}

func scaleUpWindowFor(s check.Spike) []idea {
	if !s.ReachesHPA() {
		return nil
	}
	return just(Fix{Kind: SetScaleUpWindow, Change: setting.Change{UpWindow: SecondsOf(s.Window())}})
}

func scaleDownWindowFor(f check.Flapping) []idea {
	if f.Window() == 0 {
		return nil
	}
	return just(Fix{Kind: SetScaleDownWindow, Change: setting.Change{DownWindow: SecondsOf(f.Window())}})
}

func SecondsOf(d time.Duration) *snapshot.Seconds { return new(snapshot.Seconds(d.Seconds())) }

// ScaleOnContainer has the HPA read one container in place of the whole pod.
var ScaleOnContainer Kind = scaleOnContainerFix{}

type scaleOnContainerFix struct{}

func (scaleOnContainerFix) Describe(a Advice) Text {
	return Text{Step: "Scale on container " + a.Change.Metric.With.Container + " alone, with a ContainerResource metric."}
}

// LowerTarget lowers a target that the pods cannot reach under their limit.
var LowerTarget Kind = lowerTargetFix{}

type lowerTargetFix struct{}

func (lowerTargetFix) Describe(a Advice) Text {
	metric := &a.Change.Metric.With
	target := phrase.Reading(metric, *cmp.Or(metric.Target.Utilization, metric.Target.AverageMilli))
	return Text{Step: "Lower the target to " + target + ", which the pods reach before their limit."}
}

// RaiseMax raises maxReplicas.
var RaiseMax Kind = raiseMaxFix{}

type raiseMaxFix struct{}

func (raiseMaxFix) Describe(a Advice) Text {
	return Text{Step: fmt.Sprintf("Raise maxReplicas to %d%s.", *a.Change.Max, capClause(a.Fix))}
}

// RaiseRequest raises the request that an HPA divides by.
var RaiseRequest Kind = raiseRequestFix{}

type raiseRequestFix struct{}

func (raiseRequestFix) Describe(a Advice) Text {
	return Text{Step: fmt.Sprintf("Raise the request of %s from %s to %s%s.", a.Change.Container,
		cpu.Format(a.Was), cpu.Format(*a.Change.Request), cmp.Or(capClause(a.Fix), ", which fits what it uses"))}
}

// SetScaleUpWindow sets a scale-up stabilization window that outlasts a start-up spike.
var SetScaleUpWindow Kind = setScaleUpWindowFix{}

type setScaleUpWindowFix struct{}

func (setScaleUpWindowFix) Describe(a Advice) Text {
	return Text{
		Step: "Have the HPA wait " + words.Duration(a.Change.UpWindow.Duration()) + " before it grows. " +
			"The lasting fix is a startupProbe that covers the start-up.",
		Caveat: "A shorter spike no longer adds replicas, and real load waits as long for them.",
	}
}

// SetScaleDownWindow sets a scale-down stabilization window that outlasts the dips in the load.
var SetScaleDownWindow Kind = setScaleDownWindowFix{}

type setScaleDownWindowFix struct{}

func (setScaleDownWindowFix) Describe(a Advice) Text {
	return Text{
		Step:   "Have the HPA wait " + words.Duration(a.Change.DownWindow.Duration()) + " before it shrinks.",
		Caveat: "The pods stay through a shorter dip, and keep their requests as long after each peak.",
	}
}

// Relabel takes other workloads' pods out of an HPA's selector. The finding's remedy says how.
var Relabel Kind = relabelFix{}

type relabelFix struct{}

func (relabelFix) Describe(Advice) Text {
	return Text{}
}
