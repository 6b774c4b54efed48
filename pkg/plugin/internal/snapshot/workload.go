package snapshot

import (
	"cmp"
	"strings"
)

// Workload is any object that owns pods or that an HPA scales, such as a Deployment.
type Workload struct {
	Object
	Origin Origin `json:"objectOrigin,omitempty"`
	Labels Labels `json:"labels,omitempty"`
	// Replicas is spec.replicas, which the HPA controller takes as the current number of replicas.
	Replicas *int32 `json:"replicas,omitempty"`
	// StatusReplicas is the number of pods according to the workload's status.
	StatusReplicas *int32 `json:"statusReplicas,omitempty"`
	// Needed is the number of pods that a kind without spec.replicas, such as a DaemonSet or a Job, should have now.
	Needed *int32 `json:"neededPods,omitempty"`
	// Selector is spec.selector in the syntax of "kubectl -l". It is empty if the workload has no selector.
	Selector string    `json:"selector,omitempty"`
	Template *Template `json:"template,omitempty"`
	// TemplateFrom is set if the pod template is defined in another object: the CronJob of a Job, or the workloadRef of
	// an Argo Rollout.
	TemplateFrom *Ref     `json:"templateFrom,omitempty"`
	Strategy     Strategy `json:"strategy,omitzero"`
	// ManifestReplicas is the replica count in the workload's manifest, which applying the manifest again would
	// restore.
	ManifestReplicas *int32 `json:"manifestReplicas,omitempty"`
	// ReplicasWriters are the field managers that own spec.replicas.
	ReplicasWriters []string   `json:"replicasWriters,omitempty"`
	ManagedBy       *ManagedBy `json:"manager,omitempty"`
	Rollout         Rollout    `json:"rollout,omitzero"`
	Ignores         Ignores    `json:"ignores,omitempty"`
}

// DesiredPods returns the number of pods that the workload should have now, or nil if that is unknown.
func (w *Workload) DesiredPods() *int32 { return cmp.Or(w.Replicas, w.Needed) }

// AtZero reports whether the workload is scaled to 0 replicas. The workload may be nil.
func (w *Workload) AtZero() bool { return w != nil && w.Replicas != nil && *w.Replicas == 0 }

// LacksPods reports whether the workload's status shows too few pods, or says that the API server refuses its pods.
func (w *Workload) LacksPods() bool {
	desired := w.DesiredPods()
	return w.Rollout.Refused != nil || desired != nil && w.StatusReplicas != nil && *w.StatusReplicas < *desired
}

// Strategy is how a workload replaces its pods when its template changes. An empty field means the kind's default.
type Strategy struct {
	Type StrategyType `json:"type,omitempty"`
	// MaxSurge and MaxUnavailable each hold a number of pods or a percentage.
	MaxSurge       string `json:"maxSurge,omitempty"`
	MaxUnavailable string `json:"maxUnavailable,omitempty"`
	// Partition is the number of a StatefulSet's pods that keep the old template.
	Partition int32 `json:"partition,omitempty"`
	// Manual is true if a DeploymentConfig has no ConfigChange trigger, so that a new template starts no rollout.
	Manual bool `json:"manual,omitempty"`
}

// StrategyType is the type of an update strategy. It is empty for a rolling update.
type StrategyType string

// These are the strategies other than a rolling update.
const (
	Recreate  StrategyType = "Recreate"
	OnDelete  StrategyType = "OnDelete"
	BlueGreen StrategyType = "BlueGreen"
)

// Rollout describes what prevents a workload from getting the pods that its spec asks for.
type Rollout struct {
	Paused bool `json:"paused,omitempty"`
	// Overdue is set once the rollout has exceeded its progress deadline.
	Overdue *Condition `json:"overdue,omitempty"`
	// Refused is set while the API server refuses to create the workload's pods.
	Refused *Condition `json:"refused,omitempty"`
}

// Template is a workload's pod template.
type Template struct {
	Labels Labels `json:"labels,omitempty"`
	PodSpec
}

// TemplatePod returns one pod that represents all the pods which the workload would create from the template.
func (w *Workload) TemplatePod(template *Template) *Pod {
	return &Pod{
		Key:     Key{Namespace: w.Namespace, Name: strings.ToLower(w.Kind) + "/" + w.Name},
		Origin:  Manifest,
		From:    FromTemplate,
		Labels:  template.Labels,
		Owner:   &w.Ref,
		PodSpec: *template.Clone(),
	}
}

// ManagedBy names the tool that manages an object, and that would therefore undo a direct change to it.
type ManagedBy struct {
	// Tool is the tool's name, such as "Helm", "Argo CD" or "an operator".
	Tool string `json:"tool"`
	// Source is where a change has to be made instead, such as "release shop".
	Source string `json:"source,omitempty"`
	// Namespace is the namespace of Source. It is set only if that differs from the object's namespace.
	Namespace string `json:"namespace,omitempty"`
}

// Flagger is the ManagedBy.Tool of the primary objects that Flagger creates.
const Flagger = "Flagger"

// PrimarySuffix is what Flagger appends to an object's name to name its primary copy.
const PrimarySuffix = "-primary"

// FlaggerPrimary returns the primary copy that serves the traffic while Flagger keeps the workload at 0 replicas. It
// returns nil if there is no such copy.
func (x *Index) FlaggerPrimary(w *Workload) *Workload {
	if !w.AtZero() {
		return nil
	}
	primary := x.Workload(Ref{Kind: w.Kind, Name: w.Name + PrimarySuffix}.In(w.Namespace))
	if primary == nil || primary.ManagedBy == nil || primary.ManagedBy.Tool != Flagger {
		return nil
	}
	return primary
}

// Successor returns the workload that runs the pods instead of w, where w is kept at 0 replicas and only supplies the
// template. The successor is a Flagger primary or an Argo Rollout. The result is nil if there is none.
func (x *Index) Successor(w *Workload) *Ref {
	if primary := x.FlaggerPrimary(w); primary != nil {
		return &primary.Ref
	}
	if !w.AtZero() || w.Kind != "Deployment" {
		return nil
	}
	for _, pod := range x.Selected(w.Namespace, w.Ref) {
		if owner := pod.Workload(); owner != nil && owner.Kind == "Rollout" {
			return owner
		}
	}
	if rollout := x.Workload(Ref{Kind: "Rollout", Name: w.Name}.In(w.Namespace)); rollout != nil {
		return &rollout.Ref
	}
	return nil
}
