package output

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Display shows the frames of a watch.
type Display interface {
	// Show displays the next frame.
	Show(Answer) error
	// MarkStale tells the user that the last frame is out of date. The message says why.
	MarkStale(message string)
	// Close restores the terminal when the watch ends.
	Close()
}

// NewDisplay returns a display that redraws in place if the output is text on a terminal, and otherwise a display that
// appends.
func (p *Printer) NewDisplay() Display {
	if p.isText() && canRedraw(p.Out) {
		return newScreen(p)
	}
	return &stream{Printer: p}
}

// stream is the Display for a pipe or a file. It appends one document for each frame or, for text, lines that each
// start with a timestamp.
type stream struct {
	*Printer
	// writtenUntil is the time of the previous frame. The events up to that time have already been written.
	writtenUntil time.Time
}

func (s *stream) Show(a Answer) error {
	r, screen := a.Report, s.screen()
	if !s.isText() {
		return s.write(s.Out, a, screen)
	}
	r.Sanitize()
	err := text.WatchLines(s.Out, a.View, r, s.writtenUntil, s.viewOptions(a.Options, screen), screen)
	s.writtenUntil = r.CapturedAt
	return err
}

func (s *stream) MarkStale(message string) { _, _ = fmt.Fprintln(s.ErrOut, message) }

func (*stream) Close() {}

// resizePollInterval is how often the terminal's size is checked. Polling is used because Windows has no SIGWINCH.
const resizePollInterval = 200 * time.Millisecond

// screen is the Display for a terminal. It redraws each frame in place, on the terminal's alternate screen.
type screen struct {
	// printer renders the frames, and its Out is the terminal.
	printer *Printer
	// stopPolling ends the goroutine that redraws after a resize, and waits for it.
	stopPolling func()

	// mu guards the fields below, which that goroutine uses too.
	mu sync.Mutex
	// latest is the answer of the newest frame. It is kept so that the frame can be drawn again.
	latest Answer
	// status is the line above the frame.
	status string
	// columns and rows are the terminal's size when the frame was last drawn.
	columns, rows int
}

// newScreen switches the terminal to its alternate screen, and starts to poll the terminal's size.
func newScreen(printer *Printer) *screen {
	s := &screen{printer: printer}
	_, _ = io.WriteString(printer.Out, enterScreen)
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(resizePollInterval):
				_ = s.update(s.resized) // If writing fails, the next frame reports the error.
			}
		}
	})
	s.stopPolling = func() {
		close(done)
		polling.Wait()
	}
	return s
}

func (s *screen) resized() bool {
	columns, rows := screenSize(s.printer.Out)
	return columns != s.columns || rows != s.rows
}

func (s *screen) Show(a Answer) error {
	return s.update(func() bool {
		s.latest = a
		s.status = "Read at " + s.readAt() + ". Ctrl-C ends."
		return true
	})
}

func (s *screen) MarkStale(message string) {
	_ = s.update(func() bool {
		s.status = "OUT OF DATE, from " + s.readAt() + ". At " + message
		return true
	})
}

// readAt returns the local time of day at which the newest frame was read.
func (s *screen) readAt() string {
	return words.Clock{Zone: time.Local}.TimeToTheSecond(s.latest.Report.CapturedAt)
}

// update calls change while it holds the lock, and redraws the screen if change returns true.
func (s *screen) update(change func() (redraw bool)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	redraw := change()
	if !redraw || s.latest.Report == nil {
		return nil
	}
	s.columns, s.rows = screenSize(s.printer.Out)
	answer := s.latest
	// The message for an empty list normally goes to stderr. Here it has to be part of the frame.
	answer.Options.Notice = report.Printable(answer.Empty)
	answer.Empty = ""
	var frame strings.Builder
	status := text.Wrap(s.status, s.columns)
	frame.WriteString(strings.Join(status, "\n") + "\n")
	below := s.printer.screen()
	below.Height = max(s.rows-len(status), 1)
	if err := s.printer.write(&frame, answer, below); err != nil {
		return err
	}
	lines := text.Cut(frame.String(), s.columns, s.rows, "Ctrl-C prints them")
	_, err := io.WriteString(s.printer.Out, cursorHome+eraseBelow+strings.Join(lines, "\r\n"))
	return err
}

// Close returns to the normal screen and prints the last frame there, so that it can still be read and copied.
func (s *screen) Close() {
	s.stopPolling()
	_, _ = io.WriteString(s.printer.Out, leaveScreen)
	_ = s.printer.write(s.printer.Out, s.latest, s.printer.screen())
}
