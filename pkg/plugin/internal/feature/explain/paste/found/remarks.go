package found

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxRemarks limits the gaps that are kept, and the guesses that are searched for a duplicate.
const maxRemarks = 20

// Recognise records that the text has a block in this format.
func (b *Blocks) Recognise(format string) {
	if !slices.Contains(b.Pasted.Formats, format) {
		b.Pasted.Formats = append(b.Pasted.Formats, format)
	}
}

// AddGap records something that could not be used, why, and what the user can do next. It skips duplicates.
func (b *Blocks) AddGap(what, why, next string) {
	known := slices.ContainsFunc(b.Gaps, func(g snapshot.Gap) bool { return g.What == what && g.Why == why })
	if !known && len(b.Gaps) < maxRemarks {
		b.Gaps = append(b.Gaps, snapshot.Gap{Topic: TopicPaste, What: what, Why: why, Next: next})
	}
}

// AddLegend records a sentence that explains how to read a figure. Only the first few are kept, so that the answer
// stays short.
func (b *Blocks) AddLegend(text string) {
	const maxLegends = 2
	if legends := b.Pasted.Legends; len(legends) < maxLegends && !slices.Contains(legends, text) {
		b.Pasted.Legends = append(b.Pasted.Legends, text)
	}
}

// Assume records a guess that nothing in the text supports.
func (b *Blocks) Assume(text string) { b.AddGuess(Guess{Assumed: true, Text: text}) }

// AddGuess records a guess. If a guess with the same text is known, it only adds the objects to that guess.
func (b *Blocks) AddGuess(g Guess) {
	guesses := b.Pasted.Guesses
	sameText := func(known Guess) bool { return known.Text == g.Text }
	if i := slices.IndexFunc(guesses[:min(len(guesses), maxRemarks)], sameText); i >= 0 {
		guesses[i].Objects = append(guesses[i].Objects, g.Objects...)
		return
	}
	b.Pasted.Guesses = append(b.Pasted.Guesses, g)
}

// AddTooManyContainersGap records that the containers beyond MaxContainers were dropped.
func (b *Blocks) AddTooManyContainersGap() {
	why := fmt.Sprintf("only its first %d are read, so its totals are too low", MaxContainers)
	b.AddGap("some containers of a pod", why, "Read its YAML with -f, or run the plugin on the cluster.")
}
