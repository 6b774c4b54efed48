package advise

import (
	"regexp"
	"slices"
	"strings"
)

// Connection is how a command reaches the user's cluster as the user.
type Connection struct {
	Flags []Flag
	// MayLeadElsewhere says that a command might reach another cluster than the one that was read, so none is given.
	MayLeadElsewhere bool
}

// Flag is one of kubectl's.
type Flag struct{ Name, Value string }

func (c Connection) words() (words []string) {
	for _, flag := range c.Flags {
		words = append(words, "--"+flag.Name+"="+flag.Value)
	}
	return words
}

// inContext names the context, which may be another by the time that a command is pasted.
func (c Connection) inContext(context string) Connection {
	if context != "" && !slices.ContainsFunc(c.Flags, func(flag Flag) bool { return flag.Name == "context" }) {
		c.Flags = append([]Flag{{"context", context}}, c.Flags...)
	}
	return c
}

// A plugin's flags go after its name.
var suggestedCall = regexp.MustCompile(
	`\bkubectl (cpuwhy )?(get|describe|logs|top|cluster-info|pod|hpa|node|control-plane)\b`)

// Address adds the flags to each kubectl call that a sentence suggests.
func (c Connection) Address(sentence string) string {
	flags := shellLine(c.words())
	if flags == "" {
		return sentence
	}
	return suggestedCall.ReplaceAllString(sentence, "kubectl ${1}"+strings.ReplaceAll(flags, "$", "$$")+" ${2}")
}
