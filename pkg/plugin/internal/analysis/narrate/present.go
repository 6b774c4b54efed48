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

// describeFullNodes names the full nodes on which the pods run, the busiest first. If only one is full, it also names
// that node's top consumer, unless that is the workload that the user asked about. asked may be empty. It returns "" if
// no node is full.
func describeFullNodes(pods []*measure.Pod, asked kube.ObjectRef) string {
	var loads []*measure.NodeLoad
	seen := map[*measure.NodeLoad]bool{}
	for _, p := range pods {
		if p.Load.Full() && !seen[p.Load] {
			seen[p.Load] = true
			loads = append(loads, p.Load)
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
		top := phrase.TopConsumers(loads[0], snapshot.Object{})
		if len(top) > 0 && !isAskedWorkload(top[0], asked) {
			return state + ", with " + cpu.Format(top[0].Usage) + " going to " + top[0].Name + "."
		}
		return state + "."
	}
	names := slicex.Map(loads, func(l *measure.NodeLoad) string {
		return l.Node + " (" + words.Percent(*l.Busy()) + ")"
	})
	return fmt.Sprintf("%d nodes are full: %s.", len(loads), words.List(names))
}

func isAskedWorkload(consumer phrase.TopConsumer, asked kube.ObjectRef) bool {
	return asked.Name != "" && consumer.Workload.ID() == asked
}

// describePressure describes the pod with the highest CPU pressure, among the pods for which it is unknown whether the
// limit or the node causes that pressure. It returns "" if there is no such pod.
func describePressure(pods []*measure.Pod) string {
	var worst *report.Waiting
	var name string
	for _, p := range pods {
		if w := p.UnexplainedPressure(); w != nil && (worst == nil || w.PercentOfTime > worst.PercentOfTime) {
			worst, name = w, p.Name
		}
	}
	if worst == nil {
		return ""
	}
	return fmt.Sprintf("%s could not run %s, because of its limit or its node.",
		words.Pick(len(pods), "It", "Pod "+name), phrase.PercentOfTime(worst))
}

// negligibleThrottledPercent is the percentage of throttled periods below which a pod is called "not throttled"
// rather than "not throttled much".
const negligibleThrottledPercent = 1

// presentAllClear confirms that in the latest measurement no pod was throttled, no pod waited long for a CPU, or both.
// It makes each claim only if it has a present figure for every pod concerned, and returns "" if it can make neither.
func presentAllClear(checked []check.Pod) string {
	pods := slicex.Filter(MeasuredPods(checked), ShouldHaveUsage)
	if slices.ContainsFunc(pods, hasWaitingContainer) {
		return ""
	}
	throttling, waiting := worstThrottling(pods), worstWaiting(pods)
	var clauses []string
	var window float64
	unthrottled := throttling != nil && throttling.PercentOfPeriods < measure.ThrottledInfoPercent
	if unthrottled {
		clause := words.Pick(len(pods), "it was not throttled", "no pod was throttled")
		if throttling.PercentOfPeriods >= negligibleThrottledPercent {
			clause += " much"
		}
		clauses = append(clauses, clause)
		window = *throttling.WindowSeconds
	}
	if waiting != nil && !measure.Waits(waiting) {
		clause := words.Pick(len(pods), "it did not wait long for a CPU", "no pod waited long for a CPU")
		clauses = append(clauses, clause)
		window = shorterWindow(window, waiting.WindowSeconds)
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

// worstThrottling returns the highest throttling percentages and the shortest window among the pods that have a limit.
// It returns nil if no pod has a limit, or if the present throttling of any such pod is unknown.
func worstThrottling(pods []*measure.Pod) *report.Throttling {
	var percent, lifetime, window float64
	hasLimit := func(p *measure.Pod) bool { return len(p.Limited()) > 0 && !p.Unlimited() }
	for _, p := range slicex.Filter(pods, hasLimit) {
		t := p.Focused().Throttling
		if t == nil || t.WindowSeconds == nil || p.ThrottlingUnknown() {
			return nil
		}
		percent = max(percent, t.PercentOfPeriods)
		window = shorterWindow(window, *t.WindowSeconds)
		lifetime = max(lifetime, ptr.Deref(t.LifetimePercentOfPeriods, 0))
	}
	if window == 0 {
		return nil
	}
	return &report.Throttling{PercentOfPeriods: percent, LifetimePercentOfPeriods: &lifetime, WindowSeconds: &window}
}

// worstWaiting returns the highest percentage of time that a pod waited for a CPU, with the shortest window among the
// pods. It returns nil unless every pod has a figure for the present.
func worstWaiting(pods []*measure.Pod) (worst *report.Waiting) {
	for _, p := range pods {
		w := p.Focused().Waiting
		if w == nil || w.SinceStart {
			return nil
		}
		worst = cmp.Or(worst, &report.Waiting{})
		worst.PercentOfTime = max(worst.PercentOfTime, w.PercentOfTime)
		worst.WindowSeconds = shorterWindow(worst.WindowSeconds, w.WindowSeconds)
	}
	return worst
}

// shorterWindow returns the shorter of two windows. A zero first window means that none has been seen yet.
func shorterWindow(window, other float64) float64 { return min(cmp.Or(window, other), other) }

// mildProblems counts the pods with a finding that is no alarm but still rules out an all-clear, and lists those
// findings' ids. It returns "" if no pod has such a finding.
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

// isMildProblem reports whether a finding could explain an alert or slow responses, even if its severity is only info.
func isMildProblem(f *check.Finding) bool { return f.Check.ExplainsHPA || f.Check.HidesDemand }
