package runner

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// sortRows applies --sort-by. It puts the highest figure first and rows without a figure last, and breaks ties by name.
func sortRows[Row any](rows []Row, by string, describe func(*Row) (snapshot.Key, *float64)) {
	if by == "" {
		return
	}
	rank := func(figure *float64) float64 {
		if figure == nil || by == "name" {
			return -1
		}
		return *figure
	}
	slices.SortFunc(rows, func(a, b Row) int {
		keyA, figureA := describe(&a)
		keyB, figureB := describe(&b)
		return cmp.Or(cmp.Compare(rank(figureB), rank(figureA)), keyA.Compare(keyB))
	})
}

func sortPods(pods []report.Pod, by string) {
	sortRows(pods, by, func(pod *report.Pod) (snapshot.Key, *float64) {
		key := snapshot.Key{Namespace: pod.Namespace, Name: pod.Name}
		switch {
		case by == "cpu":
			return key, pod.PercentOf.Core
		case by == "request":
			return key, pod.PercentOf.Request
		case by == "limit":
			return key, pod.PercentOf.Limit
		case by == "target":
			return key, pod.PercentOf.HPATarget
		case pod.Throttling != nil:
			return key, &pod.Throttling.PercentOfPeriods
		}
		return key, nil
	})
}

func sortHPAs(hpas []report.HPA, by string) {
	sortRows(hpas, by, func(hpa *report.HPA) (snapshot.Key, *float64) {
		key := snapshot.Key{Namespace: hpa.Namespace, Name: hpa.Name}
		if by == "replicas" && hpa.CurrentReplicas != nil {
			return key, new(float64(*hpa.CurrentReplicas))
		}
		for _, metric := range hpa.Metrics {
			if by == "cpu" && metric.Name == snapshot.CPU && metric.Utilization != nil {
				return key, new(float64(*metric.Utilization))
			}
		}
		return key, nil
	})
}

func sortNodes(nodes []report.Node, by string) {
	sortRows(nodes, by, func(n *report.Node) (snapshot.Key, *float64) {
		if by == "request" {
			return snapshot.Key{Name: n.Name}, n.RequestedPercentOf.NodeAllocatable
		}
		return snapshot.Key{Name: n.Name}, n.PercentOf.NodeAllocatable
	})
}
