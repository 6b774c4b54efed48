package check

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Survey holds the subjects that one request is about, each with its findings.
type Survey struct {
	Cluster *measure.Cluster
	// Workloads are ordered worst first. A pod that the user picked by name counts as a workload of its own.
	Workloads []Workload
	Pods      []Pod
	HPAs      []HPA
	Timelines []Timeline
	Nodes     []Node
	// Findings are the findings that the answer lists, worst first.
	Findings Findings
	// Hypothetical is true if the facts were changed for a what-if. The status that the controllers wrote then no
	// longer matches the facts.
	Hypothetical bool

	ignored Findings
}

// SurveyPods checks the pods, their workloads, and the HPAs that select them. focus is the name of the container that
// the user asked about, or empty.
func SurveyPods(cluster *measure.Cluster, found snapshot.Found, focus string, past timeline.List) *Survey {
	measured := cluster.Pods(found.Pods, focus, past)
	workloads := cluster.Workloads(found.Groups, measured)
	hpas := cluster.SelectingHPAs(measured...)
	for _, w := range workloads {
		if len(w.Members) == 0 && w.HPA != nil && !slices.Contains(hpas, w.HPA) {
			hpas = append(hpas, w.HPA)
		}
	}
	selectsPods := func(h *measure.HPA) bool { return len(h.Selected) > 0 }
	hpas = append(hpas, slices.DeleteFunc(cluster.HPAs(found.HPAsWithoutWorkload), selectsPods)...)

	s := &Survey{Cluster: cluster}
	s.Pods = WorstPodsFirst(Each(s, measured, checkPod))
	s.checkHPAs(hpas, past)
	failures := slicex.Map(workloads, func(w *measure.Workload) *measure.AdmissionFailure { return w.AdmissionFailure })
	refusals := s.DropIgnored(AdmissionFailuresApartFrom(hpas, failures))
	s.Findings = Merge(refusals, OfPods(s.Pods), All(s.HPAs)).withPast(s.Timelines)
	s.Workloads = s.Findings.byWorkload(workloads)
	return s
}

func checkPod(p *measure.Pod) Findings { return Core.Pod(p) }

// checkHPAs checks the HPAs and the timelines, and adds the results to the survey with the worst HPA first.
func (s *Survey) checkHPAs(hpas []*measure.HPA, past timeline.List) {
	s.HPAs = WorstHPAsFirst(Each(s, hpas, func(h *measure.HPA) Findings { return Core.HPA(h) }))
	s.Timelines = Each(s, past, Core.Timeline)
}

// AdmissionFailuresApartFrom returns the findings for the admission failures. It leaves out the failures that one of
// the HPAs already reports.
func AdmissionFailuresApartFrom(hpas []*measure.HPA, failures []*measure.AdmissionFailure) (findings Findings) {
	reported := map[*measure.AdmissionFailure]bool{}
	for _, h := range hpas {
		reported[h.AdmissionFailure] = true
	}
	for _, failure := range failures {
		if !reported[failure] {
			reported[failure] = true
			findings = append(findings, Core.AdmissionFailures(failure)...)
		}
	}
	return findings
}

// SurveyHPAs checks the HPAs, and adds the findings about their pods that explain an HPA's reading. If there is only
// one HPA, the survey also has its workload.
func SurveyHPAs(cluster *measure.Cluster, hpas []*snapshot.HPA, focus string, past timeline.List) *Survey {
	s := &Survey{Cluster: cluster}
	s.checkHPAs(cluster.HPAs(hpas), past)
	measured := cluster.Pods(cluster.PodsSelectedBy(hpas), focus, past)
	var explaining Findings
	for _, p := range measured {
		relevant := Core.Pod(p).Where(func(f *Finding) bool { return f.Check.ExplainsHPA })
		explaining = append(explaining, s.DropIgnored(relevant)...)
	}
	s.Findings = Merge(All(s.HPAs), oncePerWorkload(explaining, len(measured) > 1)).withPast(s.Timelines)
	if len(hpas) == 1 {
		if w := cluster.ScaledBy(s.HPAs[0].Subject, measured); w != nil {
			s.Workloads = []Workload{{w, s.Findings}}
		}
	}
	return s
}

// SurveyNodes checks the nodes, and keeps them in the given order.
func SurveyNodes(cluster *measure.Cluster, measured []*measure.Node) *Survey {
	s := &Survey{Cluster: cluster}
	s.Nodes = Each(s, measured, func(n *measure.Node) Findings { return Core.Run(n) })
	s.Findings = All(s.Nodes)
	return s
}

// Present returns a copy of the survey without the findings that only the history shows.
func (s *Survey) Present() *Survey {
	if len(s.Timelines) == 0 {
		return s
	}
	isPresent := func(f *Finding) bool { return !f.Past }
	present := *s
	present.Findings, present.ignored = s.Findings.Where(isPresent), s.ignored.Where(isPresent)
	present.Workloads = slicex.Map(s.Workloads, func(w Workload) Workload {
		return Workload{w.Subject, w.Where(isPresent)}
	})
	return &present
}

// Retract removes the findings about pods that better evidence has replaced.
func (s *Survey) Retract(isReplaced func(*Finding) bool) {
	stands := func(f *Finding) bool { return !isReplaced(f) }
	s.Findings = s.Findings.Where(stands)
	for i := range s.Pods {
		s.Pods[i].Findings = s.Pods[i].Where(stands)
	}
	for i := range s.Workloads {
		s.Workloads[i].Findings = s.Workloads[i].Where(stands)
	}
}

// DropIgnored returns the findings that are not ignored. It stores the ignored findings in the survey.
func (s *Survey) DropIgnored(findings Findings) (kept Findings) {
	for _, f := range findings {
		if f.IsIgnored(s.Cluster.Facts) {
			s.ignored = append(s.ignored, f)
		} else {
			kept = append(kept, f)
		}
	}
	return kept
}

// Ignored returns the ignored findings, merged and ordered as the answer would otherwise have listed them.
func (s *Survey) Ignored() Findings {
	aboutPods := s.ignored.Where(func(f *Finding) bool { return f.Pod != nil })
	others := s.ignored.Where(func(f *Finding) bool { return f.Pod == nil })
	return Merge(oncePerWorkload(aboutPods, len(s.Pods) != 1), others)
}

// PodsWorstFirst returns the pods, ordered first by their workloads and then worst first. If the survey checked no
// pods, it returns the pods that its HPAs select, in the order of the HPAs.
func (s *Survey) PodsWorstFirst() (pods []*snapshot.Pod) {
	rank := map[*measure.Pod]int{}
	for i, w := range s.Workloads {
		for _, p := range w.Subject.Members {
			rank[p] = i
		}
	}
	byWorkload := func(x, y Pod) int { return cmp.Compare(rank[x.Subject], rank[y.Subject]) }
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
				seen[pod] = true
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// NodesWorstFirst returns the nodes in the order in which the output lists them.
func (s *Survey) NodesWorstFirst() (nodes []*measure.Node) {
	for _, n := range WorstNodesFirst(s.Nodes) {
		nodes = append(nodes, n.Subject)
	}
	return nodes
}
