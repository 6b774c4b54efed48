package output

import (
	"cmp"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
)

// sizeCheck is a poll, because Windows has no signal for a resize.
const sizeCheck = 200 * time.Millisecond

const (
	enterScreen = "\x1b[?1049h\x1b[?25l"
	leaveScreen = "\x1b[?25h\x1b[?1049l"
	cursorHome  = "\x1b[H"
	cursorUp    = "\x1b[%dA"
	eraseBelow  = "\x1b[J"
)

// canRedraw differs from allowing colour, because NO_COLOR says nothing about moving the cursor.
func canRedraw(w io.Writer) bool {
	terminal := os.Getenv("TERM")
	// Windows' old console prints the codes.
	oldConsole := runtime.GOOS == "windows" && terminal == "" && os.Getenv("WT_SESSION") == ""
	return printers.IsTerminal(w) && terminal != "dumb" && !oldConsole
}

// screen redraws a watch in place, on the terminal's alternate screen.
type screen struct {
	*Printer
	stopResizing func()

	mu            sync.Mutex
	answer        Answer
	status        string
	columns, rows int
}

func newScreen(o *Printer) *screen {
	s := &screen{Printer: o}
	_, _ = io.WriteString(o.Out, enterScreen)
	done := make(chan struct{})
	var resizing sync.WaitGroup
	resizing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(sizeCheck):
				_ = s.update(s.resized) // the next frame reports a failure
			}
		}
	})
	s.stopResizing = func() {
		close(done)
		resizing.Wait()
	}
	return s
}

func (s *screen) resized() bool {
	columns, rows := screenSize(s.Out)
	return columns != s.columns || rows != s.rows
}

func screenSize(w io.Writer) (columns, rows int) {
	if file, ok := w.(*os.File); ok {
		columns, rows, _ = term.GetSize(int(file.Fd())) // zero if the size is unknown
	}
	return cmp.Or(columns, text.DefaultWidth), cmp.Or(rows, 24)
}

func (s *screen) Show(a Answer) error {
	return s.update(func() bool {
		s.answer = a
		s.status = "Read at " + a.Report.CapturedAt.Local().Format(time.TimeOnly) + ". Ctrl-C ends."
		return true
	})
}

func (s *screen) Trouble(message string) {
	_ = s.update(func() bool {
		s.status = "OUT OF DATE, from " + s.answer.Report.CapturedAt.Local().Format(time.TimeOnly) + ". At " + message
		return true
	})
}

// update draws again if change reports true.
func (s *screen) update(change func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !change() || s.answer.Report == nil {
		return nil
	}
	s.columns, s.rows = screenSize(s.Out)
	a := s.answer
	a.Notice, a.Empty = a.Empty, ""
	var frame strings.Builder
	status := text.Wrap(s.status, s.columns)
	frame.WriteString(strings.Join(status, "\n") + "\n")
	a.Options.Height = max(s.rows-len(status), 1)
	if err := s.write(&frame, a); err != nil {
		return err
	}
	lines := text.Cut(frame.String(), s.columns, s.rows, "Ctrl-C prints them")
	_, err := io.WriteString(s.Out, cursorHome+eraseBelow+strings.Join(lines, "\r\n"))
	return err
}

// Close leaves the last frame in the scrollback, where it can be read and copied.
func (s *screen) Close() {
	s.stopResizing()
	_, _ = io.WriteString(s.Out, leaveScreen)
	_ = s.write(s.Out, s.answer)
}
