package text

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
)

func TestWideCharactersAlignInATable(t *testing.T) {
	rows := view.NewTable(view.Left("COMMAND"), view.Right("USER"), view.Right("USE"))
	rows.Add(view.Plain("数据库服务"), view.Plain("管理"), view.Plain("5m"))
	rows.Add(view.Plain("cafe\u0301"), view.Plain("🚀"), view.Plain("250m"))
	var w writer
	w.table(rows)
	want := "COMMAND     USER   USE\n" +
		"数据库服务  管理    5m\n" +
		"cafe\u0301          🚀  250m\n"
	if diff := cmp.Diff(want, w.out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestWrapCountsColumns(t *testing.T) {
	want := []string{"数据库 服务", "is cafe\u0301 too"}
	if diff := cmp.Diff(want, Wrap(strings.Join(want, " "), 11)); diff != "" {
		t.Error(diff)
	}
}

func TestDrawingCharactersTakeOneColumnInAnEastAsianLocale(t *testing.T) {
	// runewidth reads the locale at startup, and stores the result in this variable.
	usual := runewidth.DefaultCondition.EastAsianWidth
	runewidth.DefaultCondition.EastAsianWidth = true
	t.Cleanup(func() { runewidth.DefaultCondition.EastAsianWidth = usual })

	for _, r := range bar(10, 50) + string(view.BarGlyphs) {
		if got := width(string(r)); got != 1 {
			t.Errorf("%c takes %d columns", r, got)
		}
	}
}

func TestCutNeverSplitsALine(t *testing.T) {
	command := "kubectl " + strings.Repeat("x", 92) // This takes three rows of 40 columns.
	frame := "\x1b[1m" + strings.Repeat("a", 40) + "\x1b[0m\n" + command + "\nthen\nlast\n"
	for rows, want := range map[int][]string{
		6: {command, "then", "last"},
		5: {command, "(2 more lines; Ctrl-C prints them)"},
		4: {"(3 more lines; Ctrl-C prints them)"},
	} {
		if got := Cut(frame, 40, rows, "Ctrl-C prints them"); !slices.Equal(got[1:], want) {
			t.Errorf("%d rows: got %q", rows, got)
		}
	}
}
