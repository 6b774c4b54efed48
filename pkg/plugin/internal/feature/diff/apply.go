package diff

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// applied returns the snapshot just after the files are applied, before any controller has acted. What the files do not
// have stays as it is. A workload that exists keeps its template and its replica count here, because changing those is
// the job of its simulation.
func applied(live, files *snapshot.Index) *snapshot.Snapshot {
	after := *live.Snapshot
	after.Manifests = nil
	after.Workloads = slices.Clone(live.Workloads)
	after.Pods = slices.Clone(live.Pods)
	for i, w := range live.Workloads {
		if manifest := files.Workload(w.ID()); manifest != nil {
			updated := *w
			updated.Strategy, updated.Ignores = manifest.Strategy, manifest.Ignores
			updated.Rollout.Paused = w.Rollout.Paused || manifest.Rollout.Paused
			after.Workloads[i] = &updated
		}
	}
	for _, w := range files.Workloads {
		if !isAbsent(live, w.Object) {
			continue
		}
		after.Workloads = append(after.Workloads, w)
		if owner := files.TemplateOwner(w); owner != nil && owner.Template != nil {
			after.Pods = append(after.Pods, w.TemplatePod(owner.Template))
		}
	}
	slices.SortFunc(after.Pods, snapshot.ComparePods)

	after.HPAs = replaced(live.HPAs, files.HPAs, hpaKey, func(was, manifest *snapshot.HPA) *snapshot.HPA {
		return withoutUnreadMetrics(was, appliedHPA(live, files, was, manifest))
	})
	for i, hpa := range after.HPAs {
		if files.Workload(hpa.TargetID()) != nil && live.Workload(hpa.TargetID()) == nil {
			// The files create the target, so a live HPA's status, which says that it is missing, no longer holds.
			after.HPAs[i] = new(*hpa)
			after.HPAs[i].TargetMissing, after.HPAs[i].Status = false, nil
		}
	}
	after.ScaledObjects = replaced(live.ScaledObjects, files.ScaledObjects, scaledObjectKey, appliedScaledObject)
	after.VPAs = replaced(live.VPAs, files.VPAs, vpaKey, appliedVPA)
	after.Quotas = replaced(live.Quotas, files.Quotas, quotaKey, func(was, manifest *snapshot.Quota) *snapshot.Quota {
		return appliedQuota(live, was, manifest)
	})
	after.LimitRanges = replaced(live.LimitRanges, files.LimitRanges, limitRangeKey,
		func(_, manifest *snapshot.LimitRange) *snapshot.LimitRange { return manifest })
	return &after
}

func hpaKey(h *snapshot.HPA) snapshot.Key                   { return h.Key }
func scaledObjectKey(s *snapshot.ScaledObject) snapshot.Key { return s.Key }
func vpaKey(v *snapshot.VPA) snapshot.Key                   { return v.Key }
func quotaKey(q *snapshot.Quota) snapshot.Key               { return q.Key }
func limitRangeKey(l *snapshot.LimitRange) snapshot.Key     { return l.Key }

// byKey returns the objects by their namespace and name.
func byKey[T any](objects []*T, key func(*T) snapshot.Key) map[snapshot.Key]*T {
	found := make(map[snapshot.Key]*T, len(objects))
	for _, object := range objects {
		found[key(object)] = object
	}
	return found
}

// replaced returns the live objects with the manifests applied to them, and then the new objects. apply gets nil as the
// live object if the manifest is new.
func replaced[T any](live, manifests []*T, key func(*T) snapshot.Key, apply func(was, manifest *T) *T) []*T {
	all := slices.Clone(live)
	unused := byKey(manifests, key)
	for i, was := range live {
		if manifest := unused[key(was)]; manifest != nil {
			all[i] = apply(was, manifest)
			delete(unused, key(was))
		}
	}
	for _, manifest := range manifests {
		if unused[key(manifest)] != nil {
			all = append(all, apply(nil, manifest))
		}
	}
	return all
}

// appliedVPA returns the manifest with the recommendations of the live VPA, which may be nil.
func appliedVPA(was, manifest *snapshot.VPA) *snapshot.VPA {
	if was == nil || was.Target.Kind != manifest.Target.Kind || was.Target.Name != manifest.Target.Name {
		return manifest
	}
	vpa := *manifest
	vpa.Containers = slices.Clone(manifest.Containers)
	for _, live := range was.Containers {
		i := slices.IndexFunc(vpa.Containers, func(c snapshot.VPAContainer) bool { return c.Name == live.Name })
		if i < 0 {
			i = len(vpa.Containers)
			vpa.Containers = append(vpa.Containers, snapshot.VPAContainer{Name: live.Name, VPAPolicy: vpa.VPAPolicy})
		}
		vpa.Containers[i].Recommended = live.Recommended
	}
	return &vpa
}

// appliedQuota returns the manifest with the amounts that are in use. It takes them from the live quota, which may be
// nil, and adds up the pods for a key or a scope that is new.
func appliedQuota(live *snapshot.Index, was, manifest *snapshot.Quota) *snapshot.Quota {
	rules := admission.Rules{Quotas: []*snapshot.Quota{manifest}, Minor: live.Minor()}
	for _, pod := range live.PodsIn(manifest.Namespace) {
		if pod.Observed() && !pod.Finished() {
			rules = rules.Charged(&pod.PodSpec, 1)
		}
	}
	quota := *rules.Quotas[0]
	quota.Budgets = slices.Clone(quota.Budgets)
	for i := range quota.Budgets {
		budget := &quota.Budgets[i]
		budget.Used = new(ptr.Deref(budget.Used, 0))
		if counted := budgetOf(was, budget.Key); counted != nil && scopesText(was) == scopesText(manifest) {
			budget.Used = cmp.Or(counted.Used, budget.Used)
		}
	}
	return &quota
}

// budgetOf returns a quota's budget for a key, or nil. The quota may be nil.
func budgetOf(quota *snapshot.Quota, key snapshot.QuotaKey) *snapshot.Budget {
	budgets := ptr.Deref(quota, snapshot.Quota{}).Budgets
	if i := slices.IndexFunc(budgets, func(b snapshot.Budget) bool { return b.Key == key }); i >= 0 {
		return &budgets[i]
	}
	return nil
}

// replicasAfter returns the replica count that applying the manifest gives a live workload, or nil if the count stays.
// A count that the manifest leaves out is reset too if the last applied manifest had it, because "kubectl apply" then
// removes the field, and its default takes over.
func replicasAfter(live, manifest *snapshot.Workload) *int32 {
	count := manifest.ManifestReplicas
	if count == nil && live.ManifestReplicas != nil && manifest.Replicas != nil {
		count = new(int32(1))
	}
	if ptr.Equal(count, live.Replicas) {
		return nil
	}
	return count
}
