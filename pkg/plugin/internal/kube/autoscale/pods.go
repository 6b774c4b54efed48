package autoscale

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Class is how the controller treats a pod.
type Class string

// The classes of pod.
const (
	Ready   Class = "ready"
	Unready Class = "unready"
	Missing Class = "missing"
	Ignored Class = "ignored"
	// Stray is a sample whose pod is no longer listed.
	Stray Class = "stray"
)

// Cause is why a pod has its class.
type Cause int

// The causes, in the order that the controller tests them.
const (
	Counted Cause = iota
	Terminating
	PodFailed
	PodPending
	NoSample
	NotStarted
	Starting
	SampledBeforeReady
	NeverReady
)

// Member is one pod as one metric sees it. Usage and Request are in thousandths.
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
		m.Class = Stray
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
	young := pod.StartedAt.Add(in.Settings.CPUInit).After(in.Now)
	sample := pod.Latest()
	switch {
	case young && pod.Ready.IsFalse():
		return Unready, Starting
	case young && sample.Time.Before(pod.Ready.Changed.Add(sample.Window.Duration())):
		return Unready, SampledBeforeReady
	case !young && pod.Ready.IsFalse() && pod.StartedAt.Add(in.Settings.ReadinessDelay).After(pod.Ready.Changed):
		return Unready, NeverReady
	}
	return Ready, Counted
}

// podUsage rounds each container up before adding, so it can exceed kubectl top's figure.
func podUsage(sample *snapshot.Sample, metric *snapshot.Metric) *int64 {
	if sample == nil {
		return nil
	}
	var sum *int64
	for _, container := range sample.Containers {
		switch millicores := cpu.AsReported(container); {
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

// PodRequest is what a utilization target is a percentage of, in thousandths.
// If it is nil, lacking names the containers that have no request.
func (s Settings) PodRequest(spec *snapshot.PodSpec, metric *snapshot.Metric) (request *int64, lacking []string) {
	amount := func(c *snapshot.Container) *int64 { return requested(c.Resources, metric.Name) }
	if metric.Container == "" && s.Minor >= sincePodLevelRequests && spec.PodLevel != nil && spec.PodLevel.HasRequests {
		if request = requested(spec.PodLevel.Resources, metric.Name); request == nil {
			request = cpu.Peak(spec, amount)
		}
		if request = cpu.Add(request, requested(spec.Overhead, metric.Name)); request != nil {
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

// PodsLackingContainer returns those that fail a container's utilization by not having it, which they do from 1.35.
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
