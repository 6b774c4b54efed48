package words

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestClock(t *testing.T) {
	at := func(text string) time.Time {
		parsed, err := time.Parse(time.DateTime, text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	for _, c := range []struct{ zone, now, from, to, want string }{
		{"UTC", "2026-12-29 09:00:00", "2026-12-29 02:00:00", "2026-12-29 04:00:00", "from 02:00 to 04:00 UTC"},
		{"UTC", "2026-12-29 09:00:00", "2026-12-29 02:00:05", "2026-12-29 02:00:50", "at 02:00 UTC"},
		// The date is that of the zone, and not that of UTC.
		{"Asia/Tokyo", "2026-12-29 01:00:00", "2026-12-28 17:00:00", "2026-12-28 19:00:00", "from 02:00 to 04:00 JST"},
		{
			"Asia/Tokyo", "2026-12-29 16:00:00", "2026-12-29 01:00:00", "2026-12-29 02:00:00",
			"from 10:00 to 11:00 JST on Dec 29",
		},
		{
			"America/New_York", "2026-12-29 14:00:00", "2026-12-29 04:00:00", "2026-12-29 06:00:00",
			"from Dec 28 23:00 to Dec 29 01:00 EST",
		},
		{
			"Europe/Berlin", "2026-10-25 09:00:00", "2026-10-25 00:30:00", "2026-10-25 01:30:00",
			"from 02:30 CEST to 02:30 CET",
		},
		{
			"Asia/Kathmandu", "2027-01-02 09:00:00", "2026-12-29 02:00:00", "2026-12-29 03:00:00",
			"from 07:45 to 08:45 UTC+05:45 on Dec 29, 2026",
		},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := (Clock{zone, at(c.now)}).Range(at(c.from), at(c.to)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestMultipleNeverRoundsUpToTheTarget(t *testing.T) {
	for percent, want := range map[float64]string{0: "0.00x", 72.9: "0.72x", 99.9: "0.99x", 100: "1.00x", 1290: "12x"} {
		if got := Multiple(percent); got != want {
			t.Errorf("%v%%: got %s, want %s", percent, got, want)
		}
	}
}
