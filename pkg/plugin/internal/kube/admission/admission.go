// Package admission predicts whether the API server would admit new pods, given pod validation and the LimitRanges and
// ResourceQuotas of their namespace. All three are evaluated against pods, so a workload can be stored although its
// pods are then refused. The package also parses the refusals of the API server and of the scheduler.
package admission

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Rules are the LimitRanges and ResourceQuotas of one namespace.
type Rules struct {
	LimitRanges []*snapshot.LimitRange
	Quotas      []*snapshot.Quota
	// LimitRangesRead and QuotasRead are true if the list was read. Only then does an empty list mean that the
	// namespace has none.
	LimitRangesRead, QuotasRead bool
	// Minor is the cluster's minor version, the N of Kubernetes 1.N.
	Minor int
}

// RulesOf returns the rules that a snapshot holds for a namespace.
func RulesOf(s *snapshot.Snapshot, namespace string) Rules {
	r := Rules{
		LimitRangesRead: s.Covering(snapshot.List{Of: snapshot.ListedLimitRanges, Namespace: namespace}) != nil,
		QuotasRead:      s.Covering(snapshot.List{Of: snapshot.ListedQuotas, Namespace: namespace}) != nil,
		Minor:           s.Minor(),
	}
	for _, l := range s.LimitRanges {
		if l.Namespace == namespace {
			r.LimitRanges = append(r.LimitRanges, l)
		}
	}
	for _, q := range s.Quotas {
		if q.Namespace == namespace {
			r.Quotas = append(r.Quotas, q)
		}
	}
	return r
}

// Admit returns the first refusal that the plan's new pods would get, or nil if all are admitted. The caller must have
// applied WithDefaults to plan.Next.
func (r Rules) Admit(plan Plan) *Refusal {
	return cmp.Or(validate(plan.Next), r.checkLimitRanges(plan.Next), r.checkQuotas(plan))
}

// Refuser identifies the check that refuses a pod.
type Refuser int

// These are the checks that can refuse a pod.
const (
	Validation Refuser = iota
	LimitRange
	Quota
	// Node means that the pod fits on no node. This is not an admission failure: the pod is created, and stays Pending.
	Node
)

// Rule is the reason why a pod is refused.
type Rule int

// These are the reasons for a refusal. The first four come from pod validation, and the next three from a LimitRange.
const (
	RequestAboveLimit Rule = iota
	AbovePodLimit
	AbovePodRequest
	PodLevelOnWindows
	BelowMin
	AboveMax
	AboveRatio
	// Unspecified means that the pod lacks a request or a limit that a quota or a LimitRange requires.
	Unspecified
	// Exceeded means that the pods do not fit in a quota.
	Exceeded
)

// Field selects the request or the limit of a resource.
type Field string

// These are the values of Field.
const (
	Request Field = "request"
	Limit   Field = "limit"
)

// Refusal describes why a pod would not be created. Amounts are in millicores, bytes or pods, and ratios are in
// thousandths.
type Refusal struct {
	By   Refuser
	Rule Rule
	// Name is the name of the LimitRange or the quota.
	Name string
	// Item is the index in the LimitRange's spec.limits.
	Item int

	// Container is empty if the refusal concerns the pod as a whole.
	Container string
	Resource  string
	Field     Field
	// Amount is the pod's value, and Bound is the minimum or maximum that it violates.
	Amount, Bound int64

	// Shortfalls lists the keys of the quota whose hard limits are too low.
	Shortfalls []Shortfall
	// Admitted is how many of the plan's pods fit in the quota.
	Admitted int32
	// Reported is true if the refusal was parsed from the API server's message rather than predicted. Such a message
	// does not name the LimitRange.
	Reported bool
}

// Shortfall describes one key of a quota, such as limits.cpu, that the plan would exceed.
type Shortfall struct {
	Key snapshot.QuotaKey
	// Hard and Used are the quota's own figures, and Each is what one new pod is charged.
	Hard, Used, Each int64
	// Needed is the lowest hard limit with which the plan completes.
	Needed int64
}

// NeedsLargerRequest reports whether a larger request might get the pod admitted.
func (r *Refusal) NeedsLargerRequest() bool { return r.Rule == BelowMin || r.Rule == AboveRatio }

// validate returns the first error that the API server's pod validation would find in the resources, or nil.
func validate(spec *snapshot.PodSpec) (first *Refusal) {
	if spec.PodLevel != nil && spec.Windows {
		return &Refusal{By: Validation, Rule: PodLevelOnWindows}
	}
	for _, resource := range resources {
		requireAtMost := func(rule Rule, container string, field Field, amount, bound *int64) {
			if first == nil && amount != nil && bound != nil && *amount > *bound {
				first = &Refusal{
					By: Validation, Rule: rule,
					Container: container, Resource: resource, Field: field, Amount: *amount, Bound: *bound,
				}
			}
		}
		pod := podLevel(spec, resource)
		for _, c := range spec.Containers {
			own := amounts(c.Resources, resource)
			requireAtMost(RequestAboveLimit, c.Name, Request, own.request, own.limit)
			if c.Role == snapshot.App {
				requireAtMost(AbovePodLimit, c.Name, Limit, own.limit, pod.limit)
			}
		}
		requireAtMost(RequestAboveLimit, "", Request, pod.request, pod.limit)
		requireAtMost(AbovePodRequest, "", Request, containersTotal(spec, resource).request, pod.request)
	}
	return first
}
