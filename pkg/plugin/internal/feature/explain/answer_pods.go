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

func podTitle(p *measure.Pod) string {
	if p.View.Template && p.Owner != nil && p.Owner.Name != snapshot.Unnamed {
		return titled(p.Owner.Kind, snapshot.Key{Namespace: p.Namespace, Name: p.Owner.Name})
	} else if p.View.Template && p.Owner != nil {
		return "Each pod"
	}
	return titled("pod", p.Key)
}

// lowered is a title in the middle of a sentence.
func lowered(title string) string {
	if first, _, _ := strings.Cut(title, " "); slices.Contains([]string{"The", "Pod", "Each"}, first) {
		return strings.ToLower(first) + title[len(first):]
	}
	return title
}

func hasUse(p check.Pod) bool { return p.Subject.View.Usage != nil }

// podsTell reports whether the pasted pods have something to say that the other parts do not.
func podsTell(s *survey) bool {
	alone := len(s.HPAs)+len(s.Nodes)+len(s.Listings)+len(s.Cgroups) == 0 &&
		!slices.ContainsFunc(s.Findings, func(f *check.Finding) bool { return f.AdmissionFailure != nil })
	alerted := slices.ContainsFunc(s.Pods, func(p check.Pod) bool { return p.Subject.View.Throttling != nil })
	return len(s.Pods) > 0 && (slices.ContainsFunc(s.Pods, hasUse) || alone || alerted || narrate.CountAlarmed(s.Pods) > 0)
}

// pastedPodsAnswer opens with the worst pod, or else the busiest.
func pastedPodsAnswer(s *survey) []string {
	if !podsTell(s) {
		return nil
	}
	notable := slices.IndexFunc(s.Pods, func(p check.Pod) bool {
		return narrate.HasAlarm(p.Findings) || leading(p.Findings) != nil || p.Subject.Phase == snapshot.Pending
	})
	first, calm := s.Pods[max(0, notable)], notable < 0
	switch {
	case calm && s.Compared != nil:
		return nil
	case len(s.Pods) == 1:
		return []string{pastedPod(first, len(s.Cgroups) > 0)}
	case !calm && narrate.CountAlarmed(s.Pods) > 1:
		return []string{words.Sentences(pastedPod(first, true), narrate.PodsNeedingAttention(s.Pods, nil))}
	case !calm:
		return []string{pastedPod(first, true)}
	case hasUse(first):
		busiest := fmt.Sprintf("The busiest, %s, uses %s: %s.",
			first.Subject.Name, cpu.Format(*first.Subject.View.Usage), narrate.PercentClause(first.Subject.View.PercentOf))
		return []string{words.Sentences(narrate.TotalUsage(s.Pods), busiest, narrate.CoverageOf(s.Survey).AllClear("their"))}
	}
	const most = 3
	return []string{words.Sentences(slicex.Map(s.Pods[:min(len(s.Pods), most)], podSettings)...)}
}

// pastedPod opens with what the text shows of the pod. throttlingAside says that something else tells of that.
func pastedPod(p check.Pod, throttlingAside bool) string {
	subject, v := podTitle(p.Subject), &p.Subject.View
	use := ""
	if v.Usage != nil {
		use = "It uses " + cpu.Format(*v.Usage) + ", " + narrate.PercentClause(v.PercentOf) + "."
	}
	switch f := leading(p.Findings); {
	case f != nil && f.Check == check.StartupSpike:
		return lead(f)
	case f != nil:
		return words.Sentences(lead(f), use)
	case narrate.HasAlarm(p.Findings):
		return words.Sentences(subject+" "+words.List(narrate.Problems(p.Findings))+".", use)
	case v.Usage != nil && p.Subject.ThrottlingUnknown() && !throttlingAside:
		return words.Sentences(narrate.PodUsage(p, subject), narrate.CalmPod(p), "Whether it is throttled is unknown.")
	case v.Usage != nil:
		return words.Sentences(narrate.PodUsage(p, subject), narrate.CalmPod(p))
	case v.Throttling != nil:
		return fmt.Sprintf("%s was throttled in %s of the periods in which it ran. That is negligible.",
			subject, words.Percent(v.Throttling.PercentOfPeriods))
	case p.Subject.Finished():
		return narrate.PodUsage(p, subject)
	case p.Subject.Phase == snapshot.Pending:
		return words.Sentences(subject+" is Pending, which has several causes: no node with room for its requests, "+
			"a taint or selector, a volume, or an image. Its events say which.", podSettings(p))
	}
	return podSettings(p)
}

// podSettings is empty for a pod whose settings the text lacks.
func podSettings(p check.Pod) string {
	v := &p.Subject.View
	if v.Request == nil && v.Limit == nil {
		return ""
	}
	var clauses []string
	if v.Request != nil {
		clauses = append(clauses, "requests "+cpu.Format(*v.Request)+", which is what an HPA's percentage is of")
	}
	if v.Limit != nil {
		clauses = append(clauses, "is throttled above its limit of "+cpu.Format(*v.Limit))
	} else if !v.SpecUnknown {
		clauses = append(clauses, "has no limit")
	}
	subject, settings := podTitle(p.Subject), strings.Join(clauses, ", and ")
	if reserved := v.SchedulerRequest; reserved != nil && v.Request != nil && *reserved != *v.Request {
		return fmt.Sprintf("%s reserves %s on its node, with its init containers and overhead. It %s.",
			subject, cpu.Format(*reserved), settings)
	}
	return subject + " " + settings + "."
}
