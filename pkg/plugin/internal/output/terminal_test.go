//go:build unix

package output

import (
	"testing"

	"github.com/creack/pty"
)

func TestOnlyADumbTerminalStopsRedrawing(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer terminal.Close()

	t.Setenv("NO_COLOR", "1")
	for name, want := range map[string]bool{"xterm": true, "dumb": false} {
		t.Setenv("TERM", name)
		if got := canRedraw(terminal); got != want {
			t.Errorf("TERM=%s: got %v", name, got)
		}
	}
}
