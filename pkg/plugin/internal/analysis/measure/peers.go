package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Peers are the pods that one object owns, as a measure for each other.
type Peers struct {
	Pods []*snapshot.Pod
	// Usage is that of the pods that get traffic and do not wait for a CPU, lowest first.
	Usage []int64

	now time.Time
	// settled is asked for by each new pod, and each answer takes a pass over all of them.
	settled   map[string]*int64
	atOneCore map[string]int
}

// Typical is the lower median of their use, which one hot pod of two cannot raise. Usage must not be empty.
func (w *Peers) Typical() int64 { return w.Usage[(len(w.Usage)-1)/2] }

// WorkloadOf names the object that a person would edit to change the pod, or is nil.
func WorkloadOf(pod *snapshot.Pod) *kube.ObjectRef {
	if ref := pod.Workload(); ref != nil {
		return new(ref.In(pod.Namespace))
	}
	return nil
}

// Peers returns those of the pod's workload, or nil for a bare or static pod.
func (c *Cluster) Peers(pod *snapshot.Pod) *Peers {
	if ref := pod.Workload(); ref != nil {
		return c.peers()[ref.In(pod.Namespace)]
	}
	return nil
}

func peersOf(facts *snapshot.Snapshot) map[kube.ObjectRef]*Peers {
	workloads := map[kube.ObjectRef]*Peers{}
	for _, pod := range facts.Pods {
		object := WorkloadOf(pod)
		if object == nil {
			continue
		}
		w := workloads[*object]
		if w == nil {
			w = &Peers{now: facts.CapturedAt, settled: map[string]*int64{}, atOneCore: map[string]int{}}
			workloads[*object] = w
		}
		w.Pods = append(w.Pods, pod)
		if usage := Usage(pod); usage != nil && serves(pod) && !PodWaits(pod, w.now) {
			w.Usage = append(w.Usage, *usage)
		}
	}
	for _, w := range workloads {
		slices.Sort(w.Usage)
	}
	return workloads
}

func serves(pod *snapshot.Pod) bool { return !pod.Deleting && !pod.Ready.IsFalse() }

// A pod that works harder than its replicas matters only from this usage, and this percentage of its request.
const (
	HotMargin         = 50
	hotRequestPercent = 80
)

// MayBeHot reports whether the pod shares a load with replicas, and is busy enough for an uneven share to matter.
func (p *Pod) MayBeHot() bool {
	v := &p.View
	if p.Peers == nil || p.Deleting || v.Workload.Kind == "DaemonSet" || v.Workload.Kind == "Job" {
		return false
	}
	return ptr.Deref(v.Usage, 0) >= HotMargin && ptr.Deref(v.PercentOf.Request, hotRequestPercent) >= hotRequestPercent
}

// AtOneCore reports whether a usage is within 3% of one core.
func AtOneCore(usage int64) bool { return usage >= 970 && usage <= 1030 }

// AllAtOneCore returns the number of pods that get traffic if the container uses one core in each, and otherwise zero.
func (w *Peers) AllAtOneCore(container string) int {
	if count, known := w.atOneCore[container]; known {
		return count
	}
	count := 0
	for _, pod := range slicex.Filter(w.Pods, serves) {
		usage := cpu.ContainerUsage(pod.ValidSample(), container)
		if usage != nil && !AtOneCore(*usage) {
			count = 0
			break
		} else if usage != nil {
			count++
		}
	}
	w.atOneCore[container] = count
	return count
}

// settledUsage is a container's median use in the Ready pods that are past their start-up, or nil.
// The peers may be nil.
func (w *Peers) settledUsage(container string) *int64 {
	if w == nil {
		return nil
	}
	if median, known := w.settled[container]; known {
		return median
	}
	var usage []int64
	for _, pod := range w.Pods {
		k, use := pod.Container(container), cpu.ContainerUsage(pod.ValidSample(), container)
		if k == nil || use == nil || pod.Deleting || !pod.Ready.IsTrue() {
			continue
		}
		if !k.StartedAt.IsZero() && w.now.Sub(k.StartedAt) >= StartupAge {
			usage = append(usage, *use)
		}
	}
	var median *int64
	if len(usage) > 0 {
		slices.Sort(usage)
		median = &usage[len(usage)/2]
	}
	w.settled[container] = median
	return median
}
