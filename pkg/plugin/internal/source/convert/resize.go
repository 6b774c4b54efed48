package convert

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// inForce is nil when the status shows only the spec as the kernel reflects it: with its floors of
// 2m and 10m, and with a pod-level limit copied to a container that has none.
func inForce(spec snapshot.Resources, request, limit *int64) *snapshot.Resources {
	applied := snapshot.Resources{Request: spec.Request, Limit: spec.Limit}
	if spec.Request != nil && request != nil && !sameAmount(request, spec.Request, 2) {
		applied.Request = request
	}
	if spec.Limit != nil && !sameAmount(limit, spec.Limit, 10) {
		applied.Limit = limit
	}
	if applied.Request == spec.Request && applied.Limit == spec.Limit {
		return nil
	}
	return &applied
}

func sameAmount(a, b *int64, floor int64) bool {
	return a != nil && b != nil && max(*a, floor) == max(*b, floor)
}

// podLevelInForce takes the request from what was allocated, because the one in status.resources is read back from
// a weight, and so rounded. Both include the overhead.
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
		limit = pod.PodLevel.Limit // a kubelet that enforces no quota
	}
	return inForce(pod.PodLevel.Resources, lessOverhead(status.AllocatedResources), limit)
}

func restartsOnResize(c *corev1.Container) bool {
	return slices.Contains(c.ResizePolicy,
		corev1.ContainerResizePolicy{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer})
}

// ownedLimit is the part of a field set that says whether a CPU limit is in it.
type ownedLimit struct {
	Resources struct {
		Limits struct {
			CPU *struct{} `json:"f:cpu"`
		} `json:"f:limits"`
	} `json:"f:resources"`
}

// resized reads managedFields, which say for as long as the pod lives what was set through the subresource, and when.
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
			if r.Limits = append(r.Limits, name); optionalTime(entry.Time).After(r.At) {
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

// lacksResourceStatus goes by the first running container, as the API server does.
func lacksResourceStatus(statuses []corev1.ContainerStatus) bool {
	for i := range statuses {
		if status := &statuses[i]; status.State.Running != nil {
			return status.Resources == nil && status.AllocatedResources == nil
		}
	}
	return false
}
