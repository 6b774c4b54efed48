package narrate

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Findings converts findings into their report form, with text, advice and location in the input. fixesFor returns the
// simulated fixes of a finding, or nil. A symptom of another finding gets the index of its cause and no advice.
func Findings(
	facts *snapshot.Index, findings check.Findings, fixesFor func(*check.Finding) []advise.Advice,
) []report.Finding {
	converted := make([]report.Finding, len(findings))
	indexOf := make(map[*check.Finding]int, len(findings))
	for i, f := range findings {
		indexOf[f] = i
	}
	for i, f := range findings {
		converted[i] = findingView(f, fixesFor(f))
		converted[i].Source = objectLocation(f, facts)
		converted[i].Setting = settingLocation(f, facts)
		if f.Cause != nil {
			converted[i].CausedBy = f.Cause.Check.ID
			converted[i].Cause = new(indexOf[f.Cause])
			converted[i].Advice = nil
		}
	}
	// A view shows the steps of a cause only, so the step of a symptom goes to its cause.
	for _, f := range findings {
		cause := &converted[indexOf[cmp.Or(f.Cause, f)]]
		cause.Investigate = cmp.Or(cause.Investigate, f.Investigate)
	}
	return converted
}

// FindingsWithoutFixes is like Findings, but each finding gets only its check's general advice and no simulated fix.
func FindingsWithoutFixes(facts *snapshot.Index, findings check.Findings) []report.Finding {
	return Findings(facts, findings, func(*check.Finding) []advise.Advice { return nil })
}

// findingView converts one finding. Its simulated fixes come first in the advice, and replace the check's general
// remedy.
func findingView(f *check.Finding, fixes []advise.Advice) report.Finding {
	text := f.Figures.Describe()
	pod := "The pod"
	if len(f.Pods) > 0 {
		pod = "Pod " + f.Pods[0]
	}
	summary := text.SummaryAbout(pod)
	view := report.Finding{
		ID:        f.Check.ID,
		Severity:  f.Severity,
		Object:    f.Object,
		Container: f.Container,
		Pods:      f.Pods,
		Summary:   words.Sentences(summary, earlierSentence(f)),
		Figures:   f.Figures.Data(),
		Headline:  text.Headline,
		Past:      f.Past,
		When:      f.When,
		Evidence:  append([]string{}, text.Evidence...),
		Advice:    adviceForFixes(fixes, text.Remedy),
		InAnswer:  f.InAnswer(),
		Together:  text.Together,
	}
	if f.Cause != nil {
		view.Symptom = words.Sentences(cmp.Or(text.Symptom, summary), earlierSentence(f))
	}
	if len(fixes) == 0 && text.Remedy != "" {
		view.Advice = []report.Advice{{Text: text.Remedy}}
	}
	if text.Also != "" {
		view.Advice = append(view.Advice, report.Advice{Text: text.Also, Also: len(view.Advice) > 0})
	}
	for _, advice := range text.Advice {
		view.Advice = append(view.Advice, report.Advice{Text: advice})
	}
	return view
}

// earlierSentence says for how long the history shows a finding that holds now, or returns "".
func earlierSentence(f *check.Finding) string {
	if f.Past || f.When == nil {
		return ""
	}
	when := phrase.When(f.When, f.Timeline.Clock)
	return "In " + phrase.Period(f.Timeline) + ", this was the case " + when + "."
}

// Headline returns the few words that summarize a finding in the opening answer or in a table cell.
func Headline(f *check.Finding) string { return f.Figures.Describe().Headline }

// Problems returns the distinct headlines of the findings that cause the alarms, worst first.
func Problems(findings check.Findings) (headlines []string) {
	for _, f := range findings.Causes() {
		if h := Headline(f); !slices.Contains(headlines, h) {
			headlines = append(headlines, h)
		}
	}
	return headlines
}

// HasAlarm reports whether any finding is a warning or critical. The findings must be sorted worst first.
func HasAlarm(findings check.Findings) bool { return findings.Worst().Alarming() }
