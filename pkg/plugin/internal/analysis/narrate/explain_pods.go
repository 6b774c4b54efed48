package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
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

func hasUse(p check.Pod) bool { return p.View.Usage != nil }

// podsTell reports whether the pasted pods have something to say that the other parts do not.
func podsTell(s *check.Survey) bool {
	alone := len(s.HPAs)+len(s.Nodes)+len(s.Listings)+len(s.Cgroups) == 0 &&
		!slices.ContainsFunc(s.Findings, func(f *check.Finding) bool { return f.Supply != nil })
	alerted := slices.ContainsFunc(s.Pods, func(p check.Pod) bool { return p.View.Throttling != nil })
	return len(s.Pods) > 0 && (slices.ContainsFunc(s.Pods, hasUse) || alone || alerted || troubled(s.Pods) > 0)
}

// pastedPodsAnswer opens with the worst pod, or else the busiest.
func pastedPodsAnswer(s *check.Survey) []string {
	if !podsTell(s) {
		return nil
	}
	notable := slices.IndexFunc(s.Pods, func(p check.Pod) bool {
		return alarmed(p.Findings) || leading(p.Findings) != nil || p.Phase == snapshot.Pending
	})
	first, calm := s.Pods[max(0, notable)], notable < 0
	switch {
	case calm && s.Compared != nil:
		return nil
	case len(s.Pods) == 1:
		return []string{pastedPod(first, len(s.Cgroups) > 0)}
	case !calm && troubled(s.Pods) > 1:
		return []string{words.Sentences(pastedPod(first, true), needyPods(s.Pods, nil))}
	case !calm:
		return []string{pastedPod(first, true)}
	case hasUse(first):
		busiest := fmt.Sprintf("The busiest, %s, uses %s: %s.",
			first.Name, cpu.Format(*first.View.Usage), sharesClause(first.View.PercentOf))
		return []string{words.Sentences(totalUse(s.Pods), busiest, coverageOf(s).allClear("their"))}
	}
	const most = 3
	return []string{words.Sentences(each(s.Pods[:min(len(s.Pods), most)], podSettings)...)}
}

// pastedPod opens with what the text shows of the pod. throttlingAside says that something else tells of that.
func pastedPod(p check.Pod, throttlingAside bool) string {
	subject, v := podTitle(p.Pod), &p.View
	use := ""
	if v.Usage != nil {
		use = "It uses " + cpu.Format(*v.Usage) + ", " + sharesClause(v.PercentOf) + "."
	}
	switch f := leading(p.Findings); {
	case f != nil && f.Check == check.StartupSpike:
		return lead(f)
	case f != nil:
		return words.Sentences(lead(f), use)
	case alarmed(p.Findings):
		return words.Sentences(subject+" "+words.List(problems(p.Findings))+".", use)
	case v.Usage != nil && p.ThrottlingUnknown() && !throttlingAside:
		return words.Sentences(podUse(p, subject), calmPod(p), "Whether it is throttled is unknown.")
	case v.Usage != nil:
		return words.Sentences(podUse(p, subject), calmPod(p))
	case v.Throttling != nil:
		return fmt.Sprintf("%s was throttled in %s of the periods in which it ran. That is negligible.",
			subject, words.Percent(v.Throttling.PercentOfPeriods))
	case p.Finished():
		return podUse(p, subject)
	case p.Phase == snapshot.Pending:
		return words.Sentences(subject+" is Pending, which has several causes: no node with room for its requests, "+
			"a taint or selector, a volume, or an image. Its events say which.", podSettings(p))
	}
	return podSettings(p)
}

// podSettings is empty for a pod whose settings the text lacks.
func podSettings(p check.Pod) string {
	v := &p.View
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
	subject, settings := podTitle(p.Pod), strings.Join(clauses, ", and ")
	if reserved := v.SchedulerRequest; reserved != nil && v.Request != nil && *reserved != *v.Request {
		return fmt.Sprintf("%s reserves %s on its node, with its init containers and overhead. It %s.",
			subject, cpu.Format(*reserved), settings)
	}
	return subject + " " + settings + "."
}

// cgroupsAnswer tells of the most throttled. A table has the rest.
func cgroupsAnswer(cgroups []check.Cgroup) []string {
	if len(cgroups) == 0 {
		return nil
	}
	g := cgroups[0]
	told := []string{cgroupSentence(g)}
	if w := g.Waiting; w != nil {
		waited := "waited for a CPU " + phrase.ShareOfTime(w)
		if g.Throttling == nil {
			told = []string{cgroupTitle(g) + " " + waited + "."}
		} else {
			told = append(told, "Apart from that, it "+waited+".")
		}
	}
	if g.Usage != nil {
		told = append(told, "It uses "+cpu.Format(*g.Usage)+" between the readings, "+sharesClause(g.PercentOf)+".")
	}
	if count := troubled(cgroups); count > 1 {
		told = append(told, fmt.Sprintf("%d of the %d cgroups need attention.", count, len(cgroups)))
	}
	return []string{words.Sentences(told...)}
}

func cgroupTitle(g check.Cgroup) string {
	title := phrase.Cgroup(g.Cgroup)
	if title == phrase.Cgroup(report.Cgroup{}) {
		return words.Sentences(title, g.Path)
	}
	return title
}

func cgroupSentence(g check.Cgroup) string {
	subject, t := cgroupTitle(g), g.Throttling
	switch {
	case t == nil && g.Limit != nil:
		return subject + " has a limit of " + cpu.Format(*g.Limit) + ". Whether that throttles it is in its cpu.stat."
	case t == nil && g.Usage == nil && !strings.HasPrefix(cmp.Or(g.Path, "/"), "/"):
		return subject + " has only totals since it started. A rate takes two readings with their times, " +
			"and throttling both the throttled periods and all periods."
	case t == nil, *t.Periods == 0 && t.SinceStart:
		return subject + " shows no quota at work, and so no throttling."
	}
	sentence := fmt.Sprintf("%s was throttled in %s of its %.0f active periods %s",
		subject, words.Percent(t.PercentOfPeriods), *t.Periods, phrase.ThrottlingWindow(t))
	if seconds := t.ThrottledSeconds; seconds != nil && *seconds < 1 {
		sentence += ", for " + words.Number(1000**seconds) + "ms in all"
	} else if seconds != nil {
		sentence += ", for " + words.Number(*seconds) + "s in all"
	}
	if !g.Has(check.Throttled) {
		return sentence + ". That is negligible."
	}
	return sentence + "."
}
