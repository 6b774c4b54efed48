package convert

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// WorkloadObject can hold any built-in workload, and most custom ones.
type WorkloadObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas *int32          `json:"replicas"`
		Paused   json.RawMessage `json:"paused"`
		// Only some kinds have these fields. They stay raw because a custom kind may use the same names for any shape.
		Strategy       json.RawMessage `json:"strategy"`
		UpdateStrategy json.RawMessage `json:"updateStrategy"`
		Triggers       json.RawMessage `json:"triggers"`
		WorkloadRef    json.RawMessage `json:"workloadRef"`
		Suspend        json.RawMessage `json:"suspend"`
		Parallelism    json.RawMessage `json:"parallelism"`
		Completions    json.RawMessage `json:"completions"`
		// Selector is a LabelSelector, except in a ReplicationController, where it is a map of labels.
		Selector    json.RawMessage          `json:"selector"`
		Template    *corev1.PodTemplateSpec  `json:"template"`
		JobTemplate *batchv1.JobTemplateSpec `json:"jobTemplate"`
	} `json:"spec"`
	Status struct {
		Replicas               *int32          `json:"replicas"`
		Conditions             json.RawMessage `json:"conditions"`
		ObservedGeneration     json.RawMessage `json:"observedGeneration"`
		Active                 json.RawMessage `json:"active"`
		Succeeded              json.RawMessage `json:"succeeded"`
		DesiredNumberScheduled json.RawMessage `json:"desiredNumberScheduled"`
		CurrentNumberScheduled json.RawMessage `json:"currentNumberScheduled"`
		// Selector is the selector that a custom kind serves in its scale subresource. It can be narrower than
		// spec.selector.
		Selector json.RawMessage `json:"selector"`
	} `json:"status"`
}

// Workload converts a workload of any kind.
func Workload(o *WorkloadObject) (*snapshot.Workload, error) {
	template := o.Spec.Template
	if o.Spec.JobTemplate != nil {
		template = &o.Spec.JobTemplate.Spec.Template
	}
	w := workload(ref(o.APIVersion, o.Kind, o.Name), &o.ObjectMeta, o.Spec.Replicas, template)
	w.StatusReplicas = o.Status.Replicas
	var conditions []appsv1.DeploymentCondition
	_ = json.Unmarshal(o.Status.Conditions, &conditions) // A custom kind may give its conditions any shape.
	if staleGenerations(&o.ObjectMeta, int64(countOr(o.Status.ObservedGeneration, 0))) != nil {
		conditions = nil
	}
	w.Rollout = rollout(string(o.Spec.Paused) == "true", conditions)
	w.Strategy = o.strategy()
	w.TemplateFrom = o.templateFrom()
	o.countPods(w, conditions)
	if json.Unmarshal(o.Status.Selector, &w.Selector) == nil && w.Selector != "" {
		return w, nil
	}
	var plain labels.Set
	var selector metav1.LabelSelector
	switch {
	case len(o.Spec.Selector) == 0:
	case json.Unmarshal(o.Spec.Selector, &plain) == nil:
		w.Selector = plain.String()
	default:
		if err := json.Unmarshal(o.Spec.Selector, &selector); err != nil {
			return nil, fmt.Errorf("spec.selector: %w", err)
		}
		return w, setSelector(w, &selector)
	}
	return w, nil
}

// countOr decodes a count. It returns the fallback if the field is absent, negative or not an integer.
func countOr(field json.RawMessage, fallback int32) int32 {
	count := fallback
	if json.Unmarshal(field, &count) != nil || count < 0 {
		return fallback
	}
	return count
}

// templateFrom returns the other object that holds the workload's pod template, or nil. That is the CronJob of a Job,
// or the workloadRef of a Rollout.
func (o *WorkloadObject) templateFrom() *snapshot.Ref {
	for _, owner := range o.OwnerReferences {
		// Any owner counts, because older versions of "kubectl create job --from" do not mark the CronJob as the
		// controller.
		if owner.Kind == "CronJob" {
			return new(ref(owner.APIVersion, owner.Kind, owner.Name))
		}
	}
	var other autoscalingv1.CrossVersionObjectReference
	if o.Kind == "Rollout" && json.Unmarshal(o.Spec.WorkloadRef, &other) == nil && other.Name != "" {
		return new(ref(other.APIVersion, other.Kind, other.Name))
	}
	return nil
}

// countPods sets the desired and the current number of pods for a built-in workload whose status omits a count of zero,
// or keeps its counts in fields other than replicas.
func (o *WorkloadObject) countPods(w *snapshot.Workload, conditions []appsv1.DeploymentCondition) {
	ended := slices.ContainsFunc(conditions, func(c appsv1.DeploymentCondition) bool { return c.Status == "True" })
	var jobs []struct{}
	switch {
	case IsManifest(&o.ObjectMeta) || !snapshot.IsBuiltIn(w.Ref):
	case w.Replicas != nil && w.StatusReplicas == nil && len(o.Status.ObservedGeneration) > 0:
		w.StatusReplicas = new(int32(0))
	case o.Kind == "DaemonSet":
		w.Needed = new(countOr(o.Status.DesiredNumberScheduled, 0))
		w.StatusReplicas = new(countOr(o.Status.CurrentNumberScheduled, 0))
	case o.Kind == "Job" && !ended && string(o.Spec.Suspend) != "true":
		remaining := countOr(o.Spec.Completions, math.MaxInt32) - countOr(o.Status.Succeeded, 0)
		w.Needed = new(max(min(countOr(o.Spec.Parallelism, 1), remaining), 0))
		w.StatusReplicas = new(countOr(o.Status.Active, 0))
	case o.Kind == "CronJob" && json.Unmarshal(o.Status.Active, &jobs) == nil && len(jobs) > 0:
		w.Needed = new(int32(len(jobs)))
		w.StatusReplicas = new(int32(0)) // A CronJob's status does not count pods.
	}
}

// Deployment converts a typed Deployment. The most common workload has its own converter so that it can be fetched as
// protobuf.
func Deployment(d *appsv1.Deployment) (*snapshot.Workload, error) {
	ref := snapshot.Ref{Group: "apps", Kind: "Deployment", Name: d.Name}
	w := workload(ref, &d.ObjectMeta, d.Spec.Replicas, &d.Spec.Template)
	conditions := d.Status.Conditions
	if staleGenerations(&d.ObjectMeta, d.Status.ObservedGeneration) != nil {
		conditions = nil
	}
	w.StatusReplicas = new(d.Status.Replicas)
	w.Rollout = rollout(d.Spec.Paused, conditions)
	given := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	parameters := &rollingUpdate{MaxSurge: given.MaxSurge, MaxUnavailable: given.MaxUnavailable}
	w.Strategy = strategy(string(d.Spec.Strategy.Type), parameters)
	return w, setSelector(w, d.Spec.Selector)
}

func rollout(paused bool, conditions []appsv1.DeploymentCondition) snapshot.Rollout {
	r := snapshot.Rollout{Paused: paused}
	for _, c := range conditions {
		condition := &snapshot.Condition{
			Status: string(c.Status), Reason: c.Reason, Changed: c.LastTransitionTime.UTC(),
		}
		switch {
		case c.Type == appsv1.DeploymentProgressing && condition.HasReason("ProgressDeadlineExceeded"):
			condition.Message = redact.Text(c.Message)
			r.Overdue = condition
		case c.Type == appsv1.DeploymentReplicaFailure && condition.IsTrue() && condition.HasReason("FailedCreate"):
			condition.Message = redact.Text(c.Message)
			r.Refused = condition
		}
	}
	return r
}

// Service converts a Service.
func Service(s *corev1.Service) snapshot.Service {
	return snapshot.Service{Key: key(&s.ObjectMeta), Selector: labels.Set(s.Spec.Selector).String()}
}

// Scale converts a workload's scale subresource, which is the only part of the workload that the HPA controller reads.
func Scale(target snapshot.Ref, s *autoscalingv1.Scale) *snapshot.Workload {
	return &snapshot.Workload{
		Object:   snapshot.Object{Namespace: s.Namespace, Ref: target},
		Replicas: new(s.Spec.Replicas), StatusReplicas: new(s.Status.Replicas), Selector: s.Status.Selector,
	}
}

// oneReplicaByDefault lists the kinds whose spec.replicas defaults to 1.
var oneReplicaByDefault = []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Rollout"}

func workload(
	r snapshot.Ref, meta *metav1.ObjectMeta, replicas *int32, template *corev1.PodTemplateSpec,
) *snapshot.Workload {
	w := &snapshot.Workload{
		Object:           snapshot.Object{Namespace: meta.Namespace, Ref: r},
		Labels:           meta.Labels,
		Replicas:         replicas,
		ManifestReplicas: manifestReplicas(meta, replicas),
		ReplicasWriters:  replicasWriters(meta),
		ManagedBy:        managedBy(r.Kind, meta),
		Ignores:          ignores(meta),
	}
	if replicas == nil && slices.Contains(oneReplicaByDefault, r.Kind) {
		w.Replicas = new(int32(1))
	}
	if template != nil && len(template.Spec.Containers) > 0 {
		w.Template = &snapshot.Template{Labels: template.Labels, PodSpec: podSpec(&template.Spec)}
		markAutopilot(&w.Template.PodSpec, meta)
	}
	return w
}

func setSelector(w *snapshot.Workload, from *metav1.LabelSelector) error {
	selector, err := metav1.LabelSelectorAsSelector(from)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	w.Selector = selector.String()
	return nil
}

// manifestReplicas returns the spec.replicas that applying the workload's manifest would set, or nil. For a stored
// object it reads the last-applied-configuration annotation.
func manifestReplicas(meta *metav1.ObjectMeta, replicas *int32) *int32 {
	if IsManifest(meta) {
		return replicas
	}
	return AppliedReplicas(meta)
}

// AppliedReplicas returns the spec.replicas in an object's last-applied-configuration annotation, or nil.
func AppliedReplicas(meta *metav1.ObjectMeta) *int32 {
	var applied struct {
		Spec struct{ Replicas *int32 }
	}
	if json.Unmarshal([]byte(meta.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil {
		return nil
	}
	return applied.Spec.Replicas
}

// replicasWriters returns the field managers that own spec.replicas.
func replicasWriters(meta *metav1.ObjectMeta) []string {
	var writers []string
	for _, entry := range meta.ManagedFields {
		if entry.FieldsV1 == nil {
			continue
		}
		var owned struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned)
		if err == nil && owned.Spec.Replicas != nil {
			writers = append(writers, entry.Manager)
		}
	}
	return writers
}

// Revision converts a ReplicaSet's metadata.
func Revision(meta *metav1.ObjectMeta) snapshot.Revision {
	// The number is zero if it is unknown.
	number, _ := strconv.Atoi(meta.Annotations["deployment.kubernetes.io/revision"])
	return snapshot.Revision{Key: key(meta), Number: number, CreatedAt: meta.CreationTimestamp.UTC()}
}
