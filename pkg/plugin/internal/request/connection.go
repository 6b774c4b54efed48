package request

import (
	"errors"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Connection holds the kubectl flags that a suggested command needs to reach the same cluster as the same user.
type Connection struct {
	Flags []Flag
	// MayLeadElsewhere is true if a suggested command might reach a different cluster from the one that was read. The
	// advice then includes no commands.
	MayLeadElsewhere bool
}

// Flag is one of kubectl's connection flags, such as --context.
type Flag struct{ Name, Value string }

// Args returns the flags as the arguments of a command.
func (c Connection) Args() (args []string) {
	for _, flag := range c.Flags {
		args = append(args, "--"+flag.Name+"="+flag.Value)
	}
	return args
}

// InContext returns a copy of the connection with --context added, unless that flag is already there. The current
// context may have changed by the time the user pastes a command.
func (c Connection) InContext(context string) Connection {
	if context != "" && !slices.ContainsFunc(c.Flags, func(flag Flag) bool { return flag.Name == "context" }) {
		c.Flags = append([]Flag{{"context", context}}, c.Flags...)
	}
	return c
}

// suggestedCall matches a kubectl command in a sentence. It captures the plugin's name separately, because kubectl
// requires a plugin's flags to come after that name.
var suggestedCall = lazyregexp.New(
	`\bkubectl (cpuwhy )?(get|describe|logs|top|cluster-info|pod|hpa|node|control-plane)\b`)

// AddToSentence returns the sentence with the connection's flags added to each kubectl command in it.
func (c Connection) AddToSentence(sentence string) string {
	flags := ShellLine(c.Args())
	if flags == "" {
		return sentence
	}
	return suggestedCall().ReplaceAllString(sentence, "kubectl ${1}"+strings.ReplaceAll(flags, "$", "$$")+" ${2}")
}

var plainWord = lazyregexp.New(`^[\w@%+=:,./-]+$`)

func quote(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// ShellLine quotes the words for a shell, in place, and joins them. It returns an empty string if any word has an
// unprintable character.
func ShellLine(words []string) string {
	for i, word := range words {
		if word != report.Printable(word) {
			return ""
		}
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

// AddToReport adds the connection's flags to the kubectl commands in a report's answer, gaps and advice. This is done
// on the finished report, because gaps are also saved in the snapshot, which must not contain the flags.
func (c Connection) AddToReport(r *report.Report) {
	for i := range r.Answer {
		r.Answer[i] = c.AddToSentence(r.Answer[i])
	}
	for i := range r.Gaps {
		r.Gaps[i].Next = c.AddToSentence(r.Gaps[i].Next)
	}
	findings := r.Findings
	if r.WhatIf != nil {
		findings = slices.Concat(findings, r.WhatIf.Findings)
	}
	for _, f := range findings {
		for i := range f.Advice {
			f.Advice[i].Text = c.AddToSentence(f.Advice[i].Text)
		}
	}
}

// AddToError returns the error with the connection's flags added to each kubectl command in its message.
func (c Connection) AddToError(err error) error {
	if addressed := c.AddToSentence(err.Error()); addressed != err.Error() {
		return errors.New(addressed)
	}
	return err
}
