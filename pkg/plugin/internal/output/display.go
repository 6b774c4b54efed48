package output

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
)

// Display is where a watch's frames go.
type Display interface {
	Show(Answer) error
	// Trouble says that the last frame is out of date.
	Trouble(message string)
	Close()
}

func (p *Printer) NewDisplay() Display {
	if p.isText() && canRedraw(p.Out) {
		return newScreen(p)
	}
	return &stream{Printer: p}
}

// stream appends to a pipe or a file: a document for each frame, or lines that each start with the time.
type stream struct {
	*Printer
	// told is the time up to which the marks have been written.
	told time.Time
}

func (s *stream) Show(a Answer) error {
	r := a.Report
	if !s.isText() {
		return s.write(s.Out, a)
	}
	r.Sanitize()
	err := text.Lines(s.Out, r, s.told, a.View, s.renderOptions(a.Options))
	s.told = r.CapturedAt
	return err
}

func (s *stream) Trouble(message string) { _, _ = fmt.Fprintln(s.ErrOut, message) }

func (*stream) Close() {}
