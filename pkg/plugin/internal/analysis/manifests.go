package analysis

import (
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// AddManifests checks the manifests on their own if the input also has live objects with the same names. It adds the
// alarms that only the manifests have, so that a cluster dump passed with a manifest never hides the manifest's
// problems.
func (a *Analysis) AddManifests(r *report.Report, surveyAll func(*measure.Cluster) *check.Survey) {
	live := a.Survey.Cluster.Facts
	if live.Manifests == nil {
		return
	}
	facts := *live.Manifests
	facts.Given = live.Given
	manifests := a.Analyze(surveyAll(a.Measure(snapshot.NewIndex(&facts))))
	requested := a.requestedWorkloads()
	reported := sets.New[findingKey]()
	for _, f := range a.Survey.Findings.Alarms() {
		key := keyOf(f)
		reported.Insert(key)
		key.workload.Namespace = "" // A pasted manifest may have no namespace.
		reported.Insert(key)
	}
	manifests.Survey.Findings = manifests.Survey.Findings.Alarms().Where(func(f *check.Finding) bool {
		key := keyOf(f)
		return requested.Has(key.workload) && !reported.Has(key)
	})
	manifests.Advisor.LinkSymptoms(manifests.Survey.Findings)
	narrate.AddManifests(r, manifests.findings())
}

// requestedWorkloads returns the workloads that the request is about. Each is in the set twice, with and without its
// namespace, because a manifest may have none.
func (a *Analysis) requestedWorkloads() sets.Set[kube.ObjectRef] {
	requested := sets.New[kube.ObjectRef]()
	add := func(namespace string, ref snapshot.Ref) {
		requested.Insert(ref.In(namespace), ref.In(""))
	}
	for _, pod := range a.Survey.Pods {
		add(pod.Subject.Namespace, pod.Subject.TopOwner())
	}
	for _, w := range a.Survey.Workloads {
		add(w.Subject.Namespace, w.Subject.Ref)
	}
	for _, h := range a.Survey.HPAs {
		add(h.Subject.Namespace, h.Subject.Target)
	}
	return requested
}

// findingKey identifies a problem, so that a finding about a manifest can be matched with the same finding about its
// live pods.
type findingKey struct {
	workload  kube.ObjectRef
	check     *check.Check
	container string
}

func keyOf(f *check.Finding) findingKey { return findingKey{f.Workload(), f.Check, f.Container} }

// SurveyAllPods checks every pod in the cluster's snapshot, along with the HPAs.
func (a Analyzer) SurveyAllPods(cluster *measure.Cluster) *check.Survey {
	// FindPods can fail only for a query with a name or a field selector, and this query has neither.
	found, _ := cluster.Facts.FindPods(snapshot.Query{Labels: labels.Everything(), Fields: fields.Everything()})
	return check.SurveyPods(cluster, found, a.Container, nil)
}

func (a Analyzer) surveyAllHPAs(cluster *measure.Cluster) *check.Survey {
	return check.SurveyHPAs(cluster, cluster.Facts.HPAs, a.Container, nil)
}
