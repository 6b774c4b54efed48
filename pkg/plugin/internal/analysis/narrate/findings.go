// Package narrate puts figures and findings into sentences: the answer, the steps of a replay, advice and gaps.
// It decides nothing that a figure or a finding depends on.
package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Findings words the findings. tried gives the fixes of one, if any were replayed.
func Findings(
	facts *snapshot.Index, findings check.Findings, tried func(*check.Finding) []advise.Advice,
) []report.Finding {
	told, place := make([]report.Finding, len(findings)), make(map[*check.Finding]int, len(findings))
	for i, f := range findings {
		place[f] = i
	}
	for i, f := range findings {
		told[i] = finding(f, tried(f))
		told[i].Source, told[i].Setting = sourceOf(f, facts), settingOf(f, facts)
		if f.Cause != nil {
			told[i].CausedBy, told[i].Cause, told[i].Advice = f.Cause.Check.ID, new(place[f.Cause]), nil
		}
	}
	return told
}

// Untried is Findings for those that get no fix replayed.
func Untried(facts *snapshot.Index, findings check.Findings) []report.Finding {
	return Findings(facts, findings, func(*check.Finding) []advise.Advice { return nil })
}

// finding puts advice that was tried first, in place of the general remedy.
func finding(f *check.Finding, tried []advise.Advice) report.Finding {
	text := f.Figures.Describe()
	if rest, unnamed := strings.CutPrefix(text.Summary, "The pod "); unnamed && len(f.Pods) > 0 {
		text.Summary = "Pod " + f.Pods[0] + " " + rest
	}
	told := report.Finding{
		ID:        f.Check.ID,
		Severity:  f.Severity,
		Object:    f.Object,
		Container: f.Container,
		Pods:      f.Pods,
		Summary:   text.Summary,
		Symptom:   cmp.Or(text.Symptom, text.Summary),
		Evidence:  append([]string{}, text.Evidence...),
		Advice:    triedAdvice(tried, text.Remedy),
		InAnswer:  f.Check.InAnswer,
		Together:  text.Together,
	}
	if len(tried) == 0 && text.Remedy != "" {
		told.Advice = []report.Advice{{Text: text.Remedy}}
	}
	if text.Also != "" {
		told.Advice = append(told.Advice, report.Advice{Text: text.Also, Also: len(told.Advice) > 0})
	}
	for _, advice := range text.Advice {
		told.Advice = append(told.Advice, report.Advice{Text: advice})
	}
	return told
}

func Headline(f *check.Finding) string { return f.Figures.Describe().Headline }

// Problems are the headlines of the causes of alarms, each once.
func Problems(findings check.Findings) (headlines []string) {
	for _, f := range findings.Causes() {
		if h := Headline(f); !slices.Contains(headlines, h) {
			headlines = append(headlines, h)
		}
	}
	return headlines
}

func HasAlarm(findings check.Findings) bool { return findings.Worst().Alarming() }

// Paragraphs leaves out the empty ones.
func Paragraphs(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// sampleClause is " (mean of 15s, read 20s ago)", as far as that is known.
func sampleClause(window *float64, at, now time.Time) string {
	var parts []string
	if window != nil {
		parts = append(parts, "mean of "+words.Seconds(*window))
	}
	if !at.IsZero() && !now.IsZero() {
		parts = append(parts, "read "+words.Duration(now.Sub(at))+" ago")
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// someUse is "Of 5 pods, the 3 with a sample use 80m".
func someUse(noun string, all, measured int, total int64) string {
	return fmt.Sprintf("Of %d %s, the %d with a sample %s %s",
		all, noun, measured, words.Pick(measured, "uses", "use"), cpu.Format(total))
}
