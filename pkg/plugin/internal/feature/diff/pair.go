package diff

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// pair is one workload as it runs, and as the files would have it.
type pair struct {
	object kube.ObjectRef
	// isNew is true if the workload does not exist. isNamed is false if only a quota or a LimitRange applies to it.
	isNew, isNamed bool
	differences    []difference
	// today is the workload as it runs, and later has the same pods with the autoscalers of the files.
	today, later whatif.Workload
	change       setting.Change
	// onlyWhenReplaced is true if the change has a template only to show what happens to the workload's next pods.
	onlyWhenReplaced bool
	// replicasRemoved is true if the count changes because the manifest no longer sets it.
	replicasRemoved bool
	// unread are the HPA's new metrics, which have no reading.
	unread []snapshot.Metric
}

// pairOf pairs a workload's manifest and autoscalers with the live ones. If that is not possible, it says why.
func (c *comparison) pairOf(o snapshot.Object) (_ *pair, why string) {
	live, manifest := c.today.Facts, c.files.Workload(o.ID())
	p := &pair{object: o.ID(), isNew: isAbsent(live, o), change: setting.Change{RulesChanged: true}}
	if manifest != nil && manifest.Template == nil && manifest.TemplateFrom == nil {
		return nil, "its manifest has no pod template"
	}
	if !p.isNew {
		if why := whyNotComparable(live, o, manifest); why != "" {
			return nil, why
		}
	}
	p.today = workloadIn(c.today, o, c.todaysHPAs[o.ID()])
	p.later = workloadIn(c.after, o, c.laterHPAs[o.ID()])
	p.later.AdmissionFailure = p.today.AdmissionFailure
	c.compareTemplates(p)
	if manifest != nil && !p.isNew {
		c.compareReplicas(p, manifest)
	}
	c.compareHPAs(p)
	vpaChanges := c.compareVPAs(p)
	policy := c.policies[o.Namespace]
	if p.change.Template == nil && (vpaChanges || policy != nil && policy.tightens) {
		p.change.Template = p.later.Template()
		p.onlyWhenReplaced = p.change.Template != nil
	}
	if p.isNew {
		p.change.Template = p.later.Template()
		if p.change.Template == nil && p.later.HPA == nil {
			return nil, "it does not exist, and the files do not have its pod template"
		}
	}
	return p, ""
}

// workloadIn returns a workload of a cluster with the last of its HPAs, which is the newest if the files add one. A
// workload without pods gets one that stands for its template, so that its settings are still checked.
func workloadIn(cluster *measure.Cluster, o snapshot.Object, hpas []*snapshot.HPA) (w whatif.Workload) {
	if len(hpas) > 0 {
		w = whatif.WorkloadOfHPA(cluster, cluster.HPA(hpas[len(hpas)-1]))
	} else {
		w = whatif.WorkloadOf(cluster, o, cluster.Facts.OwnPods(o.Namespace, o.Ref))
	}
	w.Own = slices.DeleteFunc(w.Own, (*snapshot.Pod).Finished)
	w.Policy.Rules = admission.RulesOf(cluster.Facts.Snapshot, o.Namespace)
	if !hasPods(w) && w.Template() != nil {
		w.Policy.NewestPod = nil
		pod := w.Facts.TemplatePod(w.Template())
		pod.PodSpec = *w.Next(setting.Change{})
		w.Own = []*snapshot.Pod{pod}
	}
	return w
}

func hasPods(w whatif.Workload) bool { return slices.ContainsFunc(w.Own, (*snapshot.Pod).Observed) }

// compareTemplates makes the manifest's template part of the change, if it differs from the live one in a setting.
func (c *comparison) compareTemplates(p *pair) {
	if p.later.TemplateOwner == nil {
		return
	}
	id := p.later.TemplateOwner.ID()
	manifest := c.files.Workload(id)
	if manifest == nil || manifest.Template == nil {
		return
	}
	var was []value
	if !p.isNew {
		was = templateValues(p.today.TemplateOwner)
	}
	changed := differences(c.files, id, was, templateValues(manifest))
	if len(changed) > 0 {
		p.change.Template = manifest.Template
		p.differences = append(p.differences, changed...)
	}
}

func (c *comparison) compareReplicas(p *pair, manifest *snapshot.Workload) {
	count := replicasAfter(p.today.Facts, manifest)
	if count == nil {
		return
	}
	p.change.Replicas = count
	p.replicasRemoved = manifest.ManifestReplicas == nil
	valueOf := func(count int32) []value {
		return []value{{"spec.replicas", "", fmt.Sprint(count), ofReplicas, []string{"spec", "replicas"}}}
	}
	changed := differences(c.files, p.object, valueOf(p.today.Replicas()), valueOf(*count))
	p.differences = append(p.differences, changed...)
}

// compareHPAs adds the differences of each HPA in the files that scales the workload, today or afterwards.
func (c *comparison) compareHPAs(p *pair) {
	seen := map[snapshot.Key]bool{}
	for _, hpa := range slices.Concat(c.laterHPAs[p.object], c.todaysHPAs[p.object]) {
		manifest, was := c.fileHPAs[hpa.Key], c.liveHPAs[hpa.Key]
		if manifest == nil || seen[hpa.Key] {
			continue
		}
		seen[hpa.Key] = true
		is := appliedHPA(c.today.Facts, c.files, was, manifest)
		withBehavior := is.Behavior != nil || was != nil && was.Behavior != nil
		rules := c.today.Settings
		p.differences = append(p.differences,
			differences(c.files, hpa.ID(), hpaValues(was, rules, withBehavior), hpaValues(is, rules, withBehavior))...)
		p.unread = append(p.unread, unreadMetrics(was, is)...)
	}
}

// compareVPAs adds the differences of each VPA in the files that targets the workload, today or afterwards. It reports
// whether there are any.
func (c *comparison) compareVPAs(p *pair) (differ bool) {
	spec := p.later.Next(p.change)
	was, is := byKey(c.today.Facts.VPAsOf(p.object), vpaKey), byKey(c.after.Facts.VPAsOf(p.object), vpaKey)
	if spec == nil || len(was)+len(is) == 0 {
		return false
	}
	for _, vpa := range c.files.VPAs {
		if was[vpa.Key] == nil && is[vpa.Key] == nil {
			continue
		}
		id := kube.ObjectRef{Kind: snapshot.VPAKind, Namespace: vpa.Namespace, Name: vpa.Name}
		list := snapshot.List{Of: snapshot.ListedVPAs, Namespace: vpa.Namespace}
		before, after := vpaValues(was[vpa.Key], spec), vpaValues(is[vpa.Key], spec)
		changed := differences(c.files, id, liveValues(c.today.Facts, list, before, after), after)
		p.differences = append(p.differences, changed...)
		differ = differ || len(changed) > 0
	}
	return differ
}

// unreadPods returns the number of a workload's pods if none of them is known, as in a dump without pods.
func unreadPods(w whatif.Workload) int32 {
	if hasPods(w) || w.Facts == nil || w.Template() == nil {
		return 0
	}
	return ptr.Deref(w.Facts.StatusReplicas, 0)
}

// runsNow reports whether the workload has pods today.
func (p *pair) runsNow() bool { return hasPods(p.today) || unreadPods(p.today) > 0 }

// waitsForSchedule reports whether the workload has no pods, and no replica count that says how many it will have.
func (p *pair) waitsForSchedule() bool {
	return !p.runsNow() && (p.later.Facts == nil || p.later.Facts.Replicas == nil)
}
