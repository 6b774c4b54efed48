package snapshot

import (
	"fmt"
	"reflect"
)

// The lists of what decides whether a new pod is taken, and with which settings.
const (
	ListedLimitRanges Listed = "limitRanges"
	ListedQuotas      Listed = "resourceQuotas"
	ListedVPAs        Listed = "vpas"
)

// TopicNamespacePolicy is what advice, or a pod that is not made, needs beyond the pods and their HPA.
const TopicNamespacePolicy Topic = "surroundings"

// LimitRange has defaults and bounds for each new pod of its namespace.
type LimitRange struct {
	Key
	Items     []LimitItem `json:"items,omitempty"`
	ManagedBy *ManagedBy  `json:"manager,omitempty"`
}

// LimitItem is an entry of spec.limits for each container, or for a pod's totals.
type LimitItem struct {
	// Index is its place in spec.limits.
	Index  int    `json:"index"`
	OfPod  bool   `json:"ofPod,omitempty"`
	CPU    Bounds `json:"cpuMillicores,omitzero"`
	Memory Bounds `json:"memoryBytes,omitzero"`
}

// Bounds are for one resource.
type Bounds struct {
	Min            *int64 `json:"min,omitempty"`
	Max            *int64 `json:"max,omitempty"`
	DefaultLimit   *int64 `json:"defaultLimit,omitempty"`
	DefaultRequest *int64 `json:"defaultRequest,omitempty"`
	// Ratio is the most that a limit may be of its request, in thousandths.
	Ratio *int64 `json:"ratioMilli,omitempty"`
}

// Quota is a ResourceQuota.
type Quota struct {
	Key
	// Scopes must all match a pod for it to be charged.
	Scopes  []QuotaScope `json:"scopes,omitempty"`
	Budgets []Budget     `json:"budgets,omitempty"`
	// OtherKeys are those that pods are charged too, but whose amounts are not read, such as GPUs.
	OtherKeys []string   `json:"otherKeys,omitempty"`
	ManagedBy *ManagedBy `json:"manager,omitempty"`
}

// QuotaScope is an entry of scopeSelector. One of spec.scopes has the operator Exists.
type QuotaScope struct {
	Name     string   `json:"name"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// Budget is one key of a quota, in millicores, bytes or pods.
type Budget struct {
	Key  QuotaKey `json:"key"`
	Hard int64    `json:"hard"`
	// Used is absent in a manifest.
	Used *int64 `json:"used,omitempty"`
}

// QuotaKey is a key of spec.hard.
type QuotaKey string

// Pods is what the keys that count pods are about.
const Pods = "pods"

// Charges says what a pod pays under the key: of CPU, Memory or Pods. resource is empty for any other key.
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

// Validate checks its amounts.
func (l *LimitRange) Validate() error { return validAmounts("LimitRange", l.Name, reflect.ValueOf(l)) }

// Validate checks its amounts.
func (q *Quota) Validate() error { return validAmounts("ResourceQuota", q.Name, reflect.ValueOf(q)) }

func validAmounts(kind, name string, object reflect.Value) error {
	if !figuresInRange(object) {
		return fmt.Errorf("%s %q: %w", kind, name, errAmount)
	}
	return nil
}
