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

// PodMetric is the metric whose view of the pods is shown: the deciding one if it is CPU, or else
// the first for CPU, or else the first from pod samples. It may be nil.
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

// SetsAside returns the pod's part in PodMetric if its use does not count, or else nil.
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

// InvalidSamples are the pods whose samples the controller counts, although they cannot be true.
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

// HasInvalidSample reports whether its decision rests on a figure that cannot be true.
func (h *HPA) HasInvalidSample() bool {
	byStatus := func(m autoscale.MetricResult) bool { return m.FromStatus && m.Metric.ReportedImpossible }
	return len(h.InvalidSamples()) > 0 || slices.ContainsFunc(h.Decision.Metrics, byStatus)
}

// Stabilizing reports whether a window, and not min or max, keeps the count from the proposal.
func (h *HPA) Stabilizing() bool {
	p := h.Decision.Proposal()
	bounded := func(replicas int32) int32 { return min(max(replicas, h.Min), h.Max) }
	return p != nil && bounded(h.Decision.Normalized.Stabilized) != bounded(p.Replicas)
}

// TargetMillicores is the use of one pod at which a CPU metric is on target, or nil if that has no meaning.
func (h *HPA) TargetMillicores(spec *snapshot.PodSpec, metric *snapshot.Metric) *float64 {
	if !metric.IsUtilization() {
		return Positive(float64(ptr.Deref(metric.Target.AverageMilli, 0)))
	}
	request, _ := h.Settings.PodRequest(spec, metric)
	return Positive(float64(ptr.Deref(request, 0)) * float64(*metric.Target.Utilization) / 100)
}

// RequestPerPod is the mean request of the counted pods, or else a typical pod's, or else what the status implies.
func (h *HPA) RequestPerPod(m *autoscale.MetricResult) (*float64, report.Source) {
	if ready := m.Tally.Ready; !m.FromStatus && m.Proposal != nil && m.Metric.IsUtilization() {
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

// LackingRequests looks at every selected pod, as the controller does, even those that it then ignores.
func (h *HPA) LackingRequests(metric *snapshot.Metric) (containers []string, pods []*snapshot.Pod) {
	for _, pod := range h.Selected {
		_, lacking := h.Settings.PodRequest(&pod.PodSpec, metric)
		if len(lacking) > 0 && pod.From != snapshot.FromUsage {
			containers = append(containers, lacking...)
			pods = append(pods, pod)
		}
	}
	if active := h.Reported().ScalingActive; len(containers) == 0 && !h.SamplesKnown && active.IsFalse() {
		if match := containerInMessage().FindStringSubmatch(active.Message); match != nil {
			containers = match[1:]
		}
	}
	slices.Sort(containers)
	return slices.Compact(containers), pods
}

// NewPodsHave goes by the template or, without one, by the newest pod.
func (h *HPA) NewPodsHave(container string) bool {
	if w := h.Workload; w != nil && w.Template != nil {
		return w.Template.Container(container) != nil
	}
	return h.Spec != nil && h.Spec.Container(container) != nil
}

// Running counts its running pods, and those of them that cannot have a first sample yet.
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

// Reach is a CPU metric's target beside the limit that caps what it reads, in millicores for one pod.
type Reach struct {
	// Index is the metric's place in the spec.
	Index  int
	Metric *snapshot.Metric
	// Threshold is the Target with its tolerance: the use above which the HPA grows.
	Target, Threshold float64
	Limit             int64
}

// OutOfReach returns the CPU metrics whose limit stops a pod before the HPA would act.
func (h *HPA) OutOfReach() (metrics []Reach) {
	for i := range h.Metrics {
		metric := &h.Metrics[i]
		if h.Spec == nil || !metric.IsCPU() {
			continue
		}
		limit, target := limitOn(h.Spec, metric.Container), h.TargetMillicores(h.Spec, metric)
		if limit == nil || target == nil {
			continue
		}
		// The margin keeps a threshold that equals the limit from passing by a rounding error.
		if threshold := *target * (1 + h.Tolerance.Up); threshold+1e-6 >= float64(*limit) {
			metrics = append(metrics, Reach{i, metric, *target, threshold, *limit})
		}
	}
	return metrics
}

func limitOn(spec *snapshot.PodSpec, name string) *int64 {
	container := spec.Container(name)
	if container == nil {
		return cpu.Limit(spec)
	}
	return cmp.Or(cpu.ContainerLimit(container), ptr.Deref(spec.PodLevel, snapshot.PodLevel{}).Limit)
}

// ContainerLoad is one container summed over the pods that a metric counts.
type ContainerLoad struct {
	Name           string
	Usage, Request int64
}

// BusiestContainer is the one that uses the most, and so the one that more replicas would relieve.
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
