package check

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Survey is the subjects that one question is about, each with its findings.
type Survey struct {
	Cluster    *measure.Cluster
	Pods       []Pod
	HPAs       []HPA
	Timelines  []Timeline
	Nodes      []Node
	Components []Component
	Listings   []Listing
	Cgroups    []Cgroup
	// Findings are those that the answer lists, worst first.
	Findings Findings
	// Hypothetical says that the facts were changed, so that the controllers' status is about others.
	Hypothetical bool
}

// SurveyPods has the pods, worst first, and the HPAs that count them. focus may name a container.
func SurveyPods(cluster *measure.Cluster, pods []*snapshot.Pod, focus string, past []*measure.Timeline) *Survey {
	measured := cluster.Pods(pods, focus, past)
	s := &Survey{
		Cluster:   cluster,
		Pods:      worstPodsFirst(Pods(measured)),
		HPAs:      HPAs(cluster.Counting(measured...)),
		Timelines: timelines(past),
	}
	s.Findings = Merge(oncePerWorkload(s.Pods), All(s.HPAs)).withPast(s.Timelines)
	return s
}

// SurveyHPAs has the HPAs, worst first, and those findings about their pods that explain a reading.
func SurveyHPAs(cluster *measure.Cluster, hpas []*snapshot.HPA, focus string, past []*measure.Timeline) *Survey {
	s := &Survey{Cluster: cluster, HPAs: HPAs(cluster.HPAs(hpas)), Timelines: timelines(past)}
	pods := Pods(cluster.Pods(cluster.CountedBy(hpas), focus, past))
	explaining := oncePerWorkload(pods).Where(func(f *Finding) bool { return f.Check.ExplainsHPA })
	s.Findings = Merge(All(s.HPAs), explaining).withPast(s.Timelines)
	return s
}

// SurveyNodes keeps the order of the nodes.
func SurveyNodes(cluster *measure.Cluster, measured []*measure.Node) *Survey {
	checked := nodes(measured)
	return &Survey{Cluster: cluster, Nodes: checked, Findings: All(checked)}
}

// SurveyControlPlane has one component, or with no name all.
func SurveyControlPlane(cluster *measure.Cluster, only snapshot.Component) *Survey {
	checked := components(cluster.Components(only))
	return &Survey{Cluster: cluster, Components: checked, Findings: All(checked)}
}

// SurveyPaste has all that a paste holds. budget is for its nodes, or nil.
func SurveyPaste(cluster *measure.Cluster, given measure.Given, budget *int64) *Survey {
	facts := cluster.Facts
	s := &Survey{
		Cluster:  cluster,
		HPAs:     HPAs(cluster.HPAs(facts.HPAs)),
		Listings: listings(cluster.Listings(given)),
		Cgroups:  cgroups(cluster.Cgroups(given)),
		Nodes:    nodes(cluster.Nodes(facts.Nodes, budget)),
		Pods:     worstPodsFirst(Pods(cluster.Pods(facts.Pods, "", nil))),
	}
	s.Findings = Merge(
		All(s.HPAs), All(Leading(s.Listings)), All(Leading(s.Cgroups)), All(s.Nodes), oncePerWorkload(s.Pods))
	return s
}

// Leading are the listings or cgroups of a paste that get a sentence and findings. The rest only get figures.
func Leading[S Listing | Cgroup](subjects []S) []S {
	const most = 20
	return subjects[:min(len(subjects), most)]
}
