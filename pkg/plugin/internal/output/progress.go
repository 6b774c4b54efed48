package output

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
)

// Progress is a status line on stderr that says what the plugin is waiting for. It prints nothing unless stderr is a
// terminal.
type Progress struct {
	mu  sync.Mutex
	Out io.Writer
	// shownWidth is the width of the current line, in columns.
	shownWidth int
}

// Show replaces the status line with the text. An empty text clears the line.
func (p *Progress) Show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	columns, isTerminal := terminalWidth(p.Out)
	if !isTerminal || text == "" && p.shownWidth == 0 {
		return
	}
	if columns > 0 {
		text = runewidth.Truncate(text, columns-1, "")
	}
	_, _ = fmt.Fprintf(p.Out, "\r%*s\r%s", p.shownWidth, "", text)
	p.shownWidth = runewidth.StringWidth(text)
}

// Stop clears the line and silences later calls of Show, so that they cannot garble the answer.
func (p *Progress) Stop() {
	p.Show("")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Out = io.Discard
}

// Preview shows a partial answer on a terminal while the rest is being read. Each view replaces the previous one.
type Preview struct {
	*Printer

	mu sync.Mutex
	// lines are the lines of the preview that is on the screen, directly above the cursor.
	lines  []string
	closed bool
}

// NewPreview returns a preview, or nil if the output cannot be erased again. That includes a terminal of unknown size,
// which is usually a log, and on which the rows to erase cannot be counted.
func (p *Printer) NewPreview() *Preview {
	columns, _ := terminalWidth(p.Out)
	if !p.isText() || p.NoHeaders || !canRedraw(p.Out) || columns == 0 {
		return nil
	}
	return &Preview{Printer: p}
}

// Show replaces the preview with a new answer. It draws only as much as fits on the screen, because lines that have
// scrolled off cannot be erased. It ignores errors, since the final view will report them.
func (p *Preview) Show(a Answer) {
	var frame strings.Builder
	if p.write(&frame, a, p.screen()) != nil {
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
	_, _ = io.WriteString(p.Out, p.eraseCodes()+strings.Join(lines, "\n")+"\n")
	p.lines = lines
}

// eraseCodes returns the escape codes that erase the current preview.
func (p *Preview) eraseCodes() string {
	if len(p.lines) == 0 {
		return ""
	}
	columns, _ := screenSize(p.Out)
	return fmt.Sprintf("\r"+cursorUp+eraseBelow, text.Rows(p.lines, columns))
}

// Close makes later calls of Show do nothing. If erase is true, it also erases the preview to make way for the final
// view. The preview may be nil.
func (p *Preview) Close(erase bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if erase {
		_, _ = io.WriteString(p.Out, p.eraseCodes())
	}
	p.lines = nil
	p.closed = true
}
