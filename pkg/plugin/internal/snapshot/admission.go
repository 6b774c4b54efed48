package snapshot

import (
	"fmt"
	"reflect"
)

// These are the lists of the objects that decide whether a new pod is admitted, and with which resources.
const (
	ListedLimitRanges Listed = "limitRanges"
	ListedQuotas      Listed = "resourceQuotas"
	ListedVPAs        Listed = "vpas"
)

// TopicNamespacePolicy is the topic of a gap in LimitRanges, quotas, VPAs or related events. They are needed to check
// advice, and to explain why a pod is not created.
const TopicNamespacePolicy Topic = "surroundings"

// LimitRange sets defaults and bounds for the resources of each new pod in its namespace.
type LimitRange struct {
	Key
	Items     []LimitItem `json:"items,omitempty"`
	ManagedBy *ManagedBy  `json:"manager,omitempty"`
}

// LimitItem is one entry of a LimitRange's spec.limits.
type LimitItem struct {
	// Index is the entry's position in spec.limits.
	Index int `json:"index"`
	// OfPod is true if the entry applies to a pod's totals, and false if it applies to each container.
	OfPod  bool   `json:"ofPod,omitempty"`
	CPU    Bounds `json:"cpuMillicores,omitzero"`
	Memory Bounds `json:"memoryBytes,omitzero"`
}

// Bounds are a LimitRange's constraints and defaults for one resource.
type Bounds struct {
	Min            *int64 `json:"min,omitempty"`
	Max            *int64 `json:"max,omitempty"`
	DefaultLimit   *int64 `json:"defaultLimit,omitempty"`
	DefaultRequest *int64 `json:"defaultRequest,omitempty"`
	// Ratio is maxLimitRequestRatio, in thousandths.
	Ratio *int64 `json:"ratioMilli,omitempty"`
}

// Quota is a ResourceQuota.
type Quota struct {
	Key
	// Scopes must all match a pod for the pod to count against the quota.
	Scopes  []QuotaScope `json:"scopes,omitempty"`
	Budgets []Budget     `json:"budgets,omitempty"`
	// OtherKeys are further keys of spec.hard that pods count against, such as GPUs. Their amounts are not read.
	OtherKeys []string   `json:"otherKeys,omitempty"`
	ManagedBy *ManagedBy `json:"manager,omitempty"`
}

// QuotaScope is one entry of spec.scopeSelector. An entry of spec.scopes is stored with the operator Exists.
type QuotaScope struct {
	Name     string   `json:"name"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// Budget is the hard limit and the used amount for one key of a quota, in millicores, bytes or pods.
type Budget struct {
	Key  QuotaKey `json:"key"`
	Hard int64    `json:"hard"`
	// Used comes from the quota's status, so it is absent for a manifest.
	Used *int64 `json:"used,omitempty"`
}

// QuotaKey is a key of spec.hard.
type QuotaKey string

// Pods is the resource of the quota keys that count pods.
const Pods = "pods"

// Charges returns the resource that the key restricts, which is CPU, Memory or Pods, and whether the key counts limits
// rather than requests. The resource is empty for any other key.
func (k QuotaKey) Charges() (resource string, ofLimits bool) {
	switch k {
	case "cpu", "requests.cpu", "limits.cpu":
		resource = CPU
	case "memory", "requests.memory", "limits.memory":
		resource = Memory
	case "pods", "count/pods":
		resource = Pods
	}
	return resource, string(k) == "limits."+resource
}

// Validate returns an error if any of the LimitRange's amounts is out of range.
func (l *LimitRange) Validate() error { return validAmounts("LimitRange", l.Name, reflect.ValueOf(l)) }

// Validate returns an error if any of the quota's amounts is out of range.
func (q *Quota) Validate() error { return validAmounts("ResourceQuota", q.Name, reflect.ValueOf(q)) }

func validAmounts(kind, name string, object reflect.Value) error {
	if !figuresInRange(object) {
		return fmt.Errorf("%s %q: %w", kind, name, errAmount)
	}
	return nil
}
