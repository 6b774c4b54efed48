package measure

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PodTrends returns the usage series of the pods during a watch. The series of pods that have gone follow, and then the
// scaling of the workloads. It returns nil outside a watch.
func (c *Cluster) PodTrends(pods []*snapshot.Pod) (trends []report.Trend) {
	watch := c.Facts.Watch
	if watch == nil {
		return nil
	}
	for _, pod := range pods {
		if pod.From == snapshot.FromPod && !pod.Finished() {
			trends = append(trends, podTrend(pod))
		}
	}
	for i := range watch.Gone {
		gone := &watch.Gone[i]
		trend := podTrend(&gone.Pod)
		trend.Marks = append(trend.Marks, report.Mark{Time: gone.LeftAt, Kind: report.Gone})
		trends = append(trends, trend)
	}
	for _, scale := range watch.Scales {
		object := scale.Workload.In(scale.Namespace)
		i := slices.IndexFunc(trends, func(t report.Trend) bool { return t.Object == object })
		if i < 0 {
			i = len(trends)
			trends = append(trends, report.Trend{Object: object})
		}
		kind := report.ScaledUp
		if scale.To < scale.From {
			kind = report.ScaledDown
		}
		trends[i].Marks = append(trends[i].Marks, report.Mark{Time: scale.Time, Kind: kind, Replicas: &scale.To})
	}
	return trends
}

func podTrend(pod *snapshot.Pod) report.Trend {
	trend := report.Trend{
		Object: pod.ID(),
		Series: usageSeries(slices.Concat(pod.Earlier, pod.Usage)),
	}
	if started := lastContainerStart(pod); !started.IsZero() {
		trend.Marks = append(trend.Marks, report.Mark{Time: started, Kind: report.Started})
	}
	if pod.Ready.IsTrue() && !pod.Ready.Changed.IsZero() {
		trend.Marks = append(trend.Marks, report.Mark{Time: pod.Ready.Changed, Kind: report.BecameReady})
	}
	return trend
}

func usageSeries(samples []snapshot.Sample) (series []report.Point) {
	for i := range samples {
		if usage := cpu.PodUsage(&samples[i]); usage != nil && !samples[i].Impossible {
			series = append(series, report.Point{Timestamp: samples[i].Time, Usage: *usage})
		}
	}
	return series
}

// NodeTrends returns the usage series of the nodes during a watch. If there is only one node, the series of its pods
// follow, the busiest first. It returns nil outside a watch.
func (c *Cluster) NodeTrends(nodes []*Node) (trends []report.Trend) {
	if c.Facts.Watch == nil {
		return nil
	}
	for _, n := range nodes {
		object := n.ID()
		trends = append(trends, report.Trend{Object: object, Series: n.View.Series})
	}
	if len(nodes) != 1 {
		return trends
	}
	pods := slices.Clone(nodes[0].Pods)
	BusiestFirst(pods, func(pod *snapshot.Pod) int64 { return ptr.Deref(Usage(pod), 0) })
	return append(trends, c.PodTrends(pods)...)
}
