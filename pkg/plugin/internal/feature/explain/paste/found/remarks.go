package found

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxRemarks keeps a long paste's gaps and guesses readable.
const maxRemarks = 20

// Recognise notes a format.
func (b *Blocks) Recognise(format string) {
	if !slices.Contains(b.Pasted.Formats, format) {
		b.Pasted.Formats = append(b.Pasted.Formats, format)
	}
}

// Gap notes what could not be used.
func (b *Blocks) Gap(what, why, next string) {
	known := slices.ContainsFunc(b.Gaps, func(g snapshot.Gap) bool { return g.What == what && g.Why == why })
	if !known && len(b.Gaps) < maxRemarks {
		b.Gaps = append(b.Gaps, snapshot.Gap{Topic: TopicPaste, What: what, Why: why, Next: next})
	}
}

// Legend says how to read a figure. Only the first few have room in an answer.
func (b *Blocks) Legend(text string) {
	const most = 2
	if legends := b.Pasted.Legends; len(legends) < most && !slices.Contains(legends, text) {
		b.Pasted.Legends = append(b.Pasted.Legends, text)
	}
}

// Assume notes a guess that nothing in the text bears out.
func (b *Blocks) Assume(text string) { b.Guess(Guess{Assumed: true, Text: text}) }

// Guess notes something that the text does not say outright.
func (b *Blocks) Guess(g Guess) {
	guesses := b.Pasted.Guesses
	sameText := func(known Guess) bool { return known.Text == g.Text }
	if i := slices.IndexFunc(guesses[:min(len(guesses), maxRemarks)], sameText); i >= 0 {
		guesses[i].Objects = append(guesses[i].Objects, g.Objects...)
		return
	}
	b.Pasted.Guesses = append(b.Pasted.Guesses, g)
}

// TooManyContainers notes that some were left out.
func (b *Blocks) TooManyContainers() {
	why := fmt.Sprintf("only its first %d are read, so its totals are too low", MaxContainers)
	b.Gap("some containers of a pod", why, "Read its YAML with -f, or run the plugin on the cluster.")
}
