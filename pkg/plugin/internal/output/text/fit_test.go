package text

import (
	"slices"
	"strings"
	"testing"
)

func TestCutNeverSplitsALine(t *testing.T) {
	command := "kubectl " + strings.Repeat("x", 92) // three rows
	frame := "\x1b[1m" + strings.Repeat("a", 40) + "\x1b[0m\n" + command + "\nthen\nlast\n"
	for rows, want := range map[int][]string{
		6: {command, "then", "last"},
		5: {command, "(2 more lines; Ctrl-C prints them)"},
		4: {"(3 more lines; Ctrl-C prints them)"},
	} {
		if got := Cut(frame, 40, rows, "Ctrl-C prints them"); !slices.Equal(got[1:], want) {
			t.Errorf("%d rows: got %q", rows, got)
		}
	}
}
