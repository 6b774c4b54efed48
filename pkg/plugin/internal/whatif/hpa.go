package whatif

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func changeHPA(hpa *snapshot.HPA, c Change) (*snapshot.HPA, error) {
	changed := *hpa
	changed.Metrics = slices.Clone(hpa.Metrics)
	if c.HPA != nil {
		c.HPA(&changed)
	}
	if c.Target == nil {
		return &changed, nil
	}
	percentOfCPU := func(m snapshot.Metric) bool { return m.IsCPU() && m.IsUtilization() }
	i := slices.IndexFunc(changed.Metrics, func(m snapshot.Metric) bool { return percentOfCPU(m) && m.Container == c.Container })
	if i < 0 {
		i = slices.IndexFunc(changed.Metrics, percentOfCPU)
	}
	if i < 0 {
		return nil, fmt.Errorf("target is a percentage of the CPU request, and HPA %s has no such metric", hpa.Name)
	}
	changed.Metrics[i].Target.Utilization = c.Target
	return &changed, nil
}

// rescaleStatus moves the controller's own readings with the change, because they stand in where there are no samples.
func rescaleStatus(hpa *snapshot.HPA, was, now *snapshot.PodSpec, load float64, before, after int32) {
	if hpa.Status == nil {
		return
	}
	spread := 1.0
	if before != after {
		spread = float64(before) / float64(after)
		hpa.Status = &snapshot.HPAStatus{Current: &after, Desired: &after, ScalingActive: hpa.Status.ScalingActive}
	}
	scale := func(figure **int64, factor float64) {
		if *figure != nil && factor != 1 {
			*figure = new(int64(min(float64(**figure)*factor, snapshot.MaxFigure/MaxReplicas)))
		}
	}
	for i := range hpa.Metrics {
		switch m := &hpa.Metrics[i]; {
		case m.IsCPU():
			scale(&m.Reported.AverageMilli, load*spread)
			scale(&m.Reported.Utilization, load*spread*requestRatio(was, now, m.Container))
		case !m.IsResource():
			scale(&m.Reported.AverageMilli, spread)
		}
	}
}

func requestRatio(was, now *snapshot.PodSpec, container string) float64 {
	request := func(spec *snapshot.PodSpec) float64 {
		if spec == nil {
			return 0
		}
		amount := cpu.Request(spec)
		if c := spec.Container(container); c != nil {
			amount = c.Request
		}
		if amount == nil {
			return 0
		}
		return float64(*amount)
	}
	if request(was) == 0 || request(now) == 0 {
		return 1
	}
	return request(was) / request(now)
}
