package plugin

import (
	"fmt"
	"io"
	"sync"

	"github.com/mattn/go-runewidth"
)

// progress is one line on a terminal's stderr that says what the plugin waits for. Elsewhere it is silent.
type progress struct {
	mu  sync.Mutex
	out io.Writer
	// shown is the width of the line, in columns.
	shown int
}

func (p *progress) show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	columns, isTerminal := terminalWidth(p.out)
	if !isTerminal || text == "" && p.shown == 0 {
		return
	}
	if columns > 0 {
		text = runewidth.Truncate(text, columns-1, "")
	}
	_, _ = fmt.Fprintf(p.out, "\r%*s\r%s", p.shown, "", text)
	p.shown = runewidth.StringWidth(text)
}

// stop clears the line for good, so that it never cuts into the answer.
func (p *progress) stop() {
	p.show("")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.out = io.Discard
}
