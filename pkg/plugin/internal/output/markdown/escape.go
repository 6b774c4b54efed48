package markdown

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

var (
	// activeWord matches a word that a code host would act on even with backslashes: a mention, a reference to an
	// issue, a link, an emoji or a formula.
	activeWord = lazyregexp.New(`(?i)[@#$]|://|www\.|\bGH-\d|:[a-z_+-][\w+-]*:`)
	// markup matches a character that can start Markdown or HTML within a line.
	markup = lazyregexp.New("[\\\\`*_\\[\\]<>&~]")
	// listStart matches the start of a line that would make it a list or a rule. Its second or its fourth
	// group begins with the character to escape.
	listStart = lazyregexp.New(`^(\d+)([.)](?: |$))|^()([-+][- ])`)
)

// escape returns Markdown that shows the text as it is. It keeps the text to one line, and leaves pipes to the table.
func escape(text string) string {
	all := strings.Fields(text)
	for i, word := range all {
		if activeWord().MatchString(word) {
			all[i] = codeSpan(word)
		} else {
			all[i] = markup().ReplaceAllString(word, `\$0`)
		}
	}
	return listStart().ReplaceAllString(strings.Join(all, " "), `$1\$2$4`)
}

// codeSpan returns the text as inline code.
func codeSpan(text string) string {
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " " // The spaces keep a backtick at either end apart from the fence.
	}
	return fence + text + fence
}

// codeBlock returns lines of text as a block of code. The text must end in a line break.
func codeBlock(language, text string) string {
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + fence
}

// fenceFor returns at least that many backticks, and more than any run of them in the text.
func fenceFor(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence
}
