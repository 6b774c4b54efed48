package autoscale

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Class is the group that the controller puts a pod in when it computes a metric.
type Class string

// These are the classes of pod. The first four are those of the controller's groupPods function.
const (
	Ready   Class = "ready"
	Unready Class = "unready"
	Missing Class = "missing"
	Ignored Class = "ignored"
	// Unlisted is a pod that still has a sample but is no longer in the pod list.
	Unlisted Class = "stray"
)

// Cause is the reason why a pod is in its class.
type Cause int

// These are the causes, in the order in which the controller tests them. Counted means that none applies.
const (
	Counted Cause = iota
	Terminating
	PodFailed
	PodPending
	NoSample
	// NotStarted means that the pod has no Ready condition or no start time.
	NotStarted
	// Starting means that the pod is in its CPU initialization period and is not Ready.
	Starting
	// SampledBeforeReady means that the pod is in its CPU initialization period, and that the window of its sample
	// began before it became Ready.
	SampledBeforeReady
	// NeverReady means that the pod is past its CPU initialization period and has never been Ready.
	NeverReady
)

// Member is a pod with its class, usage and request for one metric. Usage and Request are in thousandths of the
// metric's unit.
type Member struct {
	Pod     *snapshot.Pod
	Class   Class
	Cause   Cause
	Usage   *int64
	Request *int64
}

func (in *reconcile) member(pod *snapshot.Pod, metric *snapshot.Metric) Member {
	m := Member{Pod: pod, Usage: podUsage(pod.Latest(), metric)}
	if pod.From == snapshot.FromUsage {
		m.Class = Unlisted
		return m
	}
	m.Class, m.Cause = in.classify(pod, m.Usage != nil, metric.Name == snapshot.CPU)
	m.Request, _ = in.Settings.PodRequest(&pod.PodSpec, metric)
	return m
}

func (in *reconcile) classify(pod *snapshot.Pod, sampled, isCPU bool) (Class, Cause) {
	switch {
	case pod.Deleting:
		return Ignored, Terminating
	case pod.Phase == snapshot.Failed:
		return Ignored, PodFailed
	case pod.Phase == snapshot.Pending:
		return Unready, PodPending
	case !sampled:
		return Missing, NoSample
	case !isCPU:
		return Ready, Counted
	case pod.Ready == nil || pod.StartedAt.IsZero():
		return Unready, NotStarted
	}
	initializing := pod.StartedAt.Add(in.Settings.CPUInit).After(in.Now)
	unchangedSinceStart := pod.StartedAt.Add(in.Settings.ReadinessDelay).After(pod.Ready.Changed)
	sample := pod.Latest()
	switch {
	case initializing && pod.Ready.IsFalse():
		return Unready, Starting
	case initializing && sample.Time.Before(pod.Ready.Changed.Add(sample.Window.Duration())):
		return Unready, SampledBeforeReady
	case !initializing && pod.Ready.IsFalse() && unchangedSinceStart:
		return Unready, NeverReady
	}
	return Ready, Counted
}

// podUsage returns a pod's usage for a metric, or nil if it is unknown. Like the controller, it rounds each container
// up before adding, so the result can exceed what kubectl top shows.
func podUsage(sample *snapshot.Sample, metric *snapshot.Metric) *int64 {
	if sample == nil {
		return nil
	}
	var sum *int64
	for _, container := range sample.Containers {
		millicores := cpu.AsReported(container)
		switch {
		case metric.Container != "" && container.Name != metric.Container:
		case metric.Name == snapshot.CPU && millicores != nil:
			sum = cpu.Add(sum, millicores)
		case metric.Name == snapshot.Memory && container.MemoryBytes != nil:
			sum = cpu.Add(sum, new(*container.MemoryBytes*1000))
		default:
			return nil
		}
	}
	return sum
}

// PodRequest returns the request that a utilization target is a percentage of, in thousandths of the metric's unit. If
// some containers have no request, it returns nil and their names.
func (s Settings) PodRequest(spec *snapshot.PodSpec, metric *snapshot.Metric) (request *int64, lacking []string) {
	amount := func(c *snapshot.Container) *int64 { return requested(c.Resources, metric.Name) }
	if metric.Container == "" && s.Minor >= sincePodLevelRequests && spec.PodLevel != nil && spec.PodLevel.HasRequests {
		request = requested(spec.PodLevel.Resources, metric.Name)
		if request == nil {
			request = cpu.Peak(spec, amount)
		}
		request = cpu.Add(request, requested(spec.Overhead, metric.Name))
		if request != nil {
			return request, nil
		}
	}
	for _, container := range spec.LongRunning() {
		switch {
		case container.Role == snapshot.Sidecar && s.Minor < sinceSidecarRequests:
		case metric.Container != "" && container.Name != metric.Container:
		case amount(container) == nil:
			lacking = append(lacking, container.Name)
		default:
			request = cpu.Add(request, amount(container))
		}
	}
	if len(lacking) > 0 {
		return nil, lacking
	}
	return new(ptr.Deref(request, 0)), nil
}

// PodsLackingContainer returns the pods that do not have the metric's container, and so make a ContainerResource
// utilization fail. It returns nil before Kubernetes 1.35, where such pods cause no failure.
func (s Settings) PodsLackingContainer(pods []*snapshot.Pod, metric *snapshot.Metric) (lacking []*snapshot.Pod) {
	if metric.Container == "" || s.Minor < sinceAbsentContainerFails {
		return nil
	}
	for _, pod := range pods {
		if pod.From != snapshot.FromUsage && !pod.Runs(metric.Container) {
			lacking = append(lacking, pod)
		}
	}
	return lacking
}

func requested(resources snapshot.Resources, name string) *int64 {
	switch {
	case name == snapshot.CPU:
		return resources.Request
	case name == snapshot.Memory && resources.MemoryRequest != nil:
		return new(int64(math.Round(*resources.MemoryRequest * 1000)))
	}
	return nil
}
