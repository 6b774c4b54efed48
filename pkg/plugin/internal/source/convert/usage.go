package convert

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PodMetrics converts a metrics API sample to a pod that has usage but no spec.
func PodMetrics(m *metricsv1beta1.PodMetrics) *snapshot.Pod {
	sample := snapshot.Sample{Time: m.Timestamp.UTC(), Window: snapshot.Seconds(m.Window.Seconds())}
	for _, c := range m.Containers {
		sample.Containers = append(sample.Containers, ContainerUsage(c.Name, c.Usage))
	}
	slices.SortFunc(sample.Containers, func(a, b snapshot.ContainerUsage) int { return cmp.Compare(a.Name, b.Name) })
	return &snapshot.Pod{
		Key:    key(&m.ObjectMeta),
		From:   snapshot.FromUsage,
		Labels: m.Labels,
		Usage:  []snapshot.Sample{sample},
	}
}

// ContainerUsage converts one container's usage without checking that it is plausible. A usage that is too large to
// store in nanocores is stored in millicores.
func ContainerUsage(name string, used corev1.ResourceList) snapshot.ContainerUsage {
	usage := snapshot.ContainerUsage{Name: name, Nanocores: amount(used, corev1.ResourceCPU, resource.Nano)}
	if n := usage.Nanocores; n != nil && max(*n, -*n) == snapshot.MaxFigure {
		usage.Nanocores, usage.Millicores = nil, millicores(used)
	}
	if memory, ok := used[corev1.ResourceMemory]; ok {
		usage.MemoryBytes = new(quantity.Scaled(memory, 0, snapshot.MaxThousandths/1000))
	}
	return usage
}

// NodeMetrics converts a metrics API sample to a node that has only a name, labels and usage.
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
