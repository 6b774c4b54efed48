package whatif

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ChangeHPA returns a copy of the HPA with the change applied. For a nil HPA it returns nil, and also an error if the
// change needs an HPA.
func ChangeHPA(was *snapshot.HPA, c setting.Change) (*snapshot.HPA, error) {
	if was == nil && c.EditsHPA() {
		return nil, errors.New("a target, a bound or a window needs an HPA, and none scales these pods")
	}
	if was == nil {
		return nil, nil
	}
	hpa := new(*was)
	hpa.Metrics = slices.Clone(was.Metrics)
	c.ApplyToSpec(hpa)
	if hpa.Min > hpa.Max && (c.Min != nil || c.Max != nil) {
		return nil, fmt.Errorf("a minimum of %d is above a maximum of %d; give both min and max", hpa.Min, hpa.Max)
	}
	if c.Metric != nil {
		hpa.Metrics[c.Metric.Index] = c.Metric.With
	}
	if c.Target == nil {
		return hpa, nil
	}
	i := c.TargetIn(hpa)
	if i < 0 {
		return nil, fmt.Errorf("target is a percentage of the CPU request, and HPA %s has no such metric", hpa.Name)
	}
	hpa.Metrics[i].Target.Utilization = c.Target
	return hpa, nil
}

// rescaleStatus adjusts the metric values in the HPA's status to the change, because they are used if there are no pod
// samples. load multiplies the total demand, and spread is the old number of pods divided by the new one.
func rescaleStatus(hpa *snapshot.HPA, was, now *snapshot.PodSpec, load, spread float64) {
	if hpa.Status == nil {
		return
	}
	scale := func(value **int64, factor float64) {
		if *value != nil && factor != 1 {
			*value = new(int64(min(float64(**value)*factor, snapshot.MaxThousandths/2)))
		}
	}
	for i := range hpa.Metrics {
		m := &hpa.Metrics[i]
		switch {
		case m.IsCPU():
			scale(&m.Reported.AverageMilli, load*spread)
			scale(&m.Reported.Utilization, load*spread*requestRatio(was, now, m.Container))
		case m.IsResource() && !slices.EqualFunc(memoryRequests(was), memoryRequests(now), ptr.Equal):
			m.Reported.Utilization = nil
		case !m.IsResource():
			scale(&m.Reported.AverageMilli, spread)
		}
	}
}

// requestRatio returns the old request divided by the new one, for the container or else for the pod. It returns 1 if
// either request is missing.
func requestRatio(was, now *snapshot.PodSpec, container string) float64 {
	request := func(spec *snapshot.PodSpec) float64 {
		if spec == nil {
			return 0
		}
		amount := cpu.Request(spec)
		if c := spec.Container(container); c != nil {
			amount = c.Request
		}
		return float64(ptr.Deref(amount, 0))
	}
	if request(was) == 0 || request(now) == 0 {
		return 1
	}
	return request(was) / request(now)
}

// memoryRequests returns the memory request of each container. The spec may be nil.
func memoryRequests(spec *snapshot.PodSpec) []*float64 {
	containers := ptr.Deref(spec, snapshot.PodSpec{}).Containers
	return slicex.Map(containers, func(c snapshot.Container) *float64 { return c.MemoryRequest })
}
