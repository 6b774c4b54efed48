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

	// The size of a character, and of the frame around them, in pixels.
	cellWidth, cellHeight, margin = 8.4, 19, 18
)

// inks are the styles that the plugin writes, as a dark terminal shows them.
var inks = map[string]string{
	"":     `fill="#d0d4da"`,
	"1":    `fill="#ffffff" font-weight="bold"`,
	"2":    `fill="#8b929c"`,
	"1;31": `fill="#ff6b6b" font-weight="bold"`,
	"33":   `fill="#f0c05a"`,
	"36":   `fill="#5ccfe6"`,
}

var (
	paintedRun = regexp.MustCompile(`\x1b\[([\d;]+)m([^\x1b]*)\x1b\[0m|([^\x1b]+)`)
	// piece is a part of a bar, or words with single spaces between them.
	piece = regexp.MustCompile(`█+|░+|[^ █░]+( [^ █░]+)*`)
)

// drawLine places each piece by its column, so that tables line up in any font.
func drawLine(svg *strings.Builder, row int, line string) (columns int) {
	for _, run := range paintedRun.FindAllStringSubmatch(line, -1) {
		ink, text := inks[run[1]], run[2]+run[3]
		for _, span := range piece.FindAllStringIndex(text, -1) {
			words := text[span[0]:span[1]]
			x := margin + cellWidth*float64(columns+utf8.RuneCountInString(text[:span[0]]))
			y, width := margin+cellHeight*row, cellWidth*float64(utf8.RuneCountInString(words))
			if opacity, isBar := map[rune]float64{'█': 1, '░': 0.2}[[]rune(words)[0]]; isBar {
				fmt.Fprintf(svg, `<rect x="%.1f" y="%d" width="%.1f" height="13" %s opacity="%g"/>`+"\n",
					x, y+3, width, ink, opacity)
			} else {
				fmt.Fprintf(svg, `<text x="%.1f" y="%d" textLength="%.1f" %s>%s</text>`+"\n",
					x, y+14, width, ink, html.EscapeString(words))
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
	screen, _ := io.ReadAll(s.output) // a terminal ends with an error
	checkGolden(t, picturePath, draw("$ kubectl cpuwhy "+pictureArgs+"\n"+string(screen)))
}
