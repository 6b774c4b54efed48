// Package redact masks credentials in messages from other programs, because reports and snapshots repeat such messages.
package redact

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

const secretKey = `[\w.-]*(?:password|passwd|pwd|secret|token|credential|signature|sig|` +
	`(?:access|api|account)[_-]?key)`

// rules are the patterns of credentials. Each has two groups: the text to keep before the mask, and the text to keep
// after the mask.
var rules = []lazyregexp.Regexp{
	// The password in an invalid URL may contain any character, so the login extends to the last "@".
	lazyregexp.New(`(://)[^\s"/:@]*:[^\s"]*(@)`),
	lazyregexp.New(`("\w+://)[^\s"/:@]*:[^"]*(@)`), // In a quoted URL the password may contain spaces too.
	// A URL may have a token instead of the user name.
	lazyregexp.New(`(://)[^\s"/:@]+(@)`),
	// The address of a database, as in app:password@tcp(db:3306), has no scheme.
	lazyregexp.New(`((?:^|[\s"'(=])[\w.-]+:)[^\s"/]\S*(@(?:tcp\(|unix\(|[\w.-]+:\d+\b))`),
	// Go's URL parser quotes the start of a password that has a slash in it.
	lazyregexp.New(`(invalid port \\?":)[^"\\]*()`),
	lazyregexp.New(`(?i)(\b` + secretKey + `=)(?:'[^']*'|[^\s"&;]+)()`),
	lazyregexp.New(`(?i)(\b` + secretKey + `\\?":\s*\\?")[^"\\]+()`),
	lazyregexp.New(`(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}()`),
}

// Text returns the message with "***" instead of each login, password and token that it quotes.
func Text(message string) string {
	// Skip the patterns if none can match. That is true of most messages, and a large cluster has many.
	if !strings.ContainsAny(message, `@="`) && !strings.Contains(message, "Bearer") &&
		!strings.Contains(message, "Basic") {
		return message
	}
	for _, r := range rules {
		message = r().ReplaceAllString(message, "${1}***${2}")
	}
	return message
}
