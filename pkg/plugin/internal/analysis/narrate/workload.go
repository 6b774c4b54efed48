package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// workloadViews returns the report form of each workload, with the reason why it needs attention, if it does. Those
// workloads come first.
func workloadViews(workloads []check.Workload) (views []report.Workload) {
	for _, w := range workloads {
		v := w.Subject.View
		v.Findings, v.Severity = w.IDs(), w.Worst()
		if causes := w.Causes(); len(causes) > 0 {
			v.Cause, v.Reason = causes[0].Check.ID, Headline(causes[0])
			if causes[0].HPA != nil && causes[0].AdmissionFailure == nil {
				v.Reason = "HPA: " + v.Reason
			}
		} else {
			v.Reason = worstRecentIssue(w.Subject.Recent).brief
		}
		views = append(views, v)
	}
	// The workloads with alarms are already first, so this puts the ones with only a recent issue right after them.
	return append(slicex.Filter(views, needsAttention), slices.DeleteFunc(views, needsAttention)...)
}

func needsAttention(w report.Workload) bool { return w.Reason != "" }

// workloadUsage returns the first sentence of the answer about one workload: its CPU usage, or why it has none.
func workloadUsage(w *measure.Workload, pods []check.Pod, now time.Time) string {
	name := w.Kind + " " + snapshot.Key{Namespace: w.Namespace, Name: w.Name}.String()
	switch {
	case w.Successor != nil && w.View.Replicas == 0:
		return fmt.Sprintf("%s is at 0 replicas, and only provides the template. %s runs the pods: ask for %s.",
			name, w.Successor, w.Successor.TypeName())
	case len(pods) == 1 && (w.Kind == snapshot.PodKind.Kind || pods[0].Subject.View.Template):
		return PodUsage(pods[0], "pod "+pods[0].Subject.String())
	case len(w.Serving) == 0 && len(pods) > 0:
		return fmt.Sprintf("%s has no running pod, so it uses no CPU now: its %s ended.",
			name, words.Count(len(pods), "pod")+words.Pick(len(pods), " has", " have"))
	case len(pods) == 0:
		return name + " has no pods, so there is no CPU usage to show."
	case len(pods) == 1:
		return name + ": " + podUsageClause(pods[0], "pod "+pods[0].Subject.Name)
	}
	return name + ": " + replicasUsage(w, now)
}

// replicasUsage states the usage of a workload's pods, such as "3 pods use 420m each (mean of 15s, read 4s ago)."
// During a rollout, it gives the old and the new pods separately.
func replicasUsage(w *measure.Workload, now time.Time) string {
	v := &w.View
	if v.Usage == nil {
		return "the CPU usage of its " + words.Count(v.Replicas, "pod") + " is unknown."
	}
	pods := words.Count(v.Replicas, "pod")
	total := ptr.Deref(ptr.Deref(w.Facts, snapshot.Workload{}).StatusReplicas, 0)
	if !w.Named && int(total) > v.Replicas {
		pods = fmt.Sprintf("%d of its %d pods", v.Replicas, total)
	}
	if v.SampledReplicas < v.Replicas {
		pods = fmt.Sprintf("of %s, the %d with a sample", pods, v.SampledReplicas)
	}
	usage := pods + " " + usesEach(v.SampledReplicas, *v.Usage)
	if isUneven(*v.Busiest.Usage, *v.Usage) {
		usage += " on average"
	}
	if len(v.Revisions) > 0 {
		usage = words.List(slicex.Map(v.Revisions, revisionUsage))
	}
	if focus := w.Serving[0].Focus; focus != "" {
		usage += " in container " + focus
	}
	return usage + sampleClause(v.WindowSeconds, v.Timestamp, now) + "."
}

// isUneven reports whether the busiest pod uses over 10% more than the mean, allowing one millicore for rounding.
func isUneven(busiest, mean int64) bool { return 10*busiest > 11*mean+10 }

func usesEach(pods int, mean int64) string {
	return words.Pick(pods, "uses ", "use ") + cpu.Format(mean) + words.Pick(pods, "", " each")
}

func revisionUsage(r report.Revision) string {
	pods := words.Count(r.Pods, string(r.Age)+" pod")
	if r.Usage == nil {
		return pods + words.Pick(r.Pods, " has", " have") + " no sample"
	}
	return pods + " " + usesEach(r.Pods, *r.Usage)
}

// workloadVerdict returns the paragraphs that follow the usage of one workload or pod. One has the pods' problems,
// other recent issues and what was not checked. The other has the HPA's decision, and comes first if the HPA has the
// worst problem.
func workloadVerdict(s *check.Survey, w *measure.Workload) []string {
	var hpa string
	var mentioned *check.Finding
	hpaFirst := false
	if i := slices.IndexFunc(s.HPAs, func(h check.HPA) bool { return h.Subject == w.HPA }); i >= 0 {
		h := s.HPAs[i]
		hpa = DescribeDecision("Its HPA", h)
		mentioned = causeOfMaxReplicas(h)
		hpaFirst = HasAlarm(h.Findings) && s.Findings.Causes()[0] == cmp.Or(h.Findings[0].Cause, h.Findings[0])
		if len(s.Pods) == 1 {
			hpa = words.Sentences(hpa, notCountedByHPA(s.Pods[0].Subject))
		}
	}
	pods := podProblems(s.Findings, mentioned, len(w.Serving))
	issue := worstRecentIssue(w.Recent).sentenceUnlessCovered(s.Findings)
	coverage := CoverageOf(s)
	closing := coverage.notChecked()
	node := describeFullNodes(w.Serving, w.Owner().ID())
	if !HasAlarm(s.Findings.Where(func(f *check.Finding) bool { return f.Check.HidesDemand })) {
		node = words.Sentences(describePressure(w.Serving), node)
	}
	switch {
	case HasAlarm(s.Findings) || issue != "":
	case len(s.Pods) == 1 && s.Pods[0].Subject.Focused().Usage != nil && len(s.Ignored()) == 0:
		pods = words.Sentences(UsageVsRequestAndLimit(s.Pods[0]), pods)
	case len(w.Serving) == 0 && w.Kind == snapshot.PodKind.Kind:
		closing = ""
	case pods == "":
		closing = coverage.AllClear("its")
	}
	state := words.Sentences(pods, node, issue, closing)
	if !HasAlarm(s.Findings) && !HasAlarm(s.Ignored()) {
		state = words.Sentences(state, presentAllClear(s.Pods))
	}
	if hpaFirst {
		return Paragraphs(hpa, state)
	}
	return Paragraphs(state, hpa)
}

// podProblems names the first two causes of alarms in the pods, after any admission failure. Without alarms, it names
// the findings that could still explain an alert or slow responses. It skips mentioned, a cause that another sentence
// names, which may be nil. podCount is passed to affectedPods.
func podProblems(findings check.Findings, mentioned *check.Finding, podCount int) string {
	causes := findings.Causes()
	if len(causes) == 0 {
		causes = findings.Where(isMildProblem)
	}
	causes = causes.Where(func(f *check.Finding) bool { return f.HPA == nil && f != mentioned })
	var refused string
	if len(causes) > 0 && causes[0].AdmissionFailure != nil {
		refused = words.Capitalized(causes[0].Figures.Describe().Caveat) + "."
		causes = causes[1:]
	}
	return words.Sentences(refused, headlineSentences(causes, podCount))
}

// headlineSentences turns the headlines of up to two causes into sentences. Causes with the same grammatical subject
// share one sentence.
func headlineSentences(causes check.Findings, podCount int) string {
	const maxCauses = 2
	causes = slices.CompactFunc(causes, func(x, y *check.Finding) bool { return Headline(x) == Headline(y) })
	causes = causes[:min(len(causes), maxCauses)]
	switch {
	case len(causes) == 0:
		return ""
	case affectedPods(causes[0], podCount) == affectedPods(causes[len(causes)-1], podCount):
		subject := words.Capitalized(affectedPods(causes[0], podCount))
		return subject + " " + words.List(slicex.Map(causes, Headline)) + "."
	}
	return words.Sentences(slicex.Map(causes, func(f *check.Finding) string {
		return words.Capitalized(affectedPods(f, podCount)) + " " + Headline(f) + "."
	})...)
}

// affectedPods returns the grammatical subject for a finding's headline, such as "it", "each pod" or "pod api-0".
// podCount is the number of pods in the answer. With zero, the affected pods are always named or counted.
func affectedPods(f *check.Finding, podCount int) string {
	affected := max(len(f.Pods), 1)
	switch {
	case f.Pod == nil || podCount == 1:
		return "it"
	case affected == podCount:
		return "each pod"
	case affected == 1:
		return "pod " + f.Pod.Name
	default:
		return fmt.Sprintf("each of %d pods", affected)
	}
}
