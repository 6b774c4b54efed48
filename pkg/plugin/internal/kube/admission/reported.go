package admission

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var (
	exceededMessage    = lazyregexp.New(`exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: (\S*\d\w*)`)
	unspecifiedMessage = lazyregexp.New(`failed quota: (\S+): must specify ([\w.]+)(?: for: ([\w-]+))?`)
	rangeMessage       = lazyregexp.New(
		`(minimum|maximum|max limit to request ratio) ?(cpu|memory)?(?: usage)? ` +
			`per (?:Container|Pod) is ([\d.]*\d\w*)` +
			`(?:, but (?:provided )?(request|limit|ratio) is ([\d.]*\d\w*)|.*?[Nn]o (request|limit) is specified)`)
)

// ParseRefusal parses the message with which the API server refused a pod. It returns nil unless the refusal
// comes from a quota or a LimitRange, so it returns nil for a webhook's refusal.
func ParseRefusal(message string) *Refusal {
	if m := exceededMessage().FindStringSubmatch(message); m != nil {
		quota, requested, used, limited := m[1], m[2], m[3], m[4]
		return &Refusal{
			By: Quota, Rule: Exceeded, Name: quota, Shortfalls: shortfallsIn(requested, used, limited), Reported: true,
		}
	}
	if m := unspecifiedMessage().FindStringSubmatch(message); m != nil {
		quota, key, container := m[1], m[2], m[3]
		r := &Refusal{By: Quota, Rule: Unspecified, Name: quota, Container: container, Reported: true}
		r.Resource, r.Field = chargedBy(snapshot.QuotaKey(key))
		return r
	}
	m := rangeMessage().FindStringSubmatch(message)
	if m == nil {
		return nil
	}
	constraint, resource, bound, field, amount, missingField := m[1], m[2], m[3], m[4], m[5], m[6]
	r := &Refusal{By: LimitRange, Rule: AboveRatio, Resource: resource, Field: Field(field), Reported: true}
	unit := resource
	switch constraint {
	case "minimum":
		r.Rule = BelowMin
	case "maximum":
		r.Rule = AboveMax
	default:
		r.Resource, r.Field = snapshot.CPU, Limit
		unit = snapshot.CPU // A ratio is kept in thousandths, like CPU.
		if strings.Contains(message, "memory max limit") {
			r.Resource = snapshot.Memory
		}
	}
	r.Bound, r.Amount = parseAmount(bound, unit), parseAmount(amount, unit)
	if missingField != "" {
		r.Rule, r.Field = Unspecified, Field(missingField)
	}
	return r
}

// parseAmount returns a quantity in millicores if unit is CPU, and otherwise in whole units. It returns 0 for a
// quantity that is invalid or out of range.
func parseAmount(text, unit string) int64 {
	q, err := quantity.Parse(text)
	switch {
	case err != nil || q.Sign() < 0 || q.CmpInt64(snapshot.MaxFigure) > 0:
		return 0
	case unit == snapshot.CPU:
		return q.MilliValue()
	}
	return q.Value()
}

// shortfallsIn parses the three lists of an "exceeded quota" message. They have the same keys, and look like
// "limits.cpu=2,pods=1".
func shortfallsIn(requested, used, limited string) (shortfalls []Shortfall) {
	amountOf := func(key, list string) int64 {
		_, rest, _ := strings.Cut(","+list, ","+key+"=")
		text, _, _ := strings.Cut(rest, ",")
		unit, _ := snapshot.QuotaKey(key).Charges()
		return parseAmount(text, unit)
	}
	for entry := range strings.SplitSeq(requested, ",") {
		key, _, _ := strings.Cut(entry, "=")
		s := Shortfall{Key: snapshot.QuotaKey(key)}
		s.Hard, s.Used, s.Each = amountOf(key, limited), amountOf(key, used), amountOf(key, requested)
		s.Needed = s.Used + s.Each
		shortfalls = append(shortfalls, s)
	}
	return shortfalls
}

// IsStale reports whether a reported refusal is known to be out of date, because the LimitRange or the quota, or the
// quota's usage, has changed since. A controller backs off for minutes after a refusal, and its failure condition stays
// in the status meanwhile.
func (r Rules) IsStale(reported *Refusal) bool {
	if reported.By == LimitRange {
		return r.LimitRangesRead && !slices.ContainsFunc(r.LimitRanges, func(l *snapshot.LimitRange) bool {
			return slices.ContainsFunc(l.Items, reported.couldComeFrom)
		})
	}
	q := r.quota(reported.Name)
	if q == nil || reported.Rule != Exceeded {
		return false // An unknown quota may be an OpenShift ClusterResourceQuota, whose refusals use the same message.
	}
	return !slices.ContainsFunc(reported.Shortfalls, func(s Shortfall) bool {
		i := slices.IndexFunc(q.Budgets, func(b snapshot.Budget) bool { return b.Key == s.Key })
		if i < 0 {
			return slices.Contains(q.OtherKeys, string(s.Key))
		}
		return ptr.Deref(q.Budgets[i].Used, s.Used)+s.Each > q.Budgets[i].Hard
	})
}

// couldComeFrom reports whether the LimitRange item has the bound that the refusal quotes.
func (r *Refusal) couldComeFrom(item snapshot.LimitItem) bool {
	b := boundsOf(&item, r.Resource)
	return slices.ContainsFunc([]*int64{b.Min, b.Max, b.Ratio}, func(bound *int64) bool {
		return ptr.Equal(bound, &r.Bound)
	})
}
