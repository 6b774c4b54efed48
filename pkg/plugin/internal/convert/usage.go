package convert

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PodMetrics converts a sample into a pod that is known by its usage alone.
func PodMetrics(m *metricsv1beta1.PodMetrics) *snapshot.Pod {
	sample := snapshot.Sample{Time: m.Timestamp.UTC(), Window: snapshot.Seconds(m.Window.Seconds())}
	for _, c := range m.Containers {
		sample.Containers = append(sample.Containers, snapshot.ContainerUsage{
			Name:        c.Name,
			Nanocores:   amount(c.Usage, corev1.ResourceCPU, resource.Nano),
			MemoryBytes: amount(c.Usage, corev1.ResourceMemory, 0),
		})
	}
	slices.SortFunc(sample.Containers, func(a, b snapshot.ContainerUsage) int { return cmp.Compare(a.Name, b.Name) })
	return &snapshot.Pod{
		Key:    key(&m.ObjectMeta),
		Origin: snapshot.FromUsage,
		Labels: m.Labels,
		Usage:  []snapshot.Sample{sample},
	}
}

// NodeMetrics converts a sample into a node that is known by its usage alone.
func NodeMetrics(m *metricsv1beta1.NodeMetrics) *snapshot.Node {
	node := &snapshot.Node{Name: m.Name, Labels: m.Labels}
	if nanocores := amount(m.Usage, corev1.ResourceCPU, resource.Nano); nanocores != nil {
		node.Usage = []snapshot.NodeSample{{
			Time:      m.Timestamp.UTC(),
			Window:    snapshot.Seconds(m.Window.Seconds()),
			Nanocores: *nanocores,
		}}
	}
	return node
}
