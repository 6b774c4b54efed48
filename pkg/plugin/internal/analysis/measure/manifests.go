package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// manifests holds the workloads and bare pods of one namespace that have not been applied yet. They share the
// namespace's quotas.
type manifests struct {
	// rules are the namespace's admission rules, with all admitted manifests charged to the quotas.
	rules    admission.Rules
	barePods map[kube.ObjectRef]*snapshot.Pod
	admitted map[kube.ObjectRef]admission.Batch
}

func isManifest(pod *snapshot.Pod) bool { return pod.Origin == snapshot.Manifest }

// manifestsIn simulates the admission of a namespace's manifests, and caches the result. It admits the smallest
// manifest first, so that an exceeded quota is blamed on the largest.
func (c *Cluster) manifestsIn(namespace string) *manifests {
	if m := c.manifests[namespace]; m != nil {
		return m
	}
	all := c.rulesOf(namespace)
	m := &manifests{all, map[kube.ObjectRef]*snapshot.Pod{}, map[kube.ObjectRef]admission.Batch{}}
	c.manifests[namespace] = m
	// A quota that was read from a cluster is left out, because its usage may or may not include the manifests' pods.
	m.rules.Quotas = slicex.Filter(all.Quotas, func(q *snapshot.Quota) bool {
		return !slices.ContainsFunc(q.Budgets, func(b snapshot.Budget) bool { return b.Used != nil })
	})
	m.rules.QuotasRead = all.QuotasRead && len(m.rules.Quotas) == len(all.Quotas)

	type claim struct {
		kube.ObjectRef
		admission.Plan
	}
	var claims []claim
	for _, pod := range slicex.Filter(c.Facts.PodsIn(namespace), isManifest) {
		o := ptr.Deref(pod.Owner, pod.Object().Ref).In(namespace)
		if pod.Owner == nil {
			m.barePods[o] = pod
		}
		w := ptr.Deref(c.Facts.Workload(o), snapshot.Workload{})
		if o.Kind != "Job" && o.Kind != "CronJob" { // A Job's pods finish, and then release their quota.
			claims = append(claims, claim{o, admission.Plan{Next: &pod.PodSpec, Count: ptr.Deref(w.Replicas, 1)}})
		}
	}
	size := func(c claim) float64 { return float64(c.Count) * float64(ptr.Deref(cpu.Request(c.Next), 0)) }
	slices.SortStableFunc(claims, func(x, y claim) int { return cmp.Compare(size(x), size(y)) })
	for _, claim := range claims {
		if refusal := m.rules.Admit(claim.Plan); refusal != nil {
			claim.Count = refusal.Admitted
		}
		m.rules = m.rules.Charged(claim.Next, claim.Count)
		m.admitted[claim.ObjectRef] = admission.Batch{Spec: claim.Next, Count: claim.Count}
	}
	return m
}

// rulesFor returns the admission rules for one manifest, with all other manifests charged to the quotas.
func (m *manifests) rulesFor(o snapshot.Object) admission.Rules {
	if own, charged := m.admitted[o.ID()]; charged {
		return m.rules.Charged(own.Spec, -own.Count)
	}
	return m.rules
}
