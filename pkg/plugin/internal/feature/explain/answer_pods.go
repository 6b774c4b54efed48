package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// podName names a pod as in the middle of a sentence. For a pod template it names the workload.
func podName(p *measure.Pod) string {
	if p.View.Template && p.Owner != nil && p.Owner.Name != snapshot.Unnamed {
		return objectName(p.Owner.Kind, snapshot.Key{Namespace: p.Namespace, Name: p.Owner.Name})
	}
	if p.View.Template && p.Owner != nil {
		return "each pod"
	}
	return objectName("pod", p.Key)
}

// podTitle is like podName, for the start of a sentence.
func podTitle(p *measure.Pod) string { return words.Capitalized(podName(p)) }

func hasUsage(p check.Pod) bool { return p.Subject.View.Usage != nil }

// podsNeedAnswer reports whether there is anything to say about the pods that the other parts of the answer do not say.
func podsNeedAnswer(s *survey) bool {
	alone := len(s.HPAs)+len(s.Nodes)+len(s.listings)+len(s.cgroups) == 0 &&
		!slices.ContainsFunc(s.Findings, isAdmissionFailure)
	alerted := slices.ContainsFunc(s.Pods, func(p check.Pod) bool { return p.Subject.View.Throttling != nil })
	return len(s.Pods) > 0 &&
		(slices.ContainsFunc(s.Pods, hasUsage) || alone || alerted || narrate.CountAlarmed(s.Pods) > 0)
}

// podsAnswer describes the worst pod or, if no pod stands out, the busiest pod.
func podsAnswer(s *survey) []string {
	if !podsNeedAnswer(s) {
		return nil
	}
	notable := slices.IndexFunc(s.Pods, func(p check.Pod) bool {
		return narrate.HasAlarm(p.Findings) || openingFinding(p.Findings) != nil || p.Subject.Phase == snapshot.Pending
	})
	first := s.Pods[max(0, notable)]
	healthy := notable < 0
	switch {
	case healthy && s.comparison != nil:
		return nil
	case len(s.Pods) == 1:
		return []string{describePod(first, len(s.cgroups) > 0)}
	case !healthy && narrate.CountAlarmed(s.Pods) > 1:
		return []string{words.Sentences(describePod(first, true), narrate.PodsNeedingAttention(s.Pods, nil))}
	case !healthy:
		return []string{describePod(first, true)}
	case hasUsage(first):
		pod := first.Subject
		busiest := fmt.Sprintf("The busiest, %s, uses %s: %s.",
			pod.Name, cpu.Format(*pod.View.Usage), narrate.PercentClause(pod.View.PercentOf))
		allClear := narrate.CoverageOf(s.Survey).AllClear("their")
		return []string{words.Sentences(narrate.TotalUsage(s.Pods), busiest, allClear)}
	}
	const maxPods = 3
	return []string{words.Sentences(slicex.Map(s.Pods[:min(len(s.Pods), maxPods)], podSettings)...)}
}

// describePod describes what the text shows about a pod. If omitThrottling is true, it does not point out that the
// throttling is unknown.
func describePod(p check.Pod, omitThrottling bool) string {
	pod := p.Subject
	subject, v := podTitle(pod), &pod.View
	usage := ""
	if v.Usage != nil {
		usage = "It uses " + cpu.Format(*v.Usage) + ", " + narrate.PercentClause(v.PercentOf) + "."
	}
	f := openingFinding(p.Findings)
	switch {
	case f != nil && f.Check == check.StartupSpike:
		return openingSentence(f)
	case f != nil:
		return words.Sentences(openingSentence(f), usage)
	case narrate.HasAlarm(p.Findings):
		return words.Sentences(subject+" "+words.List(narrate.Problems(p.Findings))+".", usage)
	case v.Usage != nil && pod.ThrottlingUnknown() && !omitThrottling:
		return words.Sentences(narrate.PodUsage(p, podName(pod)), narrate.UsageVsRequestAndLimit(p),
			"Whether it is throttled is unknown.")
	case v.Usage != nil:
		return words.Sentences(narrate.PodUsage(p, podName(pod)), narrate.UsageVsRequestAndLimit(p))
	case v.Throttling != nil:
		return fmt.Sprintf("%s was throttled in %s of the periods in which it ran. That is negligible.",
			subject, words.Percent(v.Throttling.PercentOfPeriods))
	case pod.Finished():
		return narrate.PodUsage(p, podName(pod))
	case pod.Phase == snapshot.Pending:
		return words.Sentences(subject+" is Pending. Possible causes: no node that fits its requests, "+
			"a taint or selector, a volume, or an image. Its events say which.", podSettings(p))
	}
	return podSettings(p)
}

// podSettings describes a pod's request and limit, or returns "" if the text gives neither.
func podSettings(p check.Pod) string {
	v := &p.Subject.View
	if v.Request == nil && v.Limit == nil {
		return ""
	}
	var clauses []string
	if v.Request != nil {
		clauses = append(clauses, "requests "+cpu.Format(*v.Request)+", which is 100% for an HPA")
	}
	if v.Limit != nil {
		clauses = append(clauses, "is throttled above its limit of "+cpu.Format(*v.Limit))
	} else if !v.SpecUnknown {
		clauses = append(clauses, "has no limit")
	}
	subject, settings := podTitle(p.Subject), strings.Join(clauses, ", and ")
	scheduled := v.SchedulerRequest
	if scheduled != nil && v.Request != nil && *scheduled != *v.Request {
		return fmt.Sprintf("%s reserves %s on its node, with its init containers and overhead. It %s.",
			subject, cpu.Format(*scheduled), settings)
	}
	return subject + " " + settings + "."
}
