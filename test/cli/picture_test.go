//go:build unix

package cli

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

const (
	picturePath = "../../docs/view.svg"
	pictureArgs = "--demo checkout"

	// These are the size of a character cell and the margin around the text, in pixels.
	cellWidth, cellHeight, margin = 8.4, 19, 18
)

// svgStyles maps each ANSI style that the plugin writes to SVG attributes that look like a dark terminal.
var svgStyles = map[string]string{
	"":     `fill="#d0d4da"`,
	"1":    `fill="#ffffff" font-weight="bold"`,
	"2":    `fill="#8b929c"`,
	"1;31": `fill="#ff6b6b" font-weight="bold"`,
	"33":   `fill="#f0c05a"`,
	"36":   `fill="#5ccfe6"`,
}

var (
	styledRun = regexp.MustCompile(`\x1b\[([\d;]+)m([^\x1b]*)\x1b\[0m|([^\x1b]+)`)
	// segment matches the filled or the empty part of a bar, or a run of words separated by single spaces.
	segment = regexp.MustCompile(`█+|░+|[^ █░]+( [^ █░]+)*`)
)

// drawLine draws one line of output and returns its width in columns. It positions each segment by its column, so that
// tables line up in any font.
func drawLine(svg *strings.Builder, row int, line string) (columns int) {
	for _, run := range styledRun.FindAllStringSubmatch(line, -1) {
		style := svgStyles[run[1]]
		text := run[2] + run[3]
		for _, bounds := range segment.FindAllStringIndex(text, -1) {
			words := text[bounds[0]:bounds[1]]
			x := margin + cellWidth*float64(columns+utf8.RuneCountInString(text[:bounds[0]]))
			y := margin + cellHeight*row
			width := cellWidth * float64(utf8.RuneCountInString(words))
			if opacity, isBar := map[rune]float64{'█': 1, '░': 0.2}[[]rune(words)[0]]; isBar {
				fmt.Fprintf(svg, `<rect x="%.1f" y="%d" width="%.1f" height="13" %s opacity="%g"/>`+"\n",
					x, y+3, width, style, opacity)
			} else {
				fmt.Fprintf(svg, `<text x="%.1f" y="%d" textLength="%.1f" %s>%s</text>`+"\n",
					x, y+14, width, style, html.EscapeString(words))
			}
		}
		columns += utf8.RuneCountInString(text)
	}
	return columns
}

func draw(screen string) string {
	var body strings.Builder
	rows, columns := 0, 0
	for line := range strings.Lines(screen) {
		columns = max(columns, drawLine(&body, rows, strings.TrimRight(line, "\r\n")))
		rows++
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %d" font-size="14"
  font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace">
<rect width="100%%" height="100%%" rx="8" fill="#16191f"/>
%s</svg>
`, 2*margin+cellWidth*float64(columns), 2*margin+cellHeight*rows, body.String())
}

func TestThePictureShowsRealOutput(t *testing.T) {
	dependOnSources(t)
	s, _ := start(t, plugin, true, strings.Fields(pictureArgs)...)
	screen, _ := io.ReadAll(s.output) // Reading a terminal fails once the process has exited.
	checkGolden(t, picturePath, draw("$ kubectl cpuwhy "+pictureArgs+"\n"+string(screen)))
}
