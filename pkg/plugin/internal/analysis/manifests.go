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

// AddManifests judges the manifests on their own, where the input also has what runs under their names. It adds the
// alarms that only they have, so that a dump beside a manifest never hides its faults.
func (a *Analysis) AddManifests(r *report.Report, surveyAll func(*measure.Cluster) *check.Survey) {
	if a.Survey.Cluster.Facts.Manifests == nil {
		return
	}
	facts := *a.Survey.Cluster.Facts.Manifests
	facts.Given = a.Survey.Cluster.Facts.Given
	alone := a.Analyze(surveyAll(a.Measure(snapshot.NewIndex(&facts))))
	asked, told := a.asked(), sets.New[fault]()
	for _, f := range a.Survey.Findings.Alarms() {
		own := faultOf(f)
		told.Insert(own)
		own.workload.Namespace = "" // A pasted manifest may have left it out.
		told.Insert(own)
	}
	alone.Survey.Findings = alone.Survey.Findings.Alarms().Where(func(f *check.Finding) bool {
		return asked.Has(faultOf(f).workload) && !told.Has(faultOf(f))
	})
	alone.Advisor.TieSymptoms(alone.Survey.Findings)
	narrate.AddManifests(r, alone.findings())
}

// asked has the workloads that the question is about, each also without its namespace.
func (a *Analysis) asked() sets.Set[kube.ObjectRef] {
	asked := sets.New[kube.ObjectRef]()
	add := func(namespace string, ref snapshot.Ref) {
		asked.Insert(ref.In(namespace), ref.In(""))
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
	return asked
}

// fault is what two findings share if they say the same of a manifest and of its pods.
type fault struct {
	workload  kube.ObjectRef
	check     *check.Check
	container string
}

func faultOf(f *check.Finding) fault { return fault{f.Workload(), f.Check, f.Container} }

// SurveyAllPods surveys each pod and each HPA.
func (a Analyzer) SurveyAllPods(cluster *measure.Cluster) *check.Survey {
	// Only a name or a field selector can make the search fail.
	found, _ := cluster.Facts.FindPods(snapshot.Query{Labels: labels.Everything(), Fields: fields.Everything()})
	return check.SurveyPods(cluster, found, a.Container, nil)
}

func (a Analyzer) surveyAllHPAs(cluster *measure.Cluster) *check.Survey {
	return check.SurveyHPAs(cluster, cluster.Facts.HPAs, a.Container, nil)
}
