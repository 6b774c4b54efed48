package convert

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// Pod converts a pod.
func Pod(p *corev1.Pod) *snapshot.Pod {
	_, static := p.Annotations[corev1.MirrorPodAnnotationKey]
	pod := &snapshot.Pod{
		Key:        key(&p.ObjectMeta),
		UID:        string(p.UID),
		Labels:     p.Labels,
		Static:     static,
		Node:       p.Spec.NodeName,
		PodSpec:    podSpec(&p.Spec),
		Placement:  nodePlacement(&p.Spec),
		Phase:      snapshot.Phase(p.Status.Phase),
		Deleting:   p.DeletionTimestamp != nil,
		StartedAt:  optionalTime(p.Status.StartTime),
		Generation: p.Generation,
		QOS:        string(p.Status.QOSClass),
	}
	if static {
		pod.UID = cmp.Or(p.Annotations["kubernetes.io/config.hash"], pod.UID)
	}
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil {
		pod.Owner = new(ref(owner.APIVersion, owner.Kind, owner.Name))
		if owner.Kind == "ReplicationController" {
			pod.DeploymentConfig = p.Annotations["openshift.io/deployment-config.name"]
		}
	} else {
		pod.Ignores = ignores(&p.ObjectMeta)
	}
	addConditions(pod, &p.Status)
	for _, statuses := range [][]corev1.ContainerStatus{p.Status.InitContainerStatuses, p.Status.ContainerStatuses} {
		for i := range statuses {
			if container := pod.Container(statuses[i].Name); container != nil {
				addContainerStatus(container, &statuses[i])
			}
		}
	}
	if pod.PodLevel != nil {
		pod.PodLevel.InForce = podLevelInForce(pod, &p.Status)
	}
	pod.ResizeUnsupported = lacksResourceStatus(p.Status.ContainerStatuses)
	pod.Resized = resized(pod, p.ManagedFields)
	addAdjustments(pod, p)
	return pod
}

func podSpec(s *corev1.PodSpec) snapshot.PodSpec {
	spec := snapshot.PodSpec{
		Containers: make([]snapshot.Container, 0, len(s.InitContainers)+len(s.Containers)),
		Overhead:   requests(s.Overhead),
		Traits:     traits(s),
	}
	for i := range s.InitContainers {
		c := &s.InitContainers[i]
		role := snapshot.Init
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			role = snapshot.Sidecar
		}
		spec.Containers = append(spec.Containers, containerSpec(c, role))
	}
	for i := range s.Containers {
		spec.Containers = append(spec.Containers, containerSpec(&s.Containers[i], snapshot.App))
	}
	if resourcehelper.IsPodLevelResourcesSet(&corev1.Pod{Spec: corev1.PodSpec{Resources: s.Resources}}) {
		spec.PodLevel = podLevel(s.Resources, &spec)
	}
	spec.EmptyPodLevel = s.Resources != nil && spec.PodLevel == nil
	return spec
}

func containerSpec(c *corev1.Container, role snapshot.Role) snapshot.Container {
	return snapshot.Container{
		Name: c.Name, Role: role, Resources: resourcesOf(c.Resources),
		Runtime: runtimeCPUs(c), ResizeRestarts: restartsOnResize(c),
	}
}

// podLevel converts pod-level resources, and defaults them as the API server would: if there is any pod-level limit, a
// missing request becomes the containers' total, or else the limit.
func podLevel(r *corev1.ResourceRequirements, spec *snapshot.PodSpec) *snapshot.PodLevel {
	level := &snapshot.PodLevel{Resources: resourcesOf(*r), HasRequests: true}
	given := requests(r.Requests)
	total := cpu.Peak(spec, func(c *snapshot.Container) *int64 { return c.Request })
	if given.Request == nil && total != nil && len(r.Limits) > 0 {
		level.Request, level.RequestImplicit = total, true
	}
	requestsMemory := func(c snapshot.Container) bool { return c.MemoryRequest != nil }
	if given.MemoryRequest == nil && slices.ContainsFunc(spec.Containers, requestsMemory) {
		level.MemoryRequest = nil // The containers' total applies instead of the limit.
	}
	return level
}

func addConditions(pod *snapshot.Pod, status *corev1.PodStatus) {
	for _, c := range status.Conditions {
		condition := snapshot.Condition{
			Status:  string(c.Status),
			Reason:  c.Reason,
			Changed: c.LastTransitionTime.UTC(),
		}
		switch {
		case c.Type == corev1.PodReady:
			pod.Ready = &snapshot.Condition{Status: condition.Status, Changed: condition.Changed}
		case c.Type == corev1.PodScheduled && condition.IsFalse() && c.Reason == corev1.PodReasonUnschedulable:
			condition.Message = redact.Text(c.Message)
			pod.Unschedulable = new(condition)
		case c.Type == corev1.PodResizePending && condition.IsTrue():
			condition.Message = redact.Text(c.Message)
			pod.Resize = new(condition)
		case c.Type == corev1.PodResizeInProgress && condition.IsTrue() && pod.Resize == nil:
			condition.Reason, condition.Message = "InProgress", redact.Text(c.Message)
			pod.Resize = new(condition)
		}
	}
	// API servers before 1.33 report a resize in this field instead of in conditions.
	if resize := string(status.Resize); resize != "" && pod.Resize == nil {
		pod.Resize = &snapshot.Condition{Status: "True", Reason: resize}
	}
}

func addContainerStatus(container *snapshot.Container, status *corev1.ContainerStatus) {
	_, container.ID, _ = strings.Cut(status.ContainerID, "://")
	container.Restarts = status.RestartCount
	if running := status.State.Running; running != nil {
		container.StartedAt = running.StartedAt.UTC()
	}
	if waiting := status.State.Waiting; waiting != nil {
		container.Waiting = waiting.Reason
	}
	if ended := status.LastTerminationState.Terminated; ended != nil {
		container.LastExit = &snapshot.Exit{Reason: ended.Reason, Code: ended.ExitCode, At: ended.FinishedAt.UTC()}
	}
	allocated := millicores(status.AllocatedResources)
	if allocated != nil && !sameAmount(allocated, container.Request, 0) {
		container.Allocated = allocated
	}
	if status.Resources != nil && len(status.Resources.Requests)+len(status.Resources.Limits) > 0 {
		applied := cpuAsWritten(*status.Resources)
		container.InForce = inForce(container.Resources, applied.Request, applied.Limit)
	}
}
