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

// addManifests judges the manifests on their own, where the input also has what runs under their names. It adds the
// alarms that only they have, so that a dump beside a manifest never hides its faults.
func (a analysis) addManifests(r *report.Report, surveyAll func(*measure.Cluster) *check.Survey) {
	if a.Cluster.Facts.Manifests == nil {
		return
	}
	facts := *a.Cluster.Facts.Manifests
	facts.Given = a.Cluster.Facts.Given
	alone := analyse(surveyAll(a.measure(snapshot.NewIndex(&facts))), a.Options)
	asked, told := a.asked(), sets.New[fault]()
	for _, f := range a.Findings.Alarms() {
		own := faultOf(f)
		told.Insert(own)
		own.workload.Namespace = "" // A pasted manifest may have left it out.
		told.Insert(own)
	}
	alone.Findings = alone.Findings.Alarms().Where(func(f *check.Finding) bool {
		return asked.Has(faultOf(f).workload) && !told.Has(faultOf(f))
	})
	alone.advisor.TieSymptoms(alone.Findings)
	narrate.AddManifests(r, alone.findings())
}

// asked has the workloads that the question is about, each also without its namespace.
func (a analysis) asked() sets.Set[kube.ObjectRef] {
	asked := sets.New[kube.ObjectRef]()
	add := func(namespace string, ref snapshot.Ref) {
		asked.Insert(ref.In(namespace), ref.In(""))
	}
	for _, pod := range a.Pods {
		add(pod.Namespace, pod.TopOwner())
	}
	for _, w := range a.Workloads {
		add(w.Namespace, w.Ref)
	}
	for _, h := range a.HPAs {
		add(h.Namespace, h.Target)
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

// allPods surveys each pod and each HPA.
func (o Options) allPods(cluster *measure.Cluster) *check.Survey {
	// Only a name or a field selector can make the search fail.
	found, _ := cluster.Facts.FindPods(snapshot.Query{Labels: labels.Everything(), Fields: fields.Everything()})
	return check.SurveyPods(cluster, found, o.Container, nil)
}

func (o Options) allHPAs(cluster *measure.Cluster) *check.Survey {
	return check.SurveyHPAs(cluster, cluster.Facts.HPAs, o.Container, nil)
}
