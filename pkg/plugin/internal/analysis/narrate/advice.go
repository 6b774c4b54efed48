package narrate

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// triedAdvice has the first way to make each fix, and then the other ways.
func triedAdvice(tried []advise.Advice, remedy string) []report.Advice {
	var first, others []report.Advice
	var told string
	for _, a := range tried {
		text := words.Sentences(cmp.Or(a.Text().Step, remedy), PlaceText(a))
		direct := report.Advice{Text: text, Command: a.Command, Effect: effect(a), Also: a.Also && len(first) > 0}
		if a.Source == nil {
			first = append(first, direct)
			continue
		}
		atSource := report.Advice{Text: text, Effect: direct.Effect}
		if where := SourceText(a.Source); where != told {
			told, atSource.Text = where, words.Sentences(text, where)
			if a.Command != "" {
				direct.Text = "Until the next helm upgrade, change it directly."
				others = append(others, direct)
			}
		}
		first = append(first, atSource)
	}
	return append(first, others...)
}
