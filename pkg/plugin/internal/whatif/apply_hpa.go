package whatif

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func changeHPA(hpa *snapshot.HPA, c Change) error {
	hpa.Max = ptr.Deref(c.Max, hpa.Max)
	if c.UpWindow != nil || c.DownWindow != nil {
		b := ptr.Deref(hpa.Behavior, snapshot.Behavior{})
		b.Up.Window, b.Down.Window = cmp.Or(c.UpWindow, b.Up.Window), cmp.Or(c.DownWindow, b.Down.Window)
		hpa.Behavior = &b
	}
	if c.Metric != nil {
		hpa.Metrics[c.Metric.Index] = c.Metric.With
	}
	if c.Target == nil {
		return nil
	}
	percentOfCPU := func(m snapshot.Metric) bool { return m.IsCPU() && m.IsUtilization() }
	ofContainer := func(m snapshot.Metric) bool { return percentOfCPU(m) && m.Container == c.Container }
	for _, matches := range []func(snapshot.Metric) bool{ofContainer, percentOfCPU} {
		if i := slices.IndexFunc(hpa.Metrics, matches); i >= 0 {
			hpa.Metrics[i].Target.Utilization = c.Target
			return nil
		}
	}
	return fmt.Errorf("target is a percentage of the CPU request, and HPA %s has no such metric", hpa.Name)
}

// rescaleStatus moves the controller's own readings with the change, because they stand in where there are no samples.
func rescaleStatus(hpa *snapshot.HPA, was, now *snapshot.PodSpec, load, spread float64) {
	if hpa.Status == nil {
		return
	}
	scale := func(figure **int64, factor float64) {
		if *figure != nil && factor != 1 {
			*figure = new(int64(min(float64(**figure)*factor, snapshot.MaxFigure/maxReplicas)))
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
		return float64(ptr.Deref(amount, 0))
	}
	if request(was) == 0 || request(now) == 0 {
		return 1
	}
	return request(was) / request(now)
}
