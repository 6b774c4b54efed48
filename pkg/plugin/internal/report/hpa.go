package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Agreement compares the replay with the controller's status.
type Agreement string

// The degrees of agreement.
const (
	Exact   Agreement = "exact"
	Lagging Agreement = "lagging"
	Differs Agreement = "differs"
)

// HPA is one replayed decision.
type HPA struct {
	Namespace       string         `json:"namespace,omitempty"`
	Name            string         `json:"name"`
	Target          kube.ObjectRef `json:"target"`
	MinReplicas     *int32         `json:"minReplicas,omitempty"`
	MaxReplicas     *int32         `json:"maxReplicas,omitempty"`
	CurrentReplicas *int32         `json:"currentReplicas,omitempty"`
	Metrics         []Metric       `json:"metrics"`
	// Deleted says that KEDA has deleted it for a pause. Its settings are those that it would have.
	Deleted bool `json:"deleted,omitempty"`
	// ProposedReplicas is before min, max, windows and rate limits, and DesiredReplicas after them.
	ProposedReplicas *int32 `json:"proposedReplicas,omitempty"`
	DesiredReplicas  *int32 `json:"desiredReplicas,omitempty"`
	// Reason is a few words on why, and Steps the whole of it.
	Reason    string     `json:"reason"`
	Steps     []Step     `json:"steps,omitempty"`
	Headroom  *Headroom  `json:"headroom,omitempty"`
	Reported  *HPAStatus `json:"reported,omitempty"`
	Agreement Agreement  `json:"agreement,omitempty"`
	// Notes say what comes next, how the controller's status compares, and what is assumed.
	Notes    []Step   `json:"notes,omitempty"`
	Pods     []HPAPod `json:"pods,omitempty"`
	Severity Severity `json:"severity,omitempty"`
	Basis    Basis    `json:"basis,omitempty"`
}

// Step is a titled paragraph.
type Step struct {
	Title  string `json:"title"`
	Text   string `json:"text"`
	Weight Weight `json:"-"`
}

// Weight is how much a step has to do with this answer.
type Weight int

// A routine step gives way when the view is too long. A standing one is the same in most answers.
const (
	Decisive Weight = iota
	Routine
	Standing
)

// Metric is one entry of spec.metrics.
type Metric struct {
	Type      string `json:"type"`
	Name      string `json:"name"`
	Container string `json:"container,omitempty"`
	// Utilization is the controller's truncated integer, over the ready pods.
	Utilization       *int64 `json:"utilization,omitempty"`
	TargetUtilization *int64 `json:"targetUtilization,omitempty"`
	// Value and TargetValue are for targets that are no percentage, in the metric's unit: cores, bytes.
	Value       *float64 `json:"value,omitempty"`
	TargetValue *float64 `json:"targetValue,omitempty"`
	// Usage, Request and Target are for CPU, per pod.
	Usage            *float64 `json:"usageMillicores,omitempty"`
	Request          *float64 `json:"requestMillicores,omitempty"`
	Target           *float64 `json:"targetMillicores,omitempty"`
	ProposedReplicas *int32   `json:"proposedReplicas,omitempty"`
	Decides          bool     `json:"decides,omitempty"`
	// UpAt and DownAt are the readings that propose more and fewer replicas, in the unit of the target.
	UpAt   *float64 `json:"upAt,omitempty"`
	DownAt *float64 `json:"downAt,omitempty"`
	// Display is the reading against the target, as a table shows it.
	Display string `json:"display"`
	Error   string `json:"error,omitempty"`
	Basis   Basis  `json:"basis,omitempty"`
}

// HPAStatus is what the controller last wrote.
type HPAStatus struct {
	CurrentReplicas *int32           `json:"currentReplicas,omitempty"`
	DesiredReplicas *int32           `json:"desiredReplicas,omitempty"`
	Metrics         []ReportedMetric `json:"metrics,omitempty"`
	Conditions      []Condition      `json:"conditions,omitempty"`
	LastScaleTime   time.Time        `json:"lastScaleTime,omitzero"`
}

// ReportedMetric is the controller's reading of one metric.
type ReportedMetric struct {
	Name        string   `json:"name"`
	Container   string   `json:"container,omitempty"`
	Utilization *int64   `json:"utilization,omitempty"`
	Value       *float64 `json:"value,omitempty"`
}

// Condition is a condition of the status.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// HPAPod is a selected pod as the CPU metric sees it, or without one the first resource metric.
type HPAPod struct {
	Name  string `json:"name"`
	Class string `json:"class"`
	// Why explains a class other than ready.
	Why string `json:"why,omitempty"`
	// Foreign says that the pod does not belong to the HPA's workload.
	Foreign          bool     `json:"foreign,omitempty"`
	Usage            *int64   `json:"usageMillicores,omitempty"`
	Request          *int64   `json:"requestMillicores,omitempty"`
	PercentOfRequest *float64 `json:"percentOfRequest,omitempty"`
}
