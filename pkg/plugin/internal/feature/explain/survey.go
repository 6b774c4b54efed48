package explain

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Checks has the checks of explain: its own findings, and the core findings that it extends to what only a paste shows.
var Checks = check.Family{Title: "Pasted text", Checks: []*check.Check{
	nodeSteal, nodeIOWait, nodeKernelTime, machineSaturated,
	likelyStartupSpike, pastedFlapping, starvedCgroup, processAboveOneCore,
}}

var registry = check.Core.With(Checks)

type (
	checkedListing = check.Result[*listing]
	checkedCgroup  = check.Result[cgroup]
)

// survey holds everything in a paste, measured and checked.
type survey struct {
	*check.Survey
	pasted   *found.Pasted
	rollouts []measure.Rollout
	listings []checkedListing
	cgroups  []checkedCgroup
	// comparison is nil unless the paste is about one workload and gives several percentages for it.
	comparison *comparison
}

func newSurvey(analyzer analysis.Analyzer, facts *snapshot.Index, pasted *found.Pasted, given Given) *survey {
	addReportedThrottling(facts.Pods, pasted.Alerts)
	addRecommendations(facts, pasted)
	for i := range pasted.Cgroups {
		analyzer.Judge(facts).MarkCgroup(&pasted.Cgroups[i].Cgroup)
	}
	cluster := analyzer.Measure(facts)
	s := &survey{Survey: &check.Survey{Cluster: cluster}, pasted: pasted, rollouts: measure.RolloutsIn(facts.Events)}

	hpas := cluster.HPAs(facts.HPAs)
	pods := cluster.Pods(facts.Pods, "", nil)
	listings := measureListings(cluster, pasted, given)
	nodes := cluster.Nodes(facts.Nodes, analyzer.NodeBudget)
	s.comparison = compareFigures(s, hpas, pods, listings)

	s.HPAs = check.WorstHPAsFirst(check.Each(s.Survey, hpas, s.checkHPA))
	s.listings = check.Each(s.Survey, listings, checkListing)
	s.cgroups = check.Each(s.Survey, measureCgroups(cluster, pasted.Cgroups, given), checkCgroup)
	s.Nodes = check.Each(s.Survey, nodes, func(n *measure.Node) check.Findings { return registry.Run(n) })
	s.Pods = check.WorstPodsFirst(check.Each(s.Survey, pods, s.checkPod))
	admissionFailures := slicex.Map(facts.Workloads, func(w *snapshot.Workload) *measure.AdmissionFailure {
		return cluster.AdmissionFailure(w.Object)
	})
	s.Findings = check.Merge(
		s.DropIgnored(check.AdmissionFailuresApartFrom(hpas, admissionFailures)),
		check.All(s.HPAs),
		check.All(firstFew(s.listings)),
		check.All(firstFew(s.cgroups)),
		check.All(s.Nodes),
		check.OfPods(s.Pods),
	)
	return s
}

// checkHPA runs the checks on an HPA, on its history, and on any start-up spike that the paste points to.
func (s *survey) checkHPA(h *measure.HPA) check.Findings {
	history := s.historyOf(h)
	likely := s.peakAroundRollout(history)
	if s.comparison != nil && s.comparison.startup != nil {
		likely = s.comparison.startup
	}
	if likely == nil {
		return registry.HPA(h, history)
	}
	return registry.HPA(h, history, startingObject{h.ID(), likely})
}

// checkPod runs the checks on a pod. A pod that is likely starting up gets no hot-replica finding, since the start-up
// explains its usage.
func (s *survey) checkPod(p *measure.Pod) check.Findings {
	likely := likelyStartupOf(p, s.pasted.NewPods[p.Key])
	if likely == nil {
		return registry.Pod(p)
	}
	var related []check.Subject
	if p.Startup == nil {
		related = append(related, startingObject{p.ID(), likely})
	}
	return registry.Pod(p, related...).Where(func(f *check.Finding) bool { return f.Check != check.HotReplica })
}

// firstFew returns the listings or cgroups that get a sentence and findings. The report has only the figures of the
// rest.
func firstFew[T any](all []T) []T {
	const maxChecked = 20
	return all[:min(len(all), maxChecked)]
}
