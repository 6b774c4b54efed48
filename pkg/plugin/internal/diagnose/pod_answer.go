package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (a *analysis) podsAnswer(cases []*podCase, r *report.Report) []string {
	switch len(cases) {
	case 0:
		return nil
	case 1:
		c := cases[0]
		return slices.DeleteFunc([]string{c.useSentence(), words.Sentences(c.verdict(), c.hpaSentence())}, func(s string) bool { return s == "" })
	}
	var total int64
	var measured, troubled, troubledHPAs int
	for _, c := range cases {
		usage := c.subjectFigures().Usage
		if usage != nil {
			total, measured = total+*usage, measured+1
		}
		if alarming(c.view.Severity) {
			troubled++
		}
	}
	for _, hpa := range r.HPAs {
		if alarming(hpa.Severity) {
			troubledHPAs++
		}
	}
	use := fmt.Sprintf("%d pods use %s together.", len(cases), cpu.Format(total))
	if measured == 0 {
		use = fmt.Sprintf("There is no CPU use to show for these %d pods.", len(cases))
	} else if measured < len(cases) {
		use = fmt.Sprintf("Of %d pods, the %d with a sample %s %s.", len(cases), measured, words.Pick(measured, "uses", "use"), cpu.Format(total))
	}
	var needs []string
	if troubled > 0 {
		needs = append(needs, words.Count(troubled, "pod"))
	}
	if troubledHPAs > 0 {
		needs = append(needs, words.Count(troubledHPAs, "HPA"))
	}
	verdict := "Nothing is wrong with their CPU."
	switch {
	case len(needs) > 0:
		verdict = words.List(needs) + words.Pick(troubled+troubledHPAs, " needs", " need") + " attention."
	case len(r.Gaps) > 0:
		verdict = "Nothing is wrong in what could be read."
	}
	answer := []string{use + " " + verdict}
	if len(r.HPAs) == 1 {
		for _, replay := range a.replays {
			answer = append(answer, replay.sentence("HPA "+replay.HPA.Name))
		}
	}
	return answer
}

// subjectFigures are the pod's, or with -c the container's.
func (c *podCase) subjectFigures() report.Figures {
	if k := c.container(c.analysis.options.Container); k != nil {
		return k.Figures
	}
	return c.view.Figures
}

func (c *podCase) useSentence() string {
	subject := c.String()
	if c.view.Template {
		subject = c.Owner.Kind + " " + snapshot.Key{Namespace: c.Namespace, Name: c.Owner.Name}.String()
	}
	if name := c.analysis.options.Container; name != "" {
		subject = "Container " + name + " of " + subject
	}
	switch usage := c.subjectFigures().Usage; {
	case usage != nil:
		return subject + " uses " + cpu.Format(*usage) + c.sampleClause() + "."
	case c.Finished():
		return fmt.Sprintf("%s has ended (%s): it uses no CPU, and its request is released.", subject, c.Phase)
	case c.Phase == snapshot.Pending:
		return subject + " is Pending, so it has no CPU use to show."
	case c.Phase == "" && !c.view.SpecUnknown:
		return subject + " is only a manifest here, so its CPU use is unknown."
	}
	return "The CPU use of " + strings.Replace(subject, "Container ", "container ", 1) + " is unknown."
}

func (c *podCase) sampleClause() string {
	var parts []string
	if window := c.view.WindowSeconds; window != nil {
		parts = append(parts, "mean of "+words.Seconds(*window))
	}
	if at, now := c.view.Timestamp, c.analysis.CapturedAt; !at.IsZero() && !now.IsZero() {
		parts = append(parts, "read "+words.Duration(now.Sub(at))+" ago")
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func (c *podCase) verdict() string {
	figures := c.subjectFigures()
	if alarming(c.view.Severity) {
		var problems []string
		for _, f := range c.findings {
			if alarming(f.Severity) && len(problems) < 2 && !slices.Contains(problems, f.headline) {
				problems = append(problems, f.headline)
			}
		}
		return "It " + words.List(problems) + "."
	}
	if figures.Usage == nil {
		return ""
	}
	var shares []string
	if share := figures.PercentOf.Request; share != nil {
		shares = append(shares, words.Percent(*share)+" of its request")
	}
	if share := figures.PercentOf.Limit; share != nil {
		shares = append(shares, words.Percent(*share)+" of its limit")
	}
	if len(shares) == 0 {
		shares = []string{words.Percent(*figures.PercentOf.Core) + " of one core"}
	}
	verdict := "That is " + words.List(shares)
	switch {
	case c.view.SpecUnknown || slices.Contains(c.view.Findings, report.Starved) || slices.Contains(c.view.Findings, report.Throttled):
		return verdict + "."
	case c.throttlingUnknown():
		return verdict + "; whether it is throttled is unknown."
	case figures.Limit == nil && len(c.limitedParts()) == 0:
		return verdict + ", and it has no limit to hold it back."
	}
	return verdict + ", and it is not held back."
}

func (c *podCase) throttlingUnknown() bool {
	return slices.ContainsFunc(c.limitedParts(), func(part limited) bool {
		container := c.Container(part.container)
		running := container == nil || container.Role != snapshot.Init && container.Waiting == ""
		return running && part.Throttling == nil
	})
}

func (c *podCase) hpaSentence() string {
	hpas := c.analysis.countedBy[c.Pod]
	if len(hpas) == 0 {
		return ""
	}
	replay := c.analysis.replay(hpas[0])
	sentence := replay.sentence("Its HPA")
	if metric := replay.podMetric(); metric != nil && replay.decision.Outcome == autoscale.Computed {
		for _, m := range metric.Members {
			if m.Pod == c.Pod && m.Class != autoscale.Ready {
				return fmt.Sprintf("%s It does not count this pod's use: %s.", sentence, causes[m.Cause])
			}
		}
	}
	return sentence
}
