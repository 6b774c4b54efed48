package diff

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// comparison is the live objects, the files, and what applying the files would do.
type comparison struct {
	analyzer analysis.Analyzer
	files    *snapshot.Index
	// today is what runs, and after has the same pods among the objects of the files.
	today, after *measure.Cluster
	// todaysHPAs and laterHPAs have the HPAs of each workload in those two clusters.
	todaysHPAs, laterHPAs map[kube.ObjectRef][]*snapshot.HPA
	liveHPAs, fileHPAs    map[snapshot.Key]*snapshot.HPA
	// policies has the changes to the quotas and LimitRanges of each namespace.
	policies map[string]*policyChange

	// outcomes are the workloads whose CPU changes.
	outcomes  []*outcome
	unchanged []kube.ObjectRef
	skipped   []report.Skipped
	// historyGaps say which histories could not be read or run.
	historyGaps []report.Gap
}

// policyChange is how the files change the quotas and LimitRanges of one namespace.
type policyChange struct {
	differences []difference
	// tightens is true if a pod that is admitted today may be refused afterwards, or get other defaults.
	tightens bool
}

// compare pairs the objects of the files with the live ones, and simulates each workload that they change.
func compare(a analysis.Analyzer, live, files *snapshot.Snapshot) *comparison {
	c := &comparison{analyzer: a, today: a.Measure(snapshot.NewIndex(live))}
	c.files = snapshot.NewIndex(withFlaggerPrimaries(c.today.Facts, files))
	c.after = measure.New(snapshot.NewIndex(applied(c.today.Facts, c.files)), a.NodeCPUs)
	c.liveHPAs, c.fileHPAs = byKey(live.HPAs, hpaKey), byKey(c.files.HPAs, hpaKey)
	c.todaysHPAs, c.laterHPAs = hpasByTarget(live.HPAs), hpasByTarget(c.after.Facts.HPAs)
	c.comparePolicies()

	byNamespace := map[string][]*pair{}
	named, others := c.affectedWorkloads()
	for i, o := range slices.Concat(named, others) {
		p, why := c.pairOf(o)
		switch {
		case p == nil:
			c.skipped = append(c.skipped, report.Skipped{Object: o.ID(), Why: why})
		case len(p.differences) == 0 && p.isNew && p.change.Template == nil:
			// An HPA that had no target before, and does not change, brings nothing.
			c.unchanged = append(c.unchanged, o.ID())
		case len(p.differences) == 0 && !p.isNew && c.policies[o.Namespace] == nil:
			c.unchanged = append(c.unchanged, o.ID())
		default:
			p.isNamed = i < len(named)
			byNamespace[o.Namespace] = append(byNamespace[o.Namespace], p)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		c.judgeTogether(byNamespace[namespace])
	}
	c.skipBarePods()
	return c
}

func hpasByTarget(hpas []*snapshot.HPA) map[kube.ObjectRef][]*snapshot.HPA {
	found := map[kube.ObjectRef][]*snapshot.HPA{}
	for _, hpa := range hpas {
		found[hpa.TargetID()] = append(found[hpa.TargetID()], hpa)
	}
	return found
}

func (c *comparison) comparePolicies() {
	c.policies = map[string]*policyChange{}
	add := func(kind string, of snapshot.Listed, key snapshot.Key, was, is []value, tightens bool) {
		was = liveValues(c.today.Facts, snapshot.List{Of: of, Namespace: key.Namespace}, was, is)
		changed := differences(c.files, kube.ObjectRef{Kind: kind, Namespace: key.Namespace, Name: key.Name}, was, is)
		if len(changed) == 0 {
			return
		}
		policy := cmp.Or(c.policies[key.Namespace], &policyChange{})
		policy.differences = append(policy.differences, changed...)
		policy.tightens = policy.tightens || tightens
		c.policies[key.Namespace] = policy
	}
	quotas, limitRanges := byKey(c.today.Facts.Quotas, quotaKey), byKey(c.today.Facts.LimitRanges, limitRangeKey)
	for _, q := range c.files.Quotas {
		was := quotas[q.Key]
		add(quotaKind, snapshot.ListedQuotas, q.Key, quotaValues(was), quotaValues(q), isTighter(q, was))
	}
	for _, l := range c.files.LimitRanges {
		was := limitRanges[l.Key]
		add(limitRangeKind, snapshot.ListedLimitRanges, l.Key, limitRangeValues(was), limitRangeValues(l), true)
	}
}

// isTighter reports whether a quota may refuse a pod that the live quota, which may be nil, admits.
func isTighter(quota, live *snapshot.Quota) bool {
	isLower := func(b snapshot.Budget) bool {
		was := budgetOf(live, b.Key)
		return was == nil || b.Hard < was.Hard
	}
	return live == nil || scopesText(quota) != scopesText(live) || slices.ContainsFunc(quota.Budgets, isLower)
}

// affectedWorkloads returns the workloads that the files name, directly or as the target of an autoscaler, and the
// other workloads of the namespaces whose policy changes.
func (c *comparison) affectedWorkloads() (named, others []snapshot.Object) {
	live := c.today.Facts
	// A workload that only holds the template of an Argo Rollout stands for that Rollout.
	rolloutOf := map[kube.ObjectRef]snapshot.Object{}
	for _, w := range c.after.Facts.Workloads {
		if w.Kind != "Rollout" || w.TemplateFrom == nil {
			continue
		}
		id := w.TemplateFrom.In(w.Namespace)
		if owner := live.Workload(id); owner == nil || owner.AtZero() || live.Workload(w.ID()) != nil {
			rolloutOf[id] = w.Object
		}
	}
	seen := sets.New[kube.ObjectRef]()
	add := func(list *[]snapshot.Object, o snapshot.Object) {
		o = cmp.Or(rolloutOf[o.ID()], o)
		if !seen.Has(o.ID()) {
			seen.Insert(o.ID())
			*list = append(*list, o)
		}
	}
	for _, w := range c.files.Workloads {
		if !isCreatedByAnother(w) {
			add(&named, w.Object)
		}
	}
	for _, hpa := range c.files.HPAs {
		add(&named, hpa.TargetObject())
		if was := c.liveHPAs[hpa.Key]; was != nil && !was.TargetMissing {
			add(&named, was.TargetObject())
		}
	}
	liveVPAs := byKey(live.VPAs, vpaKey)
	for _, vpa := range c.files.VPAs {
		add(&named, snapshot.Object{Namespace: vpa.Namespace, Ref: vpa.Target})
		if was := liveVPAs[vpa.Key]; was != nil {
			add(&named, snapshot.Object{Namespace: was.Namespace, Ref: was.Target})
		}
	}
	for _, w := range live.Workloads {
		if c.policies[w.Namespace] != nil && !isCreatedByAnother(w) {
			add(&others, w.Object)
		}
	}
	// The pods of other kinds of workload are subject to the policy too, so those are listed as skipped.
	for _, pod := range live.Pods {
		isReplaced := pod.Observed() && pod.Workload() != nil && pod.Workload().Kind != "Job"
		if policy := c.policies[pod.Namespace]; policy != nil && policy.tightens && isReplaced {
			add(&others, snapshot.Object{Namespace: pod.Namespace, Ref: *pod.Workload()})
		}
	}
	return named, others
}

// isCreatedByAnother reports whether the workload is the ReplicaSet or the Job of another workload.
func isCreatedByAnother(w *snapshot.Workload) bool {
	return w.Kind == "ReplicaSet" && w.ManagedBy != nil || w.Kind == "Job" && w.TemplateFrom != nil
}

// skipBarePods lists the pods in the files that belong to no workload as skipped.
func (c *comparison) skipBarePods() {
	for _, pod := range c.files.Pods {
		if pod.From == snapshot.FromPod && pod.Owner == nil {
			const why = `it belongs to no workload; "kubectl cpuwhy pod -f" checks its manifest`
			c.skipped = append(c.skipped, report.Skipped{Object: pod.ID(), Why: why})
		}
	}
}
