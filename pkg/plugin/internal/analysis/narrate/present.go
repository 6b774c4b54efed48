package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// fullNodes names those of the pods' nodes that are full, the busiest first. Of a single one it also says what takes
// its CPU, unless that is the workload asked about, which may be empty.
func fullNodes(pods []*measure.Pod, asked kube.ObjectRef) string {
	var loads []*measure.NodeLoad
	seen := map[*measure.NodeLoad]bool{}
	for _, p := range pods {
		if p.Load.Full() && !seen[p.Load] {
			seen[p.Load], loads = true, append(loads, p.Load)
		}
	}
	slices.SortFunc(loads, func(x, y *measure.NodeLoad) int {
		return cmp.Or(cmp.Compare(*y.Busy(), *x.Busy()), cmp.Compare(x.Node, y.Node))
	})
	switch len(loads) {
	case 0:
		return ""
	case 1:
		state := words.Capitalized(phrase.NodeState(loads[0]))
		if takers := phrase.Takers(loads[0], kube.ObjectRef{}); len(takers) > 0 && !isAsked(takers[0], asked) {
			return state + ", with " + cpu.Format(takers[0].Usage) + " going to " + takers[0].Name + "."
		}
		return state + "."
	}
	names := slicex.Map(loads, func(l *measure.NodeLoad) string { return l.Node + " (" + words.Percent(*l.Busy()) + ")" })
	return fmt.Sprintf("%d nodes are full: %s.", len(loads), words.List(names))
}

func isAsked(taker phrase.Taker, asked kube.ObjectRef) bool {
	return asked.Name != "" && taker.Workload.ID() == asked
}

// stalled tells of high pressure that may be throttling or a wait for a CPU. It is empty if no pod has such.
func stalled(pods []*measure.Pod) string {
	var worst *report.Waiting
	var name string
	for _, p := range pods {
		if w := p.Stalled(); w != nil && (worst == nil || w.PercentOfTime > worst.PercentOfTime) {
			worst, name = w, p.Name
		}
	}
	if worst == nil {
		return ""
	}
	return fmt.Sprintf("%s could not run %s, because of its limit or its node.",
		words.Pick(len(pods), "It", "Pod "+name), phrase.PercentOfTime(worst))
}

// calmNow confirms what was measured of the present: that no pod is throttled, that none waits for a CPU, or both. It
// is empty if neither is known of each pod.
func calmNow(checked []check.Pod) string {
	pods := slicex.Filter(MeasuredOf(checked), ShouldHaveUsage)
	if slices.ContainsFunc(pods, isDown) {
		return ""
	}
	throttling, waiting := worstThrottling(pods), worstWaiting(pods)
	var clauses []string
	var window float64
	unthrottled := throttling != nil && throttling.PercentOfPeriods < measure.ThrottledInfoPercent
	if unthrottled {
		clause := words.Pick(len(pods), "it was not throttled", "no pod was throttled")
		if throttling.PercentOfPeriods >= 1 {
			clause += " much"
		}
		clauses, window = append(clauses, clause), *throttling.WindowSeconds
	}
	if waiting != nil && !measure.Waits(waiting) {
		clause := words.Pick(len(pods), "it did not wait long for a CPU", "no pod waited long for a CPU")
		clauses, window = append(clauses, clause), shorter(window, waiting.WindowSeconds)
	}
	if len(clauses) == 0 {
		return ""
	}
	var earlier string
	if unthrottled && *throttling.LifetimePercentOfPeriods >= measure.ThrottledInfoPercent {
		earlier = fmt.Sprintf("Earlier %s throttled, in %s of the periods since it started.",
			words.Pick(len(pods), "it was", "one was"), words.Percent(*throttling.LifetimePercentOfPeriods))
	}
	return words.Sentences("Over the last "+words.Seconds(window)+", "+words.All(clauses, "and")+".", earlier)
}

// worstThrottling has the highest figures and the shortest window of the limited pods. It is nil if there are none,
// or the present of one is unknown.
func worstThrottling(pods []*measure.Pod) *report.Throttling {
	var percent, lifetime, window float64
	for _, p := range slicex.Filter(pods, func(p *measure.Pod) bool { return len(p.Limited()) > 0 && !p.Unlimited() }) {
		t := p.Focused().Throttling
		if t == nil || t.WindowSeconds == nil || p.ThrottlingUnknown() {
			return nil
		}
		percent, window = max(percent, t.PercentOfPeriods), shorter(window, *t.WindowSeconds)
		lifetime = max(lifetime, ptr.Deref(t.LifetimePercentOfPeriods, 0))
	}
	if window == 0 {
		return nil
	}
	return &report.Throttling{PercentOfPeriods: percent, LifetimePercentOfPeriods: &lifetime, WindowSeconds: &window}
}

// worstWaiting has the highest figure and the shortest window of the pods. It is nil unless each has one of the
// present.
func worstWaiting(pods []*measure.Pod) (worst *report.Waiting) {
	for _, p := range pods {
		w := p.Focused().Waiting
		if w == nil || w.SinceStart {
			return nil
		}
		worst = cmp.Or(worst, &report.Waiting{})
		worst.PercentOfTime = max(worst.PercentOfTime, w.PercentOfTime)
		worst.WindowSeconds = shorter(worst.WindowSeconds, w.WindowSeconds)
	}
	return worst
}

// shorter takes zero for no window yet.
func shorter(window, other float64) float64 { return min(cmp.Or(window, other), other) }

// mildProblems counts the pods of a list whose info findings contradict an all-clear. It is empty if none has one.
func mildProblems(pods []check.Pod) string {
	var ids []string
	count := 0
	for _, p := range pods {
		mild := p.Where(isMildProblem)
		count += min(len(mild), 1)
		for _, id := range mild.IDs() {
			if !slices.Contains(ids, string(id)) {
				ids = append(ids, string(id))
			}
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("There is no warning, but %s %s worth a look (%s).",
		words.Count(count, "pod"), words.Pick(count, "is", "are"), words.List(ids))
}

// isMildProblem reports whether a finding may explain an alert or a delay, even if it is only info.
func isMildProblem(f *check.Finding) bool { return f.Check.ExplainsHPA || f.Check.HoldsBack }

// neighbors adds a gap where a node is full or a pod waits, and who else runs there is unknown.
func (g *Gaps) neighbors(pods []*measure.Pod) {
	lacking := FactsWhere(pods, func(p *measure.Pod) bool { return p.Load != nil && !p.Load.Complete && !p.Pending })
	if lacking = g.explain(snapshot.TopicNeighbors, lacking); len(lacking) > 0 {
		nodes := nodesOf(lacking)
		g.Add("who else uses the CPU of "+words.Pick(len(nodes), "node ", "nodes ")+words.List(nodes),
			"not all of the pods there are known", `Run "kubectl cpuwhy node" with its name.`)
	}
}
