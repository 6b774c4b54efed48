package convert

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// The kubelet reports at least these amounts in a container's status, in millicores, because the kernel's smallest
// CPU weight and CFS quota correspond to them.
const (
	minAppliedRequest = 2
	minAppliedLimit   = 10
)

// inForce returns the request and the limit in effect according to the status, or nil if they match the spec. Two
// differences do not count: an amount raised to the kernel's minimum, and a pod-level limit that is copied to a
// container without a limit.
func inForce(spec snapshot.Resources, request, limit *int64) *snapshot.Resources {
	applied := snapshot.Resources{Request: spec.Request, Limit: spec.Limit}
	if spec.Request != nil && request != nil && !sameAmount(request, spec.Request, minAppliedRequest) {
		applied.Request = request
	}
	if spec.Limit != nil && !sameAmount(limit, spec.Limit, minAppliedLimit) {
		applied.Limit = limit
	}
	if applied.Request == spec.Request && applied.Limit == spec.Limit {
		return nil
	}
	return &applied
}

// sameAmount reports whether both amounts are set, and equal after being raised to floor.
func sameAmount(a, b *int64, floor int64) bool {
	return a != nil && b != nil && max(*a, floor) == max(*b, floor)
}

// podLevelInForce is inForce for pod-level resources. It takes the request from status.allocatedResources, because the
// request in status.resources is read back from the cgroup's CPU weight and so is rounded. Both fields include the pod
// overhead, which is subtracted.
func podLevelInForce(pod *snapshot.Pod, status *corev1.PodStatus) *snapshot.Resources {
	if status.Resources == nil {
		return nil
	}
	lessOverhead := func(list corev1.ResourceList) *int64 {
		if total := millicores(list); total != nil {
			return new(max(*total-ptr.Deref(pod.Overhead.Request, 0), 0))
		}
		return nil
	}
	limit := lessOverhead(status.Resources.Limits)
	if limit == nil && pod.Resize == nil {
		limit = pod.PodLevel.Limit // The kubelet does not enforce CFS quotas, so the missing limit is not a resize.
	}
	return inForce(pod.PodLevel.Resources, lessOverhead(status.AllocatedResources), limit)
}

func restartsOnResize(c *corev1.Container) bool {
	return slices.Contains(c.ResizePolicy,
		corev1.ContainerResizePolicy{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer})
}

// ownedLimit is the part of a managedFields entry that shows whether the field manager owns a CPU limit.
type ownedLimit struct {
	Resources struct {
		Limits struct {
			CPU *struct{} `json:"f:cpu"`
		} `json:"f:limits"`
	} `json:"f:resources"`
}

// resized returns which CPU limits were set through the resize subresource and when, or nil if that subresource was
// never used. It reads managedFields, which keep this record for the pod's whole life.
func resized(pod *snapshot.Pod, entries []metav1.ManagedFieldsEntry) (r *snapshot.Resized) {
	for _, entry := range entries {
		if entry.Subresource != "resize" || entry.FieldsV1 == nil {
			continue
		}
		var owned struct {
			Spec struct {
				ownedLimit
				Apps     map[string]ownedLimit `json:"f:containers"`
				Sidecars map[string]ownedLimit `json:"f:initContainers"`
			} `json:"f:spec"`
		}
		if json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		if r == nil {
			r = &snapshot.Resized{}
		}
		add := func(name string, set ownedLimit) {
			if set.Resources.Limits.CPU == nil {
				return
			}
			r.Limits = append(r.Limits, name)
			if optionalTime(entry.Time).After(r.At) {
				r.At = optionalTime(entry.Time)
			}
		}
		add("", owned.Spec.ownedLimit)
		for _, c := range pod.Containers {
			key := `k:{"name":"` + c.Name + `"}`
			add(c.Name, owned.Spec.Apps[key])
			add(c.Name, owned.Spec.Sidecars[key])
		}
	}
	return r
}

// lacksResourceStatus reports whether the kubelet omits resources from container statuses, which means that it does not
// support in-place resize. Like the API server, it checks only the first running container.
func lacksResourceStatus(statuses []corev1.ContainerStatus) bool {
	for i := range statuses {
		status := &statuses[i]
		if status.State.Running != nil {
			return status.Resources == nil && status.AllocatedResources == nil
		}
	}
	return false
}
