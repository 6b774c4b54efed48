package output

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
)

// Preview is a view that a terminal shows while the rest is being read. The next view takes its place.
type Preview struct {
	*Printer

	mu sync.Mutex
	// lines are on the screen, above the cursor.
	lines  []string
	closed bool
}

// NewPreview is nil where the output cannot be taken back. That includes a terminal of unknown size, which is most
// often a log, and whose rows cannot be counted.
func (p *Printer) NewPreview() *Preview {
	columns, _ := terminalWidth(p.Out)
	if !p.isText() || p.NoHeaders || !canRedraw(p.Out) || columns == 0 {
		return nil
	}
	return &Preview{Printer: p}
}

// Show draws no more than fits the screen, since the cursor cannot go back to what has scrolled off. A failure only
// costs the preview, and the final view reports it.
func (p *Preview) Show(a Answer) {
	var frame strings.Builder
	if p.write(&frame, a) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.Progress.Show("")
	columns, rows := screenSize(p.Out)
	lines := text.Cut(frame.String(), columns, max(rows-1, 1), "they follow in a moment")
	_, _ = io.WriteString(p.Out, p.erasing()+strings.Join(lines, "\n")+"\n")
	p.lines = lines
}

// erasing is the codes that take the lines off the screen.
func (p *Preview) erasing() string {
	if len(p.lines) == 0 {
		return ""
	}
	columns, _ := screenSize(p.Out)
	return fmt.Sprintf("\r"+cursorUp+eraseBelow, text.Rows(p.lines, columns))
}

// Close ends the previews. With erase it also makes room for the final view. The preview may be nil.
func (p *Preview) Close(erase bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if erase {
		_, _ = io.WriteString(p.Out, p.erasing())
	}
	p.lines, p.closed = nil, true
}
