package snapshot

import "cmp"

// Workload is anything that owns pods or that an HPA scales.
type Workload struct {
	Object
	Origin Origin `json:"objectOrigin,omitempty"`
	// Replicas is spec.replicas, which is what the HPA calls current.
	Replicas       *int32 `json:"replicas,omitempty"`
	StatusReplicas *int32 `json:"statusReplicas,omitempty"`
	// Needed is how many pods a kind without spec.replicas should have now.
	Needed *int32 `json:"neededPods,omitempty"`
	// Selector is in label selector syntax; empty means that there is none.
	Selector string    `json:"selector,omitempty"`
	Template *Template `json:"template,omitempty"`
	// TemplateFrom is where its template is written, if elsewhere: a Job's CronJob, or a Rollout's workloadRef.
	TemplateFrom *Ref     `json:"templateFrom,omitempty"`
	Strategy     Strategy `json:"strategy,omitzero"`
	// ManifestReplicas is the count that applying the workload's manifest again would set.
	ManifestReplicas *int32 `json:"manifestReplicas,omitempty"`
	// ReplicasWriters are the field managers that own spec.replicas.
	ReplicasWriters []string   `json:"replicasWriters,omitempty"`
	ManagedBy       *ManagedBy `json:"manager,omitempty"`
	Rollout         Rollout    `json:"rollout,omitzero"`
	Ignores         Ignores    `json:"ignores,omitempty"`
}

// Wanted is how many pods it should have now, or nil.
func (w *Workload) Wanted() *int32 { return cmp.Or(w.Replicas, w.Needed) }

// LacksPods reports whether its status counts too few, or says that they are refused.
func (w *Workload) LacksPods() bool {
	return w.Rollout.Refused != nil || w.Wanted() != nil && w.StatusReplicas != nil && *w.StatusReplicas < *w.Wanted()
}

// Strategy is how a new template reaches the pods. What is empty is the kind's default.
type Strategy struct {
	Type StrategyType `json:"type,omitempty"`
	// MaxSurge and MaxUnavailable are a count or a percentage.
	MaxSurge       string `json:"maxSurge,omitempty"`
	MaxUnavailable string `json:"maxUnavailable,omitempty"`
	// Partition is the number of a StatefulSet's pods that keep the old template.
	Partition int32 `json:"partition,omitempty"`
	// Manual says that a DeploymentConfig has no ConfigChange trigger.
	Manual bool `json:"manual,omitempty"`
}

// StrategyType is empty for a rolling update.
type StrategyType string

// The other strategies.
const (
	Recreate  StrategyType = "Recreate"
	OnDelete  StrategyType = "OnDelete"
	BlueGreen StrategyType = "BlueGreen"
)

// Rollout is what keeps a workload from the pods that its spec asks for.
type Rollout struct {
	Paused bool `json:"paused,omitempty"`
	// Overdue is set once it has made no progress within its deadline.
	Overdue *Condition `json:"overdue,omitempty"`
	// Refused is set while the API server will not take its pods.
	Refused *Condition `json:"refused,omitempty"`
}

// Template is what a workload's new pods get.
type Template struct {
	Labels Labels `json:"labels,omitempty"`
	PodSpec
}

// ManagedBy is a tool that would undo a direct change to an object.
type ManagedBy struct {
	// Tool is such as Helm, Argo CD or "an operator".
	Tool string `json:"tool"`
	// Source is where to make the change, such as "release shop".
	Source string `json:"source,omitempty"`
	// Namespace is the source's, if that is not the object's.
	Namespace string `json:"namespace,omitempty"`
}
