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
	// requestOverTarget is the margin on a raised request, which puts the utilization a little below the target.
	requestOverTarget = 1.15
	// tinyRequest is in millicores. With a smaller request, a pod's idle usage alone can exceed the target.
	tinyRequest = 50
	// targetStep is in percent. A lowered utilization target is rounded down to a multiple of it.
	targetStep = 5
	// sinceContainerMetrics is the first Kubernetes 1.N that accepts a ContainerResource metric by default.
	sinceContainerMetrics = 27
)

// replaceMetric returns a candidate that replaces one entry of an HPA's metrics.
func replaceMetric(kind Kind, index int, with snapshot.Metric) []candidate {
	change := setting.Change{Metric: &setting.MetricChange{Index: index, With: with}}
	return fixedCandidate(Fix{Kind: kind, Change: change})
}

// adviseContainerMetric proposes to scale on the busiest container alone, if the cluster supports that.
func adviseContainerMetric(h *measure.HPA, d check.Diluted) []candidate {
	if h.Settings.Minor < sinceContainerMetrics {
		return nil
	}
	with := h.Metrics[d.Index]
	with.Type = snapshot.ContainerResourceMetric
	with.Container = d.Busiest.Name
	with.Reported = snapshot.MetricValue{}
	return replaceMetric(scaleOnContainer, d.Index, with)
}

// scaleOnContainer makes the HPA read one container instead of the whole pod.
var scaleOnContainer Kind = scaleOnContainerFix{}

type scaleOnContainerFix struct{}

func (scaleOnContainerFix) Describe(a Advice) Text {
	container := a.Change.Metric.With.Container
	return Text{Step: "Scale on container " + container + " alone, with a ContainerResource metric."}
}

// adviseLowerTarget proposes a target at which the HPA scales up before the pods are near their limit.
func adviseLowerTarget(u check.Unreachable) []candidate {
	factor := float64(u.Limit) * measure.NearLimitPercent / 100 / (1 + u.Tolerance) / u.Target
	with := *u.Metric
	if with.IsUtilization() {
		percent := int64(float64(*with.Target.Utilization) * factor)
		with.Target = snapshot.MetricValue{Utilization: new(max(1, percent/targetStep*targetStep))}
	} else {
		with.Target = snapshot.MetricValue{AverageMilli: new(max(1, int64(u.Target*factor)))}
	}
	return replaceMetric(lowerTarget, u.Index, with)
}

// lowerTarget lowers a target that the pods cannot reach under their limit.
var lowerTarget Kind = lowerTargetFix{}

type lowerTargetFix struct{}

func (lowerTargetFix) Describe(a Advice) Text {
	metric := &a.Change.Metric.With
	target := phrase.Reading(metric, *cmp.Or(metric.Target.Utilization, metric.Target.AverageMilli))
	return Text{Step: "Lower the target to " + target + ", which the pods reach before their limit."}
}

// adviseAtMaxReplicas proposes a higher maxReplicas and a higher request. More replicas come first, because they
// restart nothing, unless the request is tiny. The order depends only on the settings, because a rule based on the
// measured usage would flip with its noise.
func adviseAtMaxReplicas(h *measure.HPA, p check.AtMaxReplicas, workload whatif.Workload) []candidate {
	if p.Metric.Name == snapshot.Memory || autoscale.HasValueTarget(p.Metric) {
		// More replicas seldom lower such a metric.
		return nil
	}
	moreReplicas := raiseMaxTo(h, p.Proposal.Replicas)
	largerRequest := adviseHigherRequest(h, p.MetricResult, workload)
	request, _ := h.RequestPerPod(p.MetricResult)
	if ptr.Deref(request, tinyRequest) < tinyRequest {
		return append(largerRequest, moreReplicas...)
	}
	return append(moreReplicas, largerRequest...)
}

// raiseMaxTo proposes a round maxReplicas that allows the wanted count.
func raiseMaxTo(h *measure.HPA, wanted int32) []candidate {
	return sizedCandidate(Fix{Kind: raiseMax}, valueRange{
		least: int64(h.Max) + 1, wanted: min(RoundUp(float64(wanted)), math.MaxInt32),
		change: func(count int64) setting.Change { return setting.Change{Max: new(int32(count))} },
	})
}

// raiseMax raises maxReplicas.
var raiseMax Kind = raiseMaxFix{}

type raiseMaxFix struct{}

func (raiseMaxFix) Describe(a Advice) Text {
	return Text{Step: fmt.Sprintf("Raise maxReplicas to %d%s.", *a.Change.Max, capClause(a.Fix))}
}

// adviseHigherRequest proposes the request with which the present load would be on target at maxReplicas. It changes
// the container that the metric names, or else the busiest one.
func adviseHigherRequest(h *measure.HPA, m *autoscale.MetricResult, workload whatif.Workload) []candidate {
	isCPUUtilization := m.Metric.IsCPU() && m.Metric.IsUtilization() && !m.FromStatus
	if !isCPUUtilization || h.Spec == nil || h.Spec.PodLevel != nil || len(h.Foreign) > 0 {
		return nil
	}
	busiest, _ := measure.BusiestContainer(m)
	container := h.Spec.Container(cmp.Or(m.Metric.Container, busiest.Name))
	if container == nil || container.Request == nil {
		return nil
	}
	// The pods that the HPA leaves out for now, such as unready ones, are assumed to use as much as the others.
	counted := m.Proposal.First
	was := *container.Request
	total := float64(counted.Usage) / float64(counted.Pods) * float64(max(counted.Pods, int(h.Current)))
	needed := requestOverTarget * total * 100 / float64(m.Tally.Target) / float64(h.Max)
	others := float64(counted.Request)/float64(counted.Pods) - float64(was)
	next := workload.Next(setting.Change{}).Container(container.Name)
	if next == nil || workload.Policy.VPAOf(next) != nil {
		return nil
	}
	// The template may have a higher request than the pods already, and the fix must not lower it.
	was = max(was, ptr.Deref(next.Request, 0))
	return sizedCandidate(Fix{Kind: raiseRequest, previous: was}, valueRange{
		least: LeastRaise(was), wanted: min(RoundCPU(needed-others), LimitOrMax(next)),
		change: func(request int64) setting.Change { return requestOf(container.Name, request) },
	})
}

// raiseRequest raises the request that an HPA divides the usage by.
var raiseRequest Kind = raiseRequestFix{}

type raiseRequestFix struct{}

func (raiseRequestFix) Describe(a Advice) Text {
	return Text{Step: fmt.Sprintf("Raise the request of %s from %s to %s%s.", a.Change.Container,
		cpu.Format(a.previous), cpu.Format(*a.Change.Request), cmp.Or(capClause(a.Fix), ", which fits what it uses"))}
}

// adviseScaleUpWindow proposes a scale-up stabilization window if the HPA mistakes a start-up spike for load.
func adviseScaleUpWindow(s check.Spike) []candidate {
	if !s.ReachesHPA() {
		return nil
	}
	return fixedCandidate(Fix{Kind: SetScaleUpWindow, Change: setting.Change{UpWindow: SecondsOf(s.Window())}})
}

// SetScaleUpWindow sets a scale-up stabilization window that outlasts a start-up spike.
var SetScaleUpWindow Kind = setScaleUpWindowFix{}

type setScaleUpWindowFix struct{}

func (setScaleUpWindowFix) Describe(a Advice) Text {
	return Text{
		Step: "Have the HPA wait " + words.Duration(a.Change.UpWindow.Duration()) + " before it scales up. " +
			"The lasting fix is a startupProbe that covers the start-up.",
		Caveat: "A shorter spike no longer adds replicas, and real load waits as long for them.",
	}
}

// adviseScaleDownWindow proposes a scale-down stabilization window if one would stop the flapping.
func adviseScaleDownWindow(f check.Flapping) []candidate {
	if f.Window() == 0 {
		return nil
	}
	return fixedCandidate(Fix{Kind: SetScaleDownWindow, Change: setting.Change{DownWindow: SecondsOf(f.Window())}})
}

// SetScaleDownWindow sets a scale-down stabilization window that outlasts the dips in the load.
var SetScaleDownWindow Kind = setScaleDownWindowFix{}

type setScaleDownWindowFix struct{}

func (setScaleDownWindowFix) Describe(a Advice) Text {
	return Text{
		Step:   "Have the HPA wait " + words.Duration(a.Change.DownWindow.Duration()) + " before it scales down.",
		Caveat: "The pods stay through a shorter dip, and keep their requests as long after each peak.",
	}
}

// adviseRelabeling proposes to change the labels so that the HPA selects only its own workload's pods.
func adviseRelabeling() []candidate {
	return fixedCandidate(Fix{Kind: relabel, Change: setting.Change{OwnPodsOnly: true}})
}

// relabel takes the pods of other workloads out of an HPA's selector. It has no text, because the finding's general
// remedy says how.
var relabel Kind = relabelFix{}

type relabelFix struct{}

func (relabelFix) Describe(Advice) Text {
	return Text{}
}

// SecondsOf converts a duration to the form in which a setting.Change holds a stabilization window.
func SecondsOf(d time.Duration) *snapshot.Seconds { return new(snapshot.Seconds(d.Seconds())) }
