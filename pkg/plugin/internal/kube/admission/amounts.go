package admission

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// A change of CPU replaces the pods, so their memory has to pass too.
var resources = []string{snapshot.CPU, snapshot.Memory}

// pair is the request and the limit of one resource.
type pair struct{ request, limit *int64 }

func (p pair) of(field Field) *int64 {
	if field == Limit {
		return p.limit
	}
	return p.request
}

func amounts(r snapshot.Resources, resource string) pair {
	if resource == snapshot.CPU {
		return pair{r.Request, r.Limit}
	}
	return pair{wholeBytes(r.MemoryRequest), wholeBytes(r.MemoryLimit)}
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

// containersTotal adds up whatever amounts there are, so its limit is no cap.
func containersTotal(spec *snapshot.PodSpec, resource string) pair {
	return pair{
		cpu.Peak(spec, func(c *snapshot.Container) *int64 { return amounts(c.Resources, resource).request }),
		cpu.Peak(spec, func(c *snapshot.Container) *int64 { return amounts(c.Resources, resource).limit }),
	}
}

// total leaves out the overhead.
func total(spec *snapshot.PodSpec, resource string) pair {
	sum, own := containersTotal(spec, resource), podLevel(spec, resource)
	return pair{cmp.Or(own.request, sum.request), cmp.Or(own.limit, sum.limit)}
}

func podLevel(spec *snapshot.PodSpec, resource string) pair {
	return amounts(ptr.Deref(spec.PodLevel, snapshot.PodLevel{}).Resources, resource)
}

// deciding are the amounts that give a pod its QoS class.
func deciding(spec *snapshot.PodSpec) (all []pair) {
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

// sinceEmptyPodLevelIsNone is the first Kubernetes 1.N in which "resources: {}" on a pod does not decide its class.
const sinceEmptyPodLevelIsNone = 37

func (r Rules) isBestEffort(spec *snapshot.PodSpec) bool {
	if spec.EmptyPodLevel && r.Minor < sinceEmptyPodLevelIsNone {
		return true
	}
	return !slices.ContainsFunc(deciding(spec), func(p pair) bool {
		return ptr.Deref(p.request, 0) > 0 || ptr.Deref(p.limit, 0) > 0
	})
}

// times stops far above any amount, and far below an overflow.
func times(count int32, amount int64) int64 {
	const most = 100 * snapshot.MaxFigure
	if count > 0 && amount > most/int64(count) {
		return most
	}
	return int64(count) * amount
}
