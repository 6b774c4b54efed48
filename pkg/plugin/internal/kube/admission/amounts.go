package admission

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// resources lists the resources that are checked. Changing CPU replaces the pods, so their memory must pass admission
// too.
var resources = []string{snapshot.CPU, snapshot.Memory}

// requestLimit is the request and the limit of one resource.
type requestLimit struct{ request, limit *int64 }

func (p requestLimit) of(field Field) *int64 {
	if field == Limit {
		return p.limit
	}
	return p.request
}

func amounts(r snapshot.Resources, resource string) requestLimit {
	if resource == snapshot.CPU {
		return requestLimit{r.Request, r.Limit}
	}
	return requestLimit{wholeBytes(r.MemoryRequest), wholeBytes(r.MemoryLimit)}
}

func wholeBytes(bytes *float64) *int64 {
	if bytes == nil {
		return nil
	}
	return new(int64(math.Ceil(*bytes)))
}

func fractionalBytes(bytes *int64) *float64 {
	if bytes == nil {
		return nil
	}
	return new(float64(*bytes))
}

// containersTotal returns the effective request and limit of a pod's containers. It sums the limits that are set even
// if some container has none, so the pod may be able to use more.
func containersTotal(spec *snapshot.PodSpec, resource string) requestLimit {
	return requestLimit{
		cpu.Peak(spec, func(c *snapshot.Container) *int64 { return amounts(c.Resources, resource).request }),
		cpu.Peak(spec, func(c *snapshot.Container) *int64 { return amounts(c.Resources, resource).limit }),
	}
}

// podTotal returns the pod-level request and limit where they are set, and otherwise the containers' totals. It
// excludes the pod overhead.
func podTotal(spec *snapshot.PodSpec, resource string) requestLimit {
	sum, own := containersTotal(spec, resource), podLevel(spec, resource)
	return requestLimit{cmp.Or(own.request, sum.request), cmp.Or(own.limit, sum.limit)}
}

func podLevel(spec *snapshot.PodSpec, resource string) requestLimit {
	return amounts(ptr.Deref(spec.PodLevel, snapshot.PodLevel{}).Resources, resource)
}

// qosAmounts returns the requests and limits that determine a pod's QoS class.
func qosAmounts(spec *snapshot.PodSpec) (all []requestLimit) {
	for _, resource := range resources {
		if spec.PodLevel != nil {
			all = append(all, podLevel(spec, resource))
			continue
		}
		for i := range spec.Containers {
			all = append(all, amounts(spec.Containers[i].Resources, resource))
		}
	}
	return all
}

// sinceEmptyPodLevelIsNone is the first Kubernetes 1.N in which a pod-level "resources: {}" does not make the pod
// BestEffort.
const sinceEmptyPodLevelIsNone = 37

func (r Rules) isBestEffort(spec *snapshot.PodSpec) bool {
	if spec.EmptyPodLevel && r.Minor < sinceEmptyPodLevelIsNone {
		return true
	}
	return !slices.ContainsFunc(qosAmounts(spec), func(p requestLimit) bool {
		return ptr.Deref(p.request, 0) > 0 || ptr.Deref(p.limit, 0) > 0
	})
}

// saturatingProduct returns count times amount, capped at a value that is far above any real amount and far below an
// overflow.
func saturatingProduct(count int32, amount int64) int64 {
	const ceiling = 100 * snapshot.MaxFigure
	if count > 0 && amount > ceiling/int64(count) {
		return ceiling
	}
	return int64(count) * amount
}

// MemoryRequest returns the bytes that the scheduler reserves for a pod.
func MemoryRequest(spec *snapshot.PodSpec) int64 { return charge(spec, "requests.memory") }
