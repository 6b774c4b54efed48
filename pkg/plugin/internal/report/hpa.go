package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Agreement says how well the replayed decision matches the status that the HPA controller wrote.
type Agreement string

// These are the degrees of agreement.
const (
	// Exact means that the status has the same metric values and the same replica count.
	Exact Agreement = "exact"
	// Lagging means that the status is close, or is older than the samples. The controller is often one sample behind.
	Lagging Agreement = "lagging"
	// Differs means that the status disagrees. The controller may have other flags, or may not be running.
	Differs Agreement = "differs"
)

// HPA is one HPA's current scaling decision, as the plugin replayed it from the same pods and samples.
type HPA struct {
	Namespace       string         `json:"namespace,omitempty"`
	Name            string         `json:"name"`
	Target          kube.ObjectRef `json:"target"`
	MinReplicas     *int32         `json:"minReplicas,omitempty"`
	MaxReplicas     *int32         `json:"maxReplicas,omitempty"`
	CurrentReplicas *int32         `json:"currentReplicas,omitempty"`
	Metrics         []Metric       `json:"metrics"`
	// Deleted is true if KEDA has deleted the HPA because its ScaledObject is paused. The settings are then those of
	// the HPA that KEDA would create.
	Deleted bool `json:"deleted,omitempty"`
	// ProposedReplicas is the count that the metrics ask for.
	ProposedReplicas *int32 `json:"proposedReplicas,omitempty"`
	// DesiredReplicas is the count after minReplicas, maxReplicas, stabilization windows and scaling policies apply.
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`
	// Reason explains the decision in a few words, and Steps explain it in full.
	Reason   string    `json:"reason"`
	Steps    []Step    `json:"steps,omitempty"`
	Headroom *Headroom `json:"headroom,omitempty"`
	// Reported is the HPA's own status, and Agreement compares that status with the replay.
	Reported  *HPAStatus `json:"reported,omitempty"`
	Agreement Agreement  `json:"agreement,omitempty"`
	// Notes say what the HPA will do next, how its status compares with the replay, and what the replay assumes.
	Notes    []Step   `json:"notes,omitempty"`
	Pods     []HPAPod `json:"pods,omitempty"`
	Severity Severity `json:"severity,omitempty"`
	Basis    Basis    `json:"basis,omitempty"`
}

// Headroom holds the percentages by which the total CPU demand can grow before the HPA adds a replica, before the HPA
// reaches maxReplicas, and before the pods reach their limit. A field is absent if that cannot happen.
type Headroom struct {
	NextReplica *float64 `json:"nextReplicaPercent,omitempty"`
	MaxReplicas *float64 `json:"maxReplicasPercent,omitempty"`
	Limit       *float64 `json:"limitPercent,omitempty"`
	// Request is the increase before the busiest pod reaches its request. Only diff sets it, where CPU does not decide
	// the replica count.
	Request *float64 `json:"requestPercent,omitempty"`
}

// Step is one titled paragraph of an explanation.
type Step struct {
	Title  string `json:"title"`
	Text   string `json:"text"`
	Weight Weight `json:"weight,omitempty"`
}

// Weight says how relevant a step is, and so whether the text view may leave the step out.
type Weight string

// These are the weights, with the most relevant first.
const (
	// Decisive steps are always shown. A step without a weight is decisive.
	Decisive Weight = ""
	// Routine steps are left out if the view would be too long.
	Routine Weight = "routine"
	// Boilerplate steps read the same in most answers, and are shown only with -o wide.
	Boilerplate Weight = "boilerplate"
)

// Metric is one entry of an HPA's spec.metrics, with its current value and the replica count that it proposes.
type Metric struct {
	Type      string `json:"type"`
	Name      string `json:"name"`
	Container string `json:"container,omitempty"`
	// Utilization is the ready pods' usage as a percentage of their requests, truncated as the controller does.
	Utilization       *int64 `json:"utilization,omitempty"`
	TargetUtilization *int64 `json:"targetUtilization,omitempty"`
	// Value and TargetValue are set if the target is not a percentage. They are in the metric's own unit, such as cores
	// or bytes.
	Value       *float64 `json:"value,omitempty"`
	TargetValue *float64 `json:"targetValue,omitempty"`
	// Usage, Request and Target are set for a CPU metric. Each is an amount per pod.
	Usage            *float64 `json:"usageMillicores,omitempty"`
	Request          *float64 `json:"requestMillicores,omitempty"`
	Target           *float64 `json:"targetMillicores,omitempty"`
	ProposedReplicas *int32   `json:"proposedReplicas,omitempty"`
	// Decides is true for the metric whose proposal the HPA follows.
	Decides bool `json:"decides,omitempty"`
	// UpAt and DownAt are the values at which the metric would propose more and fewer replicas. They are in the same
	// unit as the target.
	UpAt   *float64 `json:"upAt,omitempty"`
	DownAt *float64 `json:"downAt,omitempty"`
	// Display is the current value and the target, formatted for a table cell.
	Display string `json:"display"`
	Error   string `json:"error,omitempty"`
	Basis   Basis  `json:"basis,omitempty"`
}

// HPAStatus is the status that the HPA controller last wrote.
type HPAStatus struct {
	CurrentReplicas *int32           `json:"currentReplicas,omitempty"`
	DesiredReplicas *int32           `json:"desiredReplicas,omitempty"`
	Metrics         []ReportedMetric `json:"metrics,omitempty"`
	Conditions      []Condition      `json:"conditions,omitempty"`
	LastScaleTime   time.Time        `json:"lastScaleTime,omitzero"`
}

// ReportedMetric is one metric's value in the HPA's status.
type ReportedMetric struct {
	Name        string   `json:"name"`
	Container   string   `json:"container,omitempty"`
	Utilization *int64   `json:"utilization,omitempty"`
	Value       *float64 `json:"value,omitempty"`
}

// Condition is one entry of the HPA's status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// HPAPod is a pod that the HPA selects, as its CPU metric treats the pod. If the HPA has no CPU metric, its first
// resource metric is used.
type HPAPod struct {
	Name string `json:"name"`
	// Class is how the controller treats the pod: "ready", "unready", "missing" (it has no sample), "ignored", or
	// "stray" (a sample whose pod is no longer listed).
	Class string `json:"class"`
	// Why explains any class other than "ready".
	Why string `json:"why,omitempty"`
	// Foreign is true if the pod matches the selector but does not belong to the HPA's workload.
	Foreign          bool     `json:"foreign,omitempty"`
	Usage            *int64   `json:"usageMillicores,omitempty"`
	Request          *int64   `json:"requestMillicores,omitempty"`
	PercentOfRequest *float64 `json:"percentOfRequest,omitempty"`
}
