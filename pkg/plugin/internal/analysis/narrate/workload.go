package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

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
			v.Reason = troubleOf(w.Subject.Recent).brief
		}
		views = append(views, v)
	}
	// Trouble that is no finding comes after the alarms, which are first already.
	return append(slicex.Filter(views, needsAttention), slices.DeleteFunc(views, needsAttention)...)
}

func needsAttention(w report.Workload) bool { return w.Reason != "" }

// workloadUse opens the view of one workload.
func workloadUse(w check.Workload, pods []check.Pod, now time.Time) string {
	name := w.Subject.Kind + " " + snapshot.Key{Namespace: w.Subject.Namespace, Name: w.Subject.Name}.String()
	switch {
	case w.Subject.Successor != nil && w.Subject.View.Replicas == 0:
		return fmt.Sprintf("%s rests at 0 and only lends its template. %s runs the pods: ask for %s.",
			name, w.Subject.Successor, w.Subject.Successor.TypeName())
	case len(pods) == 1 && (w.Subject.Kind == snapshot.PodKind.Kind || pods[0].Subject.View.Template):
		return PodUsage(pods[0], pods[0].Subject.String())
	case len(w.Subject.Serving) == 0 && len(pods) > 0:
		return fmt.Sprintf("%s has no running pod, so it uses no CPU now: its %s ended.",
			name, words.Count(len(pods), "pod")+words.Pick(len(pods), " has", " have"))
	case len(pods) == 0:
		return name + " has no pods, so there is no CPU use to show."
	case len(pods) == 1:
		use := PodUsage(pods[0], "pod "+pods[0].Subject.Name)
		return name + ": " + strings.ToLower(use[:1]) + use[1:]
	}
	return name + ": " + podsUse(w, now)
}

// podsUse is "3 pods use 420m each (mean of 15s, read 4s ago).", with each side of a rollout on its own.
func podsUse(w check.Workload, now time.Time) string {
	v := &w.Subject.View
	if v.Usage == nil {
		return "the CPU use of its " + words.Count(v.Replicas, "pod") + " is unknown."
	}
	pods := words.Count(v.Replicas, "pod")
	total := ptr.Deref(ptr.Deref(w.Subject.Facts, snapshot.Workload{}).StatusReplicas, 0)
	if !w.Subject.Named && int(total) > v.Replicas {
		pods = fmt.Sprintf("%d of its %d pods", v.Replicas, total)
	}
	if v.SampledReplicas < v.Replicas {
		pods = fmt.Sprintf("of %s, the %d with a sample", pods, v.SampledReplicas)
	}
	use := pods + " " + usesEach(v.SampledReplicas, *v.Usage)
	if 10**v.Busiest.Usage > 11**v.Usage+10 {
		use += " on average"
	}
	if len(v.Revisions) > 0 {
		use = words.List(slicex.Map(v.Revisions, revisionUse))
	}
	if focus := w.Subject.Serving[0].Focus; focus != "" {
		use += " in container " + focus
	}
	return use + sampleClause(v.WindowSeconds, v.Timestamp, now) + "."
}

func usesEach(pods int, mean int64) string {
	return words.Pick(pods, "uses ", "use ") + cpu.Format(mean) + words.Pick(pods, "", " each")
}

func revisionUse(r report.Revision) string {
	pods := words.Count(r.Pods, string(r.Age)+" pod")
	if r.Usage == nil {
		return pods + words.Pick(r.Pods, " has", " have") + " no sample"
	}
	return pods + " " + usesEach(r.Pods, *r.Usage)
}

// verdict follows the use of one workload or pod: the causes, the HPA's decision, other trouble, and what is unknown.
func verdict(s *check.Survey, w check.Workload) []string {
	var hpa string
	var told *check.Finding
	hpaFirst := false
	if i := slices.IndexFunc(s.HPAs, func(h check.HPA) bool { return h.Subject == w.Subject.HPA }); i >= 0 {
		h := s.HPAs[i]
		hpa, told = Decision("Its HPA", h), causeOfDecision(h)
		hpaFirst = HasAlarm(h.Findings) && s.Findings.Causes()[0] == cmp.Or(h.Findings[0].Cause, h.Findings[0])
		if len(s.Pods) == 1 {
			hpa = words.Sentences(hpa, notCounted(s.Pods[0]))
		}
	}
	pods := podProblems(s.Findings, told, len(w.Subject.Serving))
	trouble, coverage := troubleOf(w.Subject.Recent).beside(s.Findings), CoverageOf(s)
	closing, node := coverage.notChecked(), fullNodes(w.Subject.Serving, w.Subject.Owner().ID())
	if !HasAlarm(s.Findings.Where(func(f *check.Finding) bool { return f.Check.HoldsBack })) {
		node = words.Sentences(stalled(w.Subject.Serving), node)
	}
	switch {
	case HasAlarm(s.Findings) || trouble != "":
	case len(s.Pods) == 1 && s.Pods[0].Subject.Focused().Usage != nil && len(s.Ignored()) == 0:
		pods = words.Sentences(CalmPod(s.Pods[0]), pods)
	case len(w.Subject.Serving) == 0 && w.Subject.Kind == snapshot.PodKind.Kind:
		closing = ""
	case pods == "":
		closing = coverage.AllClear("its")
	}
	state := words.Sentences(pods, node, trouble, closing)
	if !HasAlarm(s.Findings) && !HasAlarm(s.Ignored()) {
		state = words.Sentences(state, calmNow(s.Pods))
	}
	if hpaFirst {
		return Paragraphs(hpa, state)
	}
	return Paragraphs(state, hpa)
}

// podProblems names the first two causes in the pods, or else what may still explain an alert or a delay.
// told is a cause that another sentence names, or nil.
func podProblems(findings check.Findings, told *check.Finding, pods int) string {
	causes := findings.Causes()
	if len(causes) == 0 {
		causes = findings.Where(isMildProblem)
	}
	causes = causes.Where(func(f *check.Finding) bool { return f.HPA == nil && f != told })
	var refused string
	if len(causes) > 0 && causes[0].AdmissionFailure != nil {
		refused, causes = words.Capitalized(causes[0].Figures.Describe().Caveat)+".", causes[1:]
	}
	return words.Sentences(refused, headlines(causes, pods))
}

func headlines(causes check.Findings, pods int) string {
	const most = 2
	causes = slices.CompactFunc(causes, func(x, y *check.Finding) bool { return Headline(x) == Headline(y) })
	switch causes = causes[:min(len(causes), most)]; {
	case len(causes) == 0:
		return ""
	case whoHas(causes[0], pods) == whoHas(causes[len(causes)-1], pods):
		return words.Capitalized(whoHas(causes[0], pods)) + " " + words.List(slicex.Map(causes, Headline)) + "."
	}
	return words.Sentences(slicex.Map(causes, func(f *check.Finding) string {
		return words.Capitalized(whoHas(f, pods)) + " " + Headline(f) + "."
	})...)
}

// whoHas is the subject of a finding's headline, in a view of that many pods. With zero it always says which.
func whoHas(f *check.Finding, pods int) string {
	switch having := max(len(f.Pods), 1); {
	case f.Pod == nil || pods == 1:
		return "it"
	case having == pods:
		return "each pod"
	case having == 1:
		return "pod " + f.Pod.Name
	default:
		return fmt.Sprintf("each of %d pods", having)
	}
}
