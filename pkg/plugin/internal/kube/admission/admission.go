// Package admission says what the API server's validation, the LimitRanges and the ResourceQuotas of a namespace make
// of a new pod, or of several. All three look only at pods, so a template that they would refuse is still stored.
package admission

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Rules are those of one namespace.
type Rules struct {
	LimitRanges []*snapshot.LimitRange
	Quotas      []*snapshot.Quota
	// Without these, an empty list means that it was not read.
	LimitRangesRead, QuotasRead bool
	// Minor is the N of Kubernetes 1.N.
	Minor int
}

// RulesOf picks a namespace's rules out of a snapshot.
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

// Admit returns the first refusal that the plan would meet, or nil. Its pod must have its defaults already.
func (r Rules) Admit(plan Plan) *Refusal {
	return cmp.Or(invalid(plan.Next), r.outOfRange(plan.Next), r.overQuota(plan))
}

// Refuser is what refuses a pod.
type Refuser int

// The walls.
const (
	Validation Refuser = iota
	LimitRange
	Quota
	// Node is no part of admission: the pod is made, and stays Pending.
	Node
)

// Rule is what a wall refuses a pod for.
type Rule int

// The rules.
const (
	RequestAboveLimit Rule = iota
	AbovePodLimit
	AbovePodRequest
	PodLevelOnWindows
	BelowMin
	AboveMax
	AboveRatio
	// Unspecified is a request or a limit that the wall needs, and the pod lacks.
	Unspecified
	Exceeded
)

// Field is a request or a limit.
type Field string

// The fields.
const (
	Request Field = "request"
	Limit   Field = "limit"
)

// Refusal is why a pod would not be made. Amounts are in millicores, bytes or pods, and a ratio in thousandths.
type Refusal struct {
	By   Refuser
	Rule Rule
	// Name is the LimitRange's or the quota's, and Item the place in the LimitRange's spec.limits.
	Name string
	Item int

	// Container is empty for the pod as a whole.
	Container     string
	Resource      string
	Field         Field
	Amount, Bound int64

	// Shortfalls are the keys of the quota that are too small.
	Shortfalls []Shortfall
	// Admitted is how many of the plan's pods there is room for.
	Admitted int32
	// Reported says that this is read from the server's own refusal, which names no LimitRange.
	Reported bool
}

// Shortfall is one key of a quota.
type Shortfall struct {
	Key              snapshot.QuotaKey
	Hard, Used, Each int64
	// Needed is the least Hard with which the plan completes.
	Needed int64
}

// WantsMore reports whether a larger request might pass.
func (r *Refusal) WantsMore() bool { return r.Rule == BelowMin || r.Rule == AboveRatio }
