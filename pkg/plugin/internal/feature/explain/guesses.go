package explain

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxGuesses keeps those of a long paste from burying the answer. Each figure keeps its basis.
const maxGuesses = 20

// markGuesses lists what the paste's reader had to guess, and marks the figures that rest on it.
func markGuesses(r *report.Report, guesses []found.Guess) {
	type object struct{ kind, name string }
	fields := map[object]report.Basis{}
	for _, guess := range guesses {
		source := report.Inferred
		if guess.Assumed {
			source = report.Assumed
		}
		if len(r.Guesses) < maxGuesses {
			r.Guesses = append(r.Guesses, report.Guess{Basis: source, Text: guess.Text})
		}
		for _, name := range guess.Objects {
			for _, field := range guess.Fields {
				o := object{guess.Kind, name}
				fields[o] = fields[o].With(field, source)
			}
		}
	}
	mark := func(basis *report.Basis, o object) {
		for field, source := range fields[o] {
			*basis = basis.With(field, source)
		}
	}
	for i := range r.Pods {
		mark(&r.Pods[i].Basis, object{snapshot.PodKind.Kind, r.Pods[i].Name})
	}
	for _, hpa := range r.HPAs {
		for i := range hpa.Metrics {
			mark(&hpa.Metrics[i].Basis, object{snapshot.HPAKind.Kind, hpa.Name})
		}
	}
}
