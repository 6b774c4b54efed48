package output

import (
	"cmp"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
)

// These are ANSI escape codes. The first two switch to and from the alternate screen, and hide and show the cursor.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l"
	leaveScreen = "\x1b[?25h\x1b[?1049l"
	cursorHome  = "\x1b[H"
	cursorUp    = "\x1b[%dA"
	eraseBelow  = "\x1b[J"
)

// canRedraw reports whether w is a terminal that understands cursor movements. NO_COLOR has no effect on that.
func canRedraw(w io.Writer) bool {
	terminal := os.Getenv("TERM")
	// The legacy Windows console would print the escape codes as text.
	oldConsole := runtime.GOOS == "windows" && terminal == "" && os.Getenv("WT_SESSION") == ""
	return printers.IsTerminal(w) && terminal != "dumb" && !oldConsole
}

// screenSize returns the size of the terminal that w writes to, or a default size if that is unknown.
func screenSize(w io.Writer) (columns, rows int) {
	const defaultRows = 24
	if file, ok := w.(*os.File); ok {
		columns, rows, _ = term.GetSize(int(file.Fd())) // The size is zero if it is unknown.
	}
	return cmp.Or(columns, text.DefaultWidth), cmp.Or(rows, defaultRows)
}

// terminalWidth returns the width of the terminal that w writes to, or zero if there is none or its size is unknown.
func terminalWidth(w io.Writer) (columns int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	columns, _, _ = term.GetSize(int(file.Fd())) // The size is zero if it is unknown.
	return columns, true
}

// understandsUTF8 reports whether the locale uses UTF-8. Without a locale, it reports whether this is Windows Terminal.
func understandsUTF8() bool {
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	if locale == "" {
		return os.Getenv("WT_SESSION") != ""
	}
	return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}
