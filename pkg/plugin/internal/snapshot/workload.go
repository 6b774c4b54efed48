package snapshot

// Workload is anything that owns pods or that an HPA scales.
type Workload struct {
	Namespace string `json:"namespace,omitempty"`
	Ref
	// Replicas is spec.replicas, which is what the HPA calls current.
	Replicas       *int32 `json:"replicas,omitempty"`
	StatusReplicas *int32 `json:"statusReplicas,omitempty"`
	// Selector is in label selector syntax; empty means that there is none.
	Selector string    `json:"selector,omitempty"`
	Template *Template `json:"template,omitempty"`
	// ManifestReplicas is the count that applying the workload's manifest again would set.
	ManifestReplicas *int32 `json:"manifestReplicas,omitempty"`
	// ReplicasWriters are the field managers that own spec.replicas.
	ReplicasWriters []string `json:"replicasWriters,omitempty"`
	Manager         *Manager `json:"manager,omitempty"`
	Rollout         Rollout  `json:"rollout,omitzero"`
}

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

// Manager is a tool that would undo a direct change to an object.
type Manager struct {
	// Tool is Helm, Argo CD, Flux, KEDA or "an operator".
	Tool string `json:"tool"`
	// Source is where to make the change, such as "release shop".
	Source string `json:"source,omitempty"`
}

// VPA is a VerticalPodAutoscaler.
type VPA struct {
	Key
	Target Ref `json:"target"`
	// Changes lists the resources whose requests it rewrites; none when it only recommends.
	Changes []string `json:"changes,omitempty"`
}
