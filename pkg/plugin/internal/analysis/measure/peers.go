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

const (
	// HotMargin is the least number of millicores by which a hot pod exceeds the typical replica.
	HotMargin = 50
	// HotRequestPercent is the least usage of a hot pod, as a percentage of its request.
	HotRequestPercent = 80

	// OneCoreMin is the least usage, in millicores, that counts as almost exactly one core.
	OneCoreMin = 970
	// OneCoreMax is the highest such usage.
	OneCoreMax = 1030
)

// Peers holds the pods of one workload, so that each pod can be compared with the others.
type Peers struct {
	Pods []*snapshot.Pod
	// Usage lists the usage of each pod that gets traffic and does not wait for a CPU, lowest first.
	Usage []int64

	now time.Time
	// These maps cache results by container name, because many pods ask and each answer takes a pass over all pods.
	steady    map[string]*int64
	atOneCore map[string]int
}

// Typical returns the lower median of Usage, so that one hot pod out of two cannot raise it. Usage must not be empty.
func (peers *Peers) Typical() int64 { return peers.Usage[(len(peers.Usage)-1)/2] }

// WorkloadOf returns the object that a person would edit to change the pod, or nil for a bare or static pod.
func WorkloadOf(pod *snapshot.Pod) *kube.ObjectRef {
	if ref := pod.Workload(); ref != nil {
		return new(ref.In(pod.Namespace))
	}
	return nil
}

// Peers returns the pods of the pod's workload, or nil for a bare or static pod.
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
		peers := workloads[*object]
		if peers == nil {
			peers = &Peers{now: facts.CapturedAt, steady: map[string]*int64{}, atOneCore: map[string]int{}}
			workloads[*object] = peers
		}
		peers.Pods = append(peers.Pods, pod)
		if usage := Usage(pod); usage != nil && getsTraffic(pod) && !PodWaits(pod, peers.now) {
			peers.Usage = append(peers.Usage, *usage)
		}
	}
	for _, peers := range workloads {
		slices.Sort(peers.Usage)
	}
	return workloads
}

func getsTraffic(pod *snapshot.Pod) bool { return !pod.Deleting && !pod.Ready.IsFalse() }

// MayBeHot reports whether the pod shares its load with other replicas, and is busy enough for an uneven load to
// matter.
func (p *Pod) MayBeHot() bool {
	v := &p.View
	if p.Peers == nil || p.Deleting || v.Workload.Kind == "DaemonSet" || v.Workload.Kind == "Job" {
		return false
	}
	return ptr.Deref(v.Usage, 0) >= HotMargin && ptr.Deref(v.PercentOf.Request, HotRequestPercent) >= HotRequestPercent
}

// AtOneCore reports whether a usage in millicores is almost exactly one core.
func AtOneCore(usage int64) bool { return usage >= OneCoreMin && usage <= OneCoreMax }

// AllAtOneCore returns the number of pods that get traffic if the container uses one core in each, and otherwise zero.
func (peers *Peers) AllAtOneCore(container string) int {
	if count, known := peers.atOneCore[container]; known {
		return count
	}
	count := 0
	for _, pod := range slicex.Filter(peers.Pods, getsTraffic) {
		usage := cpu.ContainerUsage(pod.ValidSample(), container)
		if usage == nil {
			continue
		}
		if !AtOneCore(*usage) {
			count = 0
			break
		}
		count++
	}
	peers.atOneCore[container] = count
	return count
}

// steadyUsage returns a container's median usage in the Ready pods that are past their start-up, or nil if there are no
// such pods. The receiver may be nil.
func (peers *Peers) steadyUsage(container string) *int64 {
	if peers == nil {
		return nil
	}
	if median, known := peers.steady[container]; known {
		return median
	}
	var usages []int64
	for _, pod := range peers.Pods {
		k := pod.Container(container)
		usage := cpu.ContainerUsage(pod.ValidSample(), container)
		if k == nil || usage == nil || pod.Deleting || !pod.Ready.IsTrue() {
			continue
		}
		if !k.StartedAt.IsZero() && peers.now.Sub(k.StartedAt) >= StartupAge {
			usages = append(usages, *usage)
		}
	}
	var median *int64
	if len(usages) > 0 {
		slices.Sort(usages)
		median = &usages[len(usages)/2]
	}
	peers.steady[container] = median
	return median
}
