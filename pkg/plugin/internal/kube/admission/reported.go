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

// Reported reads the server's own refusal of a pod. It is nil for one that is not a quota's or a LimitRange's, such
// as a webhook's.
func Reported(message string) *Refusal {
	if m := exceededMessage().FindStringSubmatch(message); m != nil {
		return &Refusal{
			By: Quota, Rule: Exceeded, Name: m[1], Shortfalls: shortfallsIn(m[2], m[3], m[4]), Reported: true,
		}
	}
	if m := unspecifiedMessage().FindStringSubmatch(message); m != nil {
		r := &Refusal{By: Quota, Rule: Unspecified, Name: m[1], Container: m[3], Reported: true}
		r.Resource, r.Field = chargedBy(snapshot.QuotaKey(m[2]))
		return r
	}
	m := rangeMessage().FindStringSubmatch(message)
	if m == nil {
		return nil
	}
	r := &Refusal{By: LimitRange, Rule: AboveRatio, Resource: m[2], Field: Field(m[4]), Reported: true}
	unit := m[2]
	switch m[1] {
	case "minimum":
		r.Rule = BelowMin
	case "maximum":
		r.Rule = AboveMax
	default:
		r.Resource, r.Field, unit = snapshot.CPU, Limit, snapshot.CPU // in thousandths too
		if strings.Contains(message, "memory max limit") {
			r.Resource = snapshot.Memory
		}
	}
	if r.Bound, r.Amount = parse(m[3], unit), parse(m[5], unit); m[6] != "" {
		r.Rule, r.Field = Unspecified, Field(m[6])
	}
	return r
}

func parse(text, unit string) int64 {
	q, err := quantity.Parse(text)
	switch {
	case err != nil || q.Sign() < 0 || q.CmpInt64(snapshot.MaxFigure) > 0:
		return 0
	case unit == snapshot.CPU:
		return q.MilliValue()
	}
	return q.Value()
}

// shortfallsIn reads three lists like "limits.cpu=2,pods=1", which have the same keys.
func shortfallsIn(requested, used, limited string) (shortfalls []Shortfall) {
	amountOf := func(key, list string) int64 {
		_, rest, _ := strings.Cut(","+list, ","+key+"=")
		text, _, _ := strings.Cut(rest, ",")
		unit, _ := snapshot.QuotaKey(key).Charges()
		return parse(text, unit)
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

// Outlived reports whether the wall of a reported refusal is known to have moved since. A controller backs off for
// minutes, and its condition stays meanwhile.
func (r Rules) Outlived(reported *Refusal) bool {
	if reported.By == LimitRange {
		return r.LimitRangesRead && !slices.ContainsFunc(r.LimitRanges, func(l *snapshot.LimitRange) bool {
			return slices.ContainsFunc(l.Items, reported.couldComeFrom)
		})
	}
	q := r.quota(reported.Name)
	if q == nil || reported.Rule != Exceeded {
		return false // OpenShift's quotas across namespaces refuse in the same words
	}
	return !slices.ContainsFunc(reported.Shortfalls, func(s Shortfall) bool {
		i := slices.IndexFunc(q.Budgets, func(b snapshot.Budget) bool { return b.Key == s.Key })
		if i < 0 {
			return slices.Contains(q.OtherKeys, string(s.Key))
		}
		return ptr.Deref(q.Budgets[i].Used, s.Used)+s.Each > q.Budgets[i].Hard
	})
}

func (r *Refusal) couldComeFrom(item snapshot.LimitItem) bool {
	b := boundsOf(&item, r.Resource)
	return slices.ContainsFunc([]*int64{b.Min, b.Max, b.Ratio}, func(bound *int64) bool {
		return ptr.Equal(bound, &r.Bound)
	})
}
