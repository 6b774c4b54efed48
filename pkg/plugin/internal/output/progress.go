package output

import (
	"fmt"
	"io"
	"sync"

	"github.com/mattn/go-runewidth"
)

// Progress is one line on a terminal's stderr that says what the plugin waits for. Elsewhere it is silent.
type Progress struct {
	mu  sync.Mutex
	Out io.Writer
	// shown is the width of the line, in columns.
	shown int
}

func (p *Progress) Show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	columns, isTerminal := terminalWidth(p.Out)
	if !isTerminal || text == "" && p.shown == 0 {
		return
	}
	if columns > 0 {
		text = runewidth.Truncate(text, columns-1, "")
	}
	_, _ = fmt.Fprintf(p.Out, "\r%*s\r%s", p.shown, "", text)
	p.shown = runewidth.StringWidth(text)
}

// Stop clears the line for good, so that it never cuts into the answer.
func (p *Progress) Stop() {
	p.Show("")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Out = io.Discard
}
