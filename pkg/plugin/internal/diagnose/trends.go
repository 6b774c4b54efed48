package diagnose

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podTrends is the course of the pods during a watch, then of those that have gone, then their workloads' scaling.
func (a *analysis) podTrends(pods []*snapshot.Pod) (trends []report.Trend) {
	if a.Watch == nil {
		return nil
	}
	for _, pod := range pods {
		if pod.Origin == snapshot.FromPod && !pod.Finished() {
			trends = append(trends, podTrend(pod))
		}
	}
	for i := range a.Watch.Gone {
		gone := &a.Watch.Gone[i]
		trend := podTrend(&gone.Pod)
		trend.Marks = append(trend.Marks, report.Mark{Time: gone.LeftAt, Kind: report.Gone})
		trends = append(trends, trend)
	}
	for _, scale := range a.Watch.Scales {
		object := report.Object{Kind: scale.Workload.Kind, Namespace: scale.Namespace, Name: scale.Workload.Name}
		i := slices.IndexFunc(trends, func(t report.Trend) bool { return t.Object == object })
		if i < 0 {
			i, trends = len(trends), append(trends, report.Trend{Object: object})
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
	trend := report.Trend{Object: report.Object{Kind: snapshot.PodKind.Kind, Namespace: pod.Namespace, Name: pod.Name}, Series: usageSeries(slices.Concat(pod.Earlier, pod.Usage))}
	var started time.Time
	for _, c := range pod.Containers {
		if c.StartedAt.After(started) {
			started = c.StartedAt
		}
	}
	if !started.IsZero() {
		trend.Marks = append(trend.Marks, report.Mark{Time: started, Kind: report.Started})
	}
	if pod.Ready.IsTrue() && !pod.Ready.Changed.IsZero() {
		trend.Marks = append(trend.Marks, report.Mark{Time: pod.Ready.Changed, Kind: report.BecameReady})
	}
	return trend
}

func usageSeries(samples []snapshot.Sample) (series []report.Point) {
	for i := range samples {
		if usage := cpu.PodUsage(&samples[i]); usage != nil {
			series = append(series, report.Point{Timestamp: samples[i].Time, Usage: *usage})
		}
	}
	return series
}

// nodeTrends adds, for a single node, its pods: the busiest first.
func (a *analysis) nodeTrends(cases []*nodeCase) (trends []report.Trend) {
	if a.Watch == nil {
		return nil
	}
	for _, c := range cases {
		trends = append(trends, report.Trend{Object: report.Object{Kind: snapshot.NodeKind.Kind, Name: c.Name}, Series: c.view.Series})
	}
	if len(cases) != 1 {
		return trends
	}
	pods := slices.Clone(cases[0].pods)
	busiestFirst(pods, func(pod *snapshot.Pod) float64 { return float64(valueOr(latestUsage(pod), 0)) })
	return append(trends, a.podTrends(pods)...)
}
