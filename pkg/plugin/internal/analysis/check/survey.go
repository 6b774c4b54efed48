package check

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Survey is the subjects that one question is about, each with its findings.
type Survey struct {
	Cluster *measure.Cluster
	// Workloads are worst first. Pods that were picked by name each stand for themselves.
	Workloads  []Workload
	Pods       []Pod
	HPAs       []HPA
	Timelines  []Timeline
	Nodes      []Node
	Components []Component
	Listings   []Listing
	Cgroups    []Cgroup
	// Compared is the one workload of a paste that has several percentages of it, or nil.
	Compared *measure.Compared
	// Findings are those that the answer lists, worst first.
	Findings Findings
	// Hypothetical says that the facts were changed, so that the controllers' status is about others.
	Hypothetical bool

	ignored Findings
}

// SurveyPods has the pods, worst first, their workloads, and the HPAs that count them. focus may name a container.
func SurveyPods(cluster *measure.Cluster, found snapshot.Found, focus string, past []*measure.Timeline) *Survey {
	measured := cluster.Pods(found.Pods, focus, past)
	workloads, hpas := cluster.Workloads(found.Groups, measured), cluster.Counting(measured...)
	for _, w := range workloads {
		if len(w.Members) == 0 && w.HPA != nil && !slices.Contains(hpas, w.HPA) {
			hpas = append(hpas, w.HPA)
		}
	}
	countsPods := func(h *measure.HPA) bool { return len(h.Selected) > 0 }
	hpas = append(hpas, slices.DeleteFunc(cluster.HPAs(found.Strays), countsPods)...)
	s := &Survey{Cluster: cluster}
	s.Pods, s.HPAs = worstPodsFirst(sifted(s, Pods(measured))), worstHPAsFirst(sifted(s, HPAs(hpas)))
	s.Timelines = sifted(s, timelines(past))
	supplies := make([]*measure.Supply, len(workloads))
	for i, w := range workloads {
		supplies[i] = w.Supply
	}
	s.Findings = Merge(s.Heeded(refusalsApartFrom(hpas, supplies)), ofPods(s.Pods), All(s.HPAs)).withPast(s.Timelines)
	s.Workloads = s.Findings.byWorkload(workloads)
	return s
}

// refusalsApartFrom leaves out the workloads whose HPA has that finding already.
func refusalsApartFrom(hpas []*measure.HPA, supplies []*measure.Supply) (findings Findings) {
	told := map[*measure.Supply]bool{}
	for _, h := range hpas {
		told[h.Supply] = true
	}
	for _, supply := range supplies {
		if !told[supply] {
			told[supply], findings = true, append(findings, Refusals(supply)...)
		}
	}
	return findings
}

// SurveyHPAs has the HPAs, worst first, and those findings about their pods that explain a reading.
// A single HPA has its workload too.
func SurveyHPAs(cluster *measure.Cluster, hpas []*snapshot.HPA, focus string, past []*measure.Timeline) *Survey {
	s := &Survey{Cluster: cluster}
	s.HPAs, s.Timelines = worstHPAsFirst(sifted(s, HPAs(cluster.HPAs(hpas)))), sifted(s, timelines(past))
	measured := cluster.Pods(cluster.CountedBy(hpas), focus, past)
	explaining := s.Heeded(inOrder(Pods(measured)).Where(func(f *Finding) bool { return f.Check.ExplainsHPA }))
	s.Findings = Merge(All(s.HPAs), oncePerWorkload(explaining, len(measured) > 1)).withPast(s.Timelines)
	if len(hpas) == 1 {
		if w := cluster.ScaledBy(s.HPAs[0].HPA, measured); w != nil {
			s.Workloads = []Workload{{w, s.Findings}}
		}
	}
	return s
}

// SurveyNodes keeps the order of the nodes.
func SurveyNodes(cluster *measure.Cluster, measured []*measure.Node) *Survey {
	s := &Survey{Cluster: cluster}
	s.Nodes = sifted(s, nodes(measured))
	s.Findings = All(s.Nodes)
	return s
}

// SurveyControlPlane has one component, or with no name all.
func SurveyControlPlane(cluster *measure.Cluster, only snapshot.Component) *Survey {
	s := &Survey{Cluster: cluster}
	s.Components = sifted(s, components(cluster.Components(only)))
	s.Findings = All(s.Components)
	return s
}

// SurveyPaste has all that a paste holds. budget is for its nodes, or nil.
func SurveyPaste(cluster *measure.Cluster, given measure.Given, budget *int64) *Survey {
	facts, s := cluster.Facts, &Survey{Cluster: cluster}
	hpas, pods, tables := cluster.HPAs(facts.HPAs), cluster.Pods(facts.Pods, "", nil), cluster.Listings(given)
	s.Compared = cluster.Compare(hpas, pods, tables)
	s.HPAs = worstHPAsFirst(sifted(s, HPAs(hpas)))
	s.Listings = sifted(s, listings(tables))
	s.Cgroups = sifted(s, cgroups(cluster.Cgroups(given)))
	s.Nodes = sifted(s, nodes(cluster.Nodes(facts.Nodes, budget)))
	s.Pods = worstPodsFirst(sifted(s, Pods(pods)))
	var supplies []*measure.Supply
	for _, w := range facts.Workloads {
		supplies = append(supplies, cluster.Supply(w.Object))
	}
	s.Findings = Merge(s.Heeded(refusalsApartFrom(hpas, supplies)),
		All(s.HPAs), All(Leading(s.Listings)), All(Leading(s.Cgroups)), All(s.Nodes), ofPods(s.Pods))
	return s
}

// Leading are the listings or cgroups of a paste that get a sentence and findings. The rest only get figures.
func Leading[S Listing | Cgroup](subjects []S) []S {
	const most = 20
	return subjects[:min(len(subjects), most)]
}

// PodsWorstFirst are the pods of the workloads or else of the HPAs, in their order.
func (s *Survey) PodsWorstFirst() (pods []*snapshot.Pod) {
	place := map[*measure.Pod]int{}
	for i, w := range s.Workloads {
		for _, p := range w.Members {
			place[p] = i
		}
	}
	byWorkload := func(x, y Pod) int { return cmp.Compare(place[x.Pod], place[y.Pod]) }
	for _, p := range slices.SortedStableFunc(slices.Values(s.Pods), byWorkload) {
		pods = append(pods, p.Pod.Pod)
	}
	if len(pods) > 0 {
		return pods
	}
	seen := map[*snapshot.Pod]bool{}
	for _, h := range s.HPAs {
		for _, pod := range h.Selected {
			if !seen[pod] {
				seen[pod], pods = true, append(pods, pod)
			}
		}
	}
	return pods
}

// NodesWorstFirst are in the order of the view.
func (s *Survey) NodesWorstFirst() (nodes []*measure.Node) {
	for _, n := range WorstNodesFirst(s.Nodes) {
		nodes = append(nodes, n.Node)
	}
	return nodes
}
