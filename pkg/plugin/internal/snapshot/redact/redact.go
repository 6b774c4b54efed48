// Package redact takes credentials out of the messages of other programs, which reports and snapshots repeat.
package redact

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

const secretKey = `[\w.-]*(?:password|passwd|pwd|secret|token|credential|signature|sig|` +
	`(?:access|api|account)[_-]?key)`

// rules each keep their first group before the mask, and their second after it.
var rules = []lazyregexp.Regexp{
	// A password that makes a URL invalid may hold any character, so the login ends at the last "@".
	lazyregexp.New(`(://)[^\s"/:@]*:[^\s"]*(@)`),
	lazyregexp.New(`("\w+://)[^\s"/:@]*:[^"]*(@)`), // Within quotes it may hold spaces too.
	// A token may stand in place of the user.
	lazyregexp.New(`(://)[^\s"/:@]+(@)`),
	// The address of a database, as in app:password@tcp(db:3306), has no scheme.
	lazyregexp.New(`((?:^|[\s"'(=])[\w.-]+:)[^\s"/]\S*(@(?:tcp\(|unix\(|[\w.-]+:\d+\b))`),
	// Go's URL parser quotes the start of a password that has a slash in it.
	lazyregexp.New(`(invalid port \\?":)[^"\\]*()`),
	lazyregexp.New(`(?i)(\b` + secretKey + `=)(?:'[^']*'|[^\s"&;]+)()`),
	lazyregexp.New(`(?i)(\b` + secretKey + `\\?":\s*\\?")[^"\\]+()`),
	lazyregexp.New(`(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}()`),
}

// Text returns the message with "***" in place of each login, password and token that it quotes.
func Text(message string) string {
	// Most messages have nothing that a rule needs, and a large cluster has many.
	if !strings.ContainsAny(message, `@="`) && !strings.Contains(message, "Bearer") &&
		!strings.Contains(message, "Basic") {
		return message
	}
	for _, r := range rules {
		message = r().ReplaceAllString(message, "${1}***${2}")
	}
	return message
}
