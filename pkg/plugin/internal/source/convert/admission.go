package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// LimitRange converts a LimitRange, and fills in the defaults that the API server would add to its manifest.
func LimitRange(l *corev1.LimitRange) *snapshot.LimitRange {
	converted := &snapshot.LimitRange{Key: key(&l.ObjectMeta), ManagedBy: managedBy("LimitRange", &l.ObjectMeta)}
	for i, item := range l.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePod {
			converted.Items = append(converted.Items, snapshot.LimitItem{
				Index:  i,
				OfPod:  item.Type == corev1.LimitTypePod,
				CPU:    bounds(item, corev1.ResourceCPU, resource.Milli),
				Memory: bounds(item, corev1.ResourceMemory, 0),
			})
		}
	}
	return converted
}

func bounds(item corev1.LimitRangeItem, name corev1.ResourceName, scale resource.Scale) snapshot.Bounds {
	b := snapshot.Bounds{
		Min:   amount(item.Min, name, scale),
		Max:   amount(item.Max, name, scale),
		Ratio: amount(item.MaxLimitRequestRatio, name, resource.Milli),
	}
	if item.Type == corev1.LimitTypeContainer {
		b.DefaultLimit = cmp.Or(amount(item.Default, name, scale), b.Max)
		b.DefaultRequest = cmp.Or(amount(item.DefaultRequest, name, scale), b.DefaultLimit, b.Min)
	}
	return b
}

// Quota converts a ResourceQuota. Admission enforces status.hard, so spec.hard is used only if there is no status, as
// in a manifest.
func Quota(q *corev1.ResourceQuota) *snapshot.Quota {
	quota := &snapshot.Quota{Key: key(&q.ObjectMeta), ManagedBy: managedBy("ResourceQuota", &q.ObjectMeta)}
	for _, scope := range q.Spec.Scopes {
		quota.Scopes = append(quota.Scopes, snapshot.QuotaScope{Name: string(scope), Operator: "Exists"})
	}
	if selector := q.Spec.ScopeSelector; selector != nil {
		for _, e := range selector.MatchExpressions {
			scope := snapshot.QuotaScope{Name: string(e.ScopeName), Operator: string(e.Operator), Values: e.Values}
			quota.Scopes = append(quota.Scopes, scope)
		}
	}
	hard := q.Status.Hard
	if len(hard) == 0 {
		hard = q.Spec.Hard
	}
	for _, name := range slices.Sorted(maps.Keys(hard)) {
		budget := snapshot.Budget{Key: snapshot.QuotaKey(name)}
		used := q.Status.Used[name]
		scale := resource.Scale(0)
		charged, _ := budget.Key.Charges()
		switch charged {
		case "":
			if isChargedToPods(string(name)) && !used.IsZero() {
				quota.OtherKeys = append(quota.OtherKeys, string(name))
			}
			continue
		case snapshot.CPU:
			scale = resource.Milli
		}
		budget.Hard, budget.Used = *amount(hard, name, scale), amount(q.Status.Used, name, scale)
		quota.Budgets = append(quota.Budgets, budget)
	}
	return quota
}

// isChargedToPods reports whether a quota key is for a pod resource other than CPU and memory: an extended resource,
// ephemeral storage or huge pages.
func isChargedToPods(key string) bool {
	extended := strings.HasPrefix(key, "requests.") && strings.Contains(key, "/")
	return extended || strings.Contains(key, "ephemeral-storage") || strings.Contains(key, "hugepages-")
}

func traits(s *corev1.PodSpec) snapshot.Traits {
	t := snapshot.Traits{
		PriorityClass:  s.PriorityClassName,
		HasDeadline:    s.ActiveDeadlineSeconds != nil,
		CrossNamespace: s.Affinity != nil && hasCrossNamespaceAffinity(s.Affinity),
		Windows:        s.OS != nil && s.OS.Name == corev1.Windows || s.NodeSelector[corev1.LabelOSStable] == "windows",
	}
	if s.RuntimeClassName != nil {
		t.RuntimeClass = *s.RuntimeClassName
	}
	return t
}

func hasCrossNamespaceAffinity(affinity *corev1.Affinity) bool {
	var terms []corev1.PodAffinityTerm
	for _, a := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if a == nil {
			continue
		}
		terms = append(terms, a.RequiredDuringSchedulingIgnoredDuringExecution...)
		for _, preferred := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, preferred.PodAffinityTerm)
		}
	}
	return slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool {
		return len(t.Namespaces) > 0 || t.NamespaceSelector != nil
	})
}
