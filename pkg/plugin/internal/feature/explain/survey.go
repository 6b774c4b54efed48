package explain

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Checks are the feature's findings, and the core findings that it also reports on what only a paste shows.
var Checks = check.Family{Title: "Pasted text", Checks: []*check.Check{
	nodeSteal, nodeIOWait, nodeKernelTime, machineSaturated,
	likelyStartupSpike, pastedFlapping, starvedCgroup, processAboveOneCore,
}}

var registry = check.Core.With(Checks)

type (
	checkedListing = check.Result[*Listing]
	checkedCgroup  = check.Result[cgroup]
)

// survey is all that a paste holds, measured and checked.
type survey struct {
	*check.Survey
	pasted   *found.Pasted
	rollouts []measure.Rollout
	Listings []checkedListing
	Cgroups  []checkedCgroup
	// Compared is the paste's one workload if the text gives several percentages of it, or else nil.
	Compared *Compared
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
	s.Compared = compareFigures(s, hpas, pods, listings)

	s.HPAs = check.WorstHPAsFirst(check.Each(s.Survey, hpas, s.checkHPA))
	s.Listings = check.Each(s.Survey, listings, checkListing)
	s.Cgroups = check.Each(s.Survey, measureCgroups(cluster, pasted.Cgroups, given), checkCgroup)
	s.Nodes = check.Each(s.Survey, nodes, func(n *measure.Node) check.Findings { return registry.Run(n) })
	s.Pods = check.WorstPodsFirst(check.Each(s.Survey, pods, s.checkPod))
	supplies := slicex.Map(facts.Workloads, func(w *snapshot.Workload) *measure.AdmissionFailure { return cluster.AdmissionFailure(w.Object) })
	s.Findings = check.Merge(
		s.DropIgnored(check.AdmissionFailuresApartFrom(hpas, supplies)),
		check.All(s.HPAs),
		check.All(firstFew(s.Listings)),
		check.All(firstFew(s.Cgroups)),
		check.All(s.Nodes),
		check.OfPods(s.Pods),
	)
	return s
}

func (s *survey) checkHPA(h *measure.HPA) check.Findings {
	history := s.historyOf(h)
	likely := s.peakAroundRollout(history)
	if s.Compared != nil && s.Compared.Startup != nil {
		likely = s.Compared.Startup
	}
	if likely == nil {
		return registry.HPA(h, history)
	}
	return registry.HPA(h, history, startingObject{h.ID(), likely})
}

// checkPod does not call a pod hot that is likely starting up, since that explains its usage.
func (s *survey) checkPod(p *measure.Pod) check.Findings {
	likely := likelyStartupOf(p, s.pasted.Appeared[p.Key])
	if likely == nil {
		return registry.Pod(p)
	}
	var related []check.Subject
	if p.Startup == nil {
		related = append(related, startingObject{p.ID(), likely})
	}
	return registry.Pod(p, related...).Where(func(f *check.Finding) bool { return f.Check != check.HotReplica })
}

// firstFew returns the listings or cgroups that get a sentence and findings. The rest only get figures.
func firstFew[T any](all []T) []T {
	const most = 20
	return all[:min(len(all), most)]
}
