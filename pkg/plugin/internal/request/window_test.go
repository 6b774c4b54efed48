package request

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func windowIn(t *testing.T, zoneName string, since time.Duration, from, until string) Window {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	parse := func(text string) (given GivenTime) {
		if text == "" {
			return given
		}
		if given, err = ParseTime(text, zone); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return given
	}
	return Window{since, parse(from), parse(until)}
}

// now is 09:00 on Dec 29 in Tokyo.
var now = time.Date(2026, 12, 29, 0, 0, 0, 0, time.UTC)

func TestResolve(t *testing.T) {
	for name, c := range map[string]struct {
		since             time.Duration
		from, until, want string
	}{
		"last night":               {0, "02:00", "04:00", "12-28 17:00 12-28 19:00"},
		"across midnight":          {0, "23:00", "1:00", "12-28 14:00 12-28 16:00"},
		"a time later than now":    {0, "22:00", "23:30", "12-28 13:00 12-28 14:30"},
		"an end that is yet to be": {0, "08:00", "10:00", "12-28 23:00 12-29 00:00"},
		"only a start":             {0, "02:00:00", "", "12-28 17:00 12-29 00:00"},
		"a length and an end":      {time.Hour, "", "04:00", "12-28 18:00 12-28 19:00"},
		"only a length":            {time.Hour, "", "", "12-28 23:00 12-29 00:00"},
		"a date on the start":      {0, "2026-12-20 02:00", "04:00", "12-19 17:00 12-19 19:00"},
		"a date on the end":        {0, "02:00", "2026-12-20T04:00", "12-19 17:00 12-19 19:00"},
		"whole days":               {0, "2026-12-20", "2026-12-22", "12-19 15:00 12-21 15:00"},
		"RFC 3339": {
			0, "2026-12-20T02:00:00Z", "2026-12-20T04:00:00.5+01:00", "12-20 02:00 12-20 03:00",
		},
		"UTC, as the view names it": {0, "02:00 UTC", "2026-12-28 04:00:00 UTC", "12-28 02:00 12-28 04:00"},
	} {
		from, to := windowIn(t, "Asia/Tokyo", c.since, c.from, c.until).Resolve(now)
		const layout = "01-02 15:04"
		if got := from.Format(layout) + " " + to.Format(layout); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestANightInWhichTheClocksGoBackIsAnHourLonger(t *testing.T) {
	morning := time.Date(2026, 10, 25, 8, 0, 0, 0, time.UTC)
	from, to := windowIn(t, "Europe/Berlin", 0, "23:00", "04:00").Resolve(morning)
	if to.Sub(from) != 6*time.Hour {
		t.Errorf("got %s to %s", from, to)
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []struct{ from, until, want string }{
		{"2026-12-30 02:00", "", "the history ends at 2026-12-29 00:00:00 UTC"},
		{"2026-12-28 04:00", "2026-12-28 02:00", "at least a minute after"},
		{"02:00", "02:00", "at least a minute after"},
		{"2025-01-01", "", "longer than 400 days"},
	} {
		err := windowIn(t, "UTC", 0, c.from, c.until).Validate(now, words.Clock{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %s: got %v", c.from, c.until, err)
		}
	}
}

func TestParseTimeRefusesWhatItWouldHaveToGuess(t *testing.T) {
	refused := []string{"", "2h", "25:00", "yesterday", "12/01/2026", "02:00 IST", "0001-01-01", "2026-02-30"}
	for _, text := range refused {
		if _, err := ParseTime(text, time.UTC); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
