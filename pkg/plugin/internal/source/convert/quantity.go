// Package convert converts Kubernetes API objects to the types of package snapshot. Whatever it does not copy, such as
// environment values, arguments and annotations, can never end up in a saved file.
package convert

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func scaled(q resource.Quantity, scale resource.Scale) int64 {
	return quantity.Scaled(q, scale, snapshot.MaxFigure)
}

func amount(list corev1.ResourceList, name corev1.ResourceName, scale resource.Scale) *int64 {
	if q, ok := list[name]; ok {
		return new(scaled(q, scale))
	}
	return nil
}

func millicores(list corev1.ResourceList) *int64 {
	return amount(list, corev1.ResourceCPU, resource.Milli)
}

func milli(q *resource.Quantity) *int64 {
	if q == nil {
		return nil
	}
	return new(scaled(*q, resource.Milli))
}

// thousandths converts an HPA's metric value or target. It allows larger values than milli does, because a metric can
// be terabytes or an arbitrary count.
func thousandths(q *resource.Quantity) *int64 {
	if q == nil {
		return nil
	}
	return new(quantity.Scaled(*q, resource.Milli, snapshot.MaxThousandths))
}

// resourcesOf converts a resources block. A missing request defaults to the limit, as the API server does for a pod.
func resourcesOf(r corev1.ResourceRequirements) snapshot.Resources {
	resources, limits := requests(r.Requests), requests(r.Limits)
	resources.Limit, resources.MemoryLimit = limits.Request, limits.MemoryRequest
	if resources.Request == nil {
		resources.Request, resources.RequestImplicit = limits.Request, limits.Request != nil
	}
	if resources.MemoryRequest == nil {
		resources.MemoryRequest = limits.MemoryRequest
	}
	return resources
}

func requests(list corev1.ResourceList) snapshot.Resources {
	resources := snapshot.Resources{Request: millicores(list)}
	if memory, ok := list[corev1.ResourceMemory]; ok {
		resources.MemoryRequest = new(float64(*thousandths(&memory)) / 1000)
	}
	return resources
}
