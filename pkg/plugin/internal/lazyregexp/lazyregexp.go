// Package lazyregexp compiles regular expressions on first use, so that they do not slow down the plugin's startup.
package lazyregexp

import (
	"regexp"
	"sync"
)

// Regexp returns a regular expression, which it compiles on the first call.
type Regexp func() *regexp.Regexp

// New is a lazy replacement for regexp.MustCompile in a package-level variable.
func New(pattern string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
