// Package procfs has the script that reads /proc and the cgroup files in a container, and turns the script's output
// into a sample of the container's processes.
package procfs

import (
	_ "embed"
	"strings"
)

// MaxBytes limits the script's output. It is enough for the most threads whose files fit on one command line.
const MaxBytes = 32 << 20

// WindowSeconds is the length of the script's window, and settleSeconds is its pause before that window.
const (
	WindowSeconds = 2
	settleSeconds = 0.2
)

//go:embed script.sh
var source string

// Script returns the script on one line, without its comments.
func Script() string {
	var words []string
	for line := range strings.Lines(source) {
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " ")
}

// DebugScript returns the script for an ephemeral container, in which the target container's first process has PID 1.
// It prints only at its end, because kubectl misses what a container prints before kubectl has attached to it.
func DebugScript() string {
	return `set -- 1; printf "%s\n" "$(` + Script() + `)"`
}
