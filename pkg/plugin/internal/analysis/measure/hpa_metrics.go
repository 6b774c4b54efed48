package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PodMetric returns the metric for which the report lists the pods. That is the deciding metric if it is CPU, or else
// the first CPU metric, or else the first resource metric. It returns nil if there is none.
func (h *HPA) PodMetric() *autoscale.MetricResult {
	if d := h.Decision.Deciding; d != nil && d.Metric.IsCPU() {
		return d
	}
	for _, matches := range []func(*snapshot.Metric) bool{(*snapshot.Metric).IsCPU, (*snapshot.Metric).IsResource} {
		for i := range h.Decision.Metrics {
			if m := &h.Decision.Metrics[i]; matches(m.Metric) {
				return m
			}
		}
	}
	return nil
}

// SetsAside returns the pod's entry in PodMetric if the controller does not count the pod's usage, and otherwise nil.
func (h *HPA) SetsAside(pod *snapshot.Pod) *autoscale.Member {
	if m := h.PodMetric(); m != nil {
		for i, member := range m.Members {
			if member.Pod == pod && member.Class != autoscale.Ready {
				return &m.Members[i]
			}
		}
	}
	return nil
}

// InvalidSamples returns the pods whose CPU samples the controller counts, although the samples cannot be true.
func (h *HPA) InvalidSamples() (pods []*snapshot.Pod) {
	for _, m := range h.Decision.Metrics {
		for _, member := range m.Members {
			if m.Metric.IsCPU() && member.Class == autoscale.Ready && member.Pod.HasInvalidSample() {
				pods = append(pods, member.Pod)
			}
		}
		if len(pods) > 0 {
			break
		}
	}
	return pods
}

// HasInvalidSample reports whether the decision is based on a sample or a reported reading that cannot be true.
func (h *HPA) HasInvalidSample() bool {
	byStatus := func(m autoscale.MetricResult) bool { return m.FromStatus && m.Metric.ReportedImpossible }
	return len(h.InvalidSamples()) > 0 || slices.ContainsFunc(h.Decision.Metrics, byStatus)
}

// Stabilizing reports whether a stabilization window keeps the replica count from the proposal. A difference that
// minReplicas or maxReplicas would remove anyway does not count.
func (h *HPA) Stabilizing() bool {
	p := h.Decision.Proposal()
	bounded := func(replicas int32) int32 { return min(max(replicas, h.Min), h.Max) }
	return p != nil && bounded(h.Decision.Normalized.Stabilized) != bounded(p.Replicas)
}

// TargetMillicores returns the usage of one pod at which a CPU metric is exactly on target. It returns nil if that
// usage is undefined, as for a pod without a request.
func (h *HPA) TargetMillicores(spec *snapshot.PodSpec, metric *snapshot.Metric) *float64 {
	if !metric.IsUtilization() {
		return Positive(float64(ptr.Deref(metric.Target.AverageMilli, 0)))
	}
	request, _ := h.Settings.PodRequest(spec, metric)
	return Positive(float64(ptr.Deref(request, 0)) * float64(*metric.Target.Utilization) / 100)
}

// RequestPerPod returns the mean request of the pods that the metric counts. It falls back on the request in Spec, and
// then on the request that the HPA's status implies. Only that last figure is marked as inferred.
func (h *HPA) RequestPerPod(m *autoscale.MetricResult) (*float64, report.Source) {
	if !m.FromStatus && m.Proposal != nil && m.Metric.IsUtilization() {
		ready := m.Tally.Ready
		return new(float64(ready.Request) / float64(ready.Count)), ""
	}
	if h.Spec != nil {
		if request, _ := h.Settings.PodRequest(h.Spec, m.Metric); ptr.Deref(request, 0) > 0 {
			return new(float64(*request)), ""
		}
	}
	if request := cpu.ImpliedRequest(m.Metric.Reported.AverageMilli, m.Metric.Reported.Utilization); request != nil {
		return request, report.Inferred
	}
	return nil, ""
}

var containerInMessage = lazyregexp.New(`missing request for \w+ (?:in|on) container ([a-z0-9-]+)`)

// LackingRequests returns the containers that lack the request which the metric needs, and their pods. Like the
// controller, it examines every selected pod, even a pod whose usage is then ignored. If the pods are unknown, it takes
// the container's name from the HPA's status.
func (h *HPA) LackingRequests(metric *snapshot.Metric) (containers []string, pods []*snapshot.Pod) {
	for _, pod := range h.Selected {
		_, lacking := h.Settings.PodRequest(&pod.PodSpec, metric)
		if len(lacking) > 0 && pod.From != snapshot.FromUsage {
			containers = append(containers, lacking...)
			pods = append(pods, pod)
		}
	}
	active := h.Reported().ScalingActive
	if len(containers) == 0 && !h.SamplesKnown && active.IsFalse() {
		if match := containerInMessage().FindStringSubmatch(active.Message); match != nil {
			containers = match[1:]
		}
	}
	slices.Sort(containers)
	return slices.Compact(containers), pods
}

// NewPodsHave reports whether the workload's new pods will have the container. It checks the template or, if there is
// none, the newest pod.
func (h *HPA) NewPodsHave(container string) bool {
	if w := h.Workload; w != nil && w.Template != nil {
		return w.Template.Container(container) != nil
	}
	return h.Spec != nil && h.Spec.Container(container) != nil
}

// Running counts the selected pods that are running, and how many of them are too new to have a sample.
func (h *HPA) Running() (running, tooNew int) {
	for _, pod := range h.Pods {
		if pod.Phase != snapshot.Running || pod.Deleting {
			continue
		}
		running++
		if TooNewForSample(pod, h.Controller.Now) && !Restarted(pod) {
			tooNew++
		}
	}
	return running, tooNew
}

// TargetAndLimit compares a CPU metric's target with the limit that caps the metric's reading. The figures are
// millicores for one pod.
type TargetAndLimit struct {
	// Index is the metric's position in the HPA's spec.
	Index  int
	Metric *snapshot.Metric
	// Threshold is Target plus the tolerance, which is the usage above which the HPA scales up.
	Target, Threshold float64
	Limit             int64
}

// UnreachableTargets returns the CPU metrics that can never cause a scale-up, because the limit caps a pod's usage
// first.
func (h *HPA) UnreachableTargets() (metrics []TargetAndLimit) {
	for i := range h.Metrics {
		metric := &h.Metrics[i]
		if h.Spec == nil || !metric.IsCPU() {
			continue
		}
		limit, target := limitOn(h.Spec, metric.Container), h.TargetMillicores(h.Spec, metric)
		if limit == nil || target == nil {
			continue
		}
		// floatTolerance makes a threshold that equals the limit count as unreachable, despite floating-point errors.
		threshold := *target * (1 + h.Tolerance.Up)
		if threshold+floatTolerance >= float64(*limit) {
			metrics = append(metrics, TargetAndLimit{i, metric, *target, threshold, *limit})
		}
	}
	return metrics
}

// limitOn returns the limit that caps the named container. If the spec has no such container, it returns the limit of
// the whole pod.
func limitOn(spec *snapshot.PodSpec, name string) *int64 {
	container := spec.Container(name)
	if container == nil {
		return cpu.Limit(spec)
	}
	return cmp.Or(cpu.ContainerLimit(container), ptr.Deref(spec.PodLevel, snapshot.PodLevel{}).Limit)
}

// ContainerLoad is the usage and the request of one container, summed over the pods that a metric counts.
type ContainerLoad struct {
	Name           string
	Usage, Request int64
}

// BusiestContainer returns the container that uses the most CPU, which more replicas would relieve, and the number of
// containers that it was compared among.
func BusiestContainer(m *autoscale.MetricResult) (busiest ContainerLoad, containers int) {
	var loads []ContainerLoad
	for _, member := range m.Members {
		if member.Class != autoscale.Ready {
			continue
		}
		for _, c := range member.Pod.LongRunning() {
			i := slices.IndexFunc(loads, func(l ContainerLoad) bool { return l.Name == c.Name })
			if i < 0 {
				i = len(loads)
				loads = append(loads, ContainerLoad{Name: c.Name})
			}
			loads[i].Usage += ptr.Deref(cpu.ContainerUsage(member.Pod.ValidSample(), c.Name), 0)
			loads[i].Request += ptr.Deref(c.Request, 0)
		}
	}
	if len(loads) == 0 {
		return ContainerLoad{}, 0
	}
	return slices.MaxFunc(loads, func(x, y ContainerLoad) int { return cmp.Compare(x.Usage, y.Usage) }), len(loads)
}
