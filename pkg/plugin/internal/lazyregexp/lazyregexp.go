// Package lazyregexp keeps regular expressions out of the plugin's start-up time.
package lazyregexp

import (
	"regexp"
	"sync"
)

// Regexp returns a regular expression, which it compiles on the first call.
type Regexp func() *regexp.Regexp

// New is regexp.MustCompile for a package-level variable.
func New(pattern string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
