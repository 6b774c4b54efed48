package text

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"
)

func TestWideCharactersAlignInATable(t *testing.T) {
	rows := NewTable(Left("COMMAND"), Right("USER"), Right("USE"))
	rows.Add(Plain("数据库服务"), Plain("管理"), Plain("5m"))
	rows.Add(Plain("cafe\u0301"), Plain("🚀"), Plain("250m"))
	var out strings.Builder
	p := NewPage(&out, Options{})
	p.Table(rows)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	want := "COMMAND     USER   USE\n" +
		"数据库服务  管理    5m\n" +
		"cafe\u0301          🚀  250m\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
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
	// The library reads the locale at start-up, into this.
	usual := runewidth.DefaultCondition.EastAsianWidth
	runewidth.DefaultCondition.EastAsianWidth = true
	t.Cleanup(func() { runewidth.DefaultCondition.EastAsianWidth = usual })

	p := &Page{Options: Options{Unicode: true}}
	for _, r := range p.bar(new(50.0)).text + string(p.levels()) {
		if got := width(string(r)); got != 1 {
			t.Errorf("%c takes %d columns", r, got)
		}
	}
}
