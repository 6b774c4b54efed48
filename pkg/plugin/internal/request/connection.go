package request

import (
	"errors"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Connection is how a command reaches the user's cluster as the user.
type Connection struct {
	Flags []Flag
	// MayLeadElsewhere says that a command might reach another cluster than the one that was read, so none is given.
	MayLeadElsewhere bool
}

// Flag is one of kubectl's.
type Flag struct{ Name, Value string }

// Args returns the flags as the arguments of a command.
func (c Connection) Args() (args []string) {
	for _, flag := range c.Flags {
		args = append(args, "--"+flag.Name+"="+flag.Value)
	}
	return args
}

// InContext names the context, which may be another by the time that a command is pasted.
func (c Connection) InContext(context string) Connection {
	if context != "" && !slices.ContainsFunc(c.Flags, func(flag Flag) bool { return flag.Name == "context" }) {
		c.Flags = append([]Flag{{"context", context}}, c.Flags...)
	}
	return c
}

// A plugin's flags go after its name.
var suggestedCall = lazyregexp.New(
	`\bkubectl (cpuwhy )?(get|describe|logs|top|cluster-info|pod|hpa|node|control-plane)\b`)

// Address adds the flags to each kubectl call that a sentence suggests.
func (c Connection) Address(sentence string) string {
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

// ShellLine is empty if some word cannot be printed as it is.
func ShellLine(words []string) string {
	for i, word := range words {
		if word != report.Printable(word) {
			return ""
		}
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

// AddressHints points the commands that a report's sentences suggest at the user's cluster. It comes last, because
// gaps are saved with the facts, and the flags must not be.
func (c Connection) AddressHints(r *report.Report) {
	for i := range r.Answer {
		r.Answer[i] = c.Address(r.Answer[i])
	}
	for i := range r.Gaps {
		r.Gaps[i].Next = c.Address(r.Gaps[i].Next)
	}
	findings := r.Findings
	if r.WhatIf != nil {
		findings = slices.Concat(findings, r.WhatIf.Findings)
	}
	for _, f := range findings {
		for i := range f.Advice {
			f.Advice[i].Text = c.Address(f.Advice[i].Text)
		}
	}
}

// AddressError does the same for the command that an error suggests.
func (c Connection) AddressError(err error) error {
	if addressed := c.Address(err.Error()); addressed != err.Error() {
		return errors.New(addressed)
	}
	return err
}
