package check

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Survey is the subjects that one request is about, each with its findings.
type Survey struct {
	Cluster *measure.Cluster
	// Workloads are worst first. A pod that was picked by name stands for itself.
	Workloads []Workload
	Pods      []Pod
	HPAs      []HPA
	Timelines []Timeline
	Nodes     []Node
	// Findings are those that the answer lists, worst first.
	Findings Findings
	// Hypothetical is true if the facts were changed for a what-if. The controllers' status then describes other facts.
	Hypothetical bool

	ignored Findings
}

// SurveyPods checks the pods, their workloads, and the HPAs that select them. The focus may name a container.
func SurveyPods(cluster *measure.Cluster, found snapshot.Found, focus string, past timeline.List) *Survey {
	measured := cluster.Pods(found.Pods, focus, past)
	workloads := cluster.Workloads(found.Groups, measured)
	hpas := cluster.SelectingHPAs(measured...)
	for _, w := range workloads {
		if len(w.Members) == 0 && w.HPA != nil && !slices.Contains(hpas, w.HPA) {
			hpas = append(hpas, w.HPA)
		}
	}
	countsPods := func(h *measure.HPA) bool { return len(h.Selected) > 0 }
	hpas = append(hpas, slices.DeleteFunc(cluster.HPAs(found.Strays), countsPods)...)

	s := &Survey{Cluster: cluster}
	s.Pods = WorstPodsFirst(Each(s, measured, checkPod))
	s.checkHPAs(hpas, past)
	supplies := slicex.Map(workloads, func(w *measure.Workload) *measure.AdmissionFailure { return w.AdmissionFailure })
	s.Findings = Merge(s.DropIgnored(AdmissionFailuresApartFrom(hpas, supplies)), OfPods(s.Pods), All(s.HPAs)).withPast(s.Timelines)
	s.Workloads = s.Findings.byWorkload(workloads)
	return s
}

func checkPod(p *measure.Pod) Findings { return Core.Pod(p) }

// checkHPAs adds the HPAs, worst first, and the timelines.
func (s *Survey) checkHPAs(hpas []*measure.HPA, past timeline.List) {
	s.HPAs = WorstHPAsFirst(Each(s, hpas, func(h *measure.HPA) Findings {
		if own := past.OfHPA(h.HPA); own != nil {
			return Core.HPA(h, own)
		}
		return Core.HPA(h)
	}))
	s.Timelines = Each(s, past, func(t *timeline.Timeline) Findings { return Core.Run(t) })
}

// AdmissionFailuresApartFrom leaves out the workloads whose HPA has that finding already.
func AdmissionFailuresApartFrom(hpas []*measure.HPA, supplies []*measure.AdmissionFailure) (findings Findings) {
	told := map[*measure.AdmissionFailure]bool{}
	for _, h := range hpas {
		told[h.AdmissionFailure] = true
	}
	for _, supply := range supplies {
		if !told[supply] {
			told[supply], findings = true, append(findings, Core.AdmissionFailures(supply)...)
		}
	}
	return findings
}

// SurveyHPAs has the HPAs, worst first, and those findings about their pods that explain a reading.
// A single HPA has its workload too.
func SurveyHPAs(cluster *measure.Cluster, hpas []*snapshot.HPA, focus string, past timeline.List) *Survey {
	s := &Survey{Cluster: cluster}
	s.checkHPAs(cluster.HPAs(hpas), past)
	measured := cluster.Pods(cluster.PodsSelectedBy(hpas), focus, past)
	var explaining Findings
	for _, p := range measured {
		explaining = append(explaining, s.DropIgnored(Core.Pod(p).Where(func(f *Finding) bool { return f.Check.ExplainsHPA }))...)
	}
	s.Findings = Merge(All(s.HPAs), oncePerWorkload(explaining, len(measured) > 1)).withPast(s.Timelines)
	if len(hpas) == 1 {
		if w := cluster.ScaledBy(s.HPAs[0].Subject, measured); w != nil {
			s.Workloads = []Workload{{w, s.Findings}}
		}
	}
	return s
}

// SurveyNodes keeps the order of the nodes.
func SurveyNodes(cluster *measure.Cluster, measured []*measure.Node) *Survey {
	s := &Survey{Cluster: cluster}
	s.Nodes = Each(s, measured, func(n *measure.Node) Findings { return Core.Run(n) })
	s.Findings = All(s.Nodes)
	return s
}

// PodsWorstFirst are the pods of the workloads or else of the HPAs, in their order.
func (s *Survey) PodsWorstFirst() (pods []*snapshot.Pod) {
	place := map[*measure.Pod]int{}
	for i, w := range s.Workloads {
		for _, p := range w.Subject.Members {
			place[p] = i
		}
	}
	byWorkload := func(x, y Pod) int { return cmp.Compare(place[x.Subject], place[y.Subject]) }
	for _, p := range slices.SortedStableFunc(slices.Values(s.Pods), byWorkload) {
		pods = append(pods, p.Subject.Pod)
	}
	if len(pods) > 0 {
		return pods
	}
	seen := map[*snapshot.Pod]bool{}
	for _, h := range s.HPAs {
		for _, pod := range h.Subject.Selected {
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
		nodes = append(nodes, n.Subject)
	}
	return nodes
}
