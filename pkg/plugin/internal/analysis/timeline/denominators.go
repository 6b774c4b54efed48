package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// compareWithDenominators fills in the time of the peak, and the peak and the steady usage as percentages of each
// denominator. It takes the denominators as they were at the peak, since they have often been changed after an
// incident.
func (t *Timeline) compareWithDenominators(c *measure.Cluster) {
	pod, peak := t.peak()
	v := &t.View
	v.PeakTime = unixTime(max(peak.From, unix(v.From)))

	size := t.sizing.at(pod, peak.To)
	sizes := report.Sizes{
		Request: measure.Positive(size.Request), Limit: measure.Positive(size.Limit), HPATarget: v.HPATarget,
	}
	if past := t.HPA; past != nil && past.Metric != nil && v.HPATarget != nil {
		settings := past.Steps[t.steps.cell(peak.Middle())].Settings
		settings.Size = size
		sizes.HPATarget = measure.Positive(past.UsageOnTarget(settings))
	}
	sizes.NodeCapacity = t.nodeCapacity(c, pod)

	for _, d := range report.Denominators {
		if d.Of == report.OfNodeAllocatable || d.Of == report.OfHPATarget && sizes.HPATarget == nil {
			continue
		}
		amount := d.Size(sizes)
		v.Against = append(v.Against, report.Ratio{
			Of: d.Of, Millicores: amount, Pods: v.Pods,
			MedianPercent: cpu.Percent(v.Steady, amount), PeakPercent: cpu.Percent(&v.Peak, amount),
		})
	}
}

// peak returns the highest reading of any pod, and that pod.
func (t *Timeline) peak() (busiest *podSeries, peak cpu.Interval) {
	for n := range t.pods {
		for _, i := range t.pods[n].usage {
			if busiest == nil || i.Millicores > peak.Millicores {
				busiest, peak = &t.pods[n], i
			}
		}
	}
	return busiest, peak
}

// nodeCapacity returns the size of the pod's node. The history does not have the node of a pod that is gone, so that
// pod is taken to have had the size which the nodes of all present pods have. It returns nil if they differ.
func (t *Timeline) nodeCapacity(c *measure.Cluster, pod *podSeries) *float64 {
	pods := []*snapshot.Pod{pod.present}
	if pod.present == nil {
		pods = t.FilterPods(c.Facts.Pods)
	}
	var sizes []int64
	for _, p := range pods {
		if capacity := c.Machine(p.Node).Capacity; capacity != nil {
			sizes = append(sizes, *capacity)
		}
	}
	if len(sizes) == 0 || slices.Min(sizes) != slices.Max(sizes) {
		return nil
	}
	return measure.Positive(float64(sizes[0]))
}
