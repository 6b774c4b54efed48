package words

import (
	"cmp"
	"strings"
	"time"
)

// Clock formats times for a reader in one time zone. It always names the zone, and adds the date to a time that is on
// another day than Now.
type Clock struct {
	// Zone is the reader's time zone. Nil means UTC.
	Zone *time.Location
	// Now is the time whose date goes without saying. If it is zero, every time gets its date.
	Now time.Time
}

// In returns the time in the clock's zone.
func (c Clock) In(t time.Time) time.Time { return t.In(cmp.Or(c.Zone, time.UTC)) }

// ZoneAt names the zone as it is at that time, such as "JST". A zone without an abbreviation is named like "UTC+05:45".
func (c Clock) ZoneAt(t time.Time) string {
	name, _ := c.In(t).Zone()
	if name == "" || strings.ContainsAny(name, "+-") {
		return c.In(t).Format("UTC-07:00")
	}
	return name
}

// SameDay reports whether two times have the same date in the clock's zone.
func (c Clock) SameDay(a, b time.Time) bool {
	return c.In(a).Format(time.DateOnly) == c.In(b).Format(time.DateOnly)
}

// Timestamp formats a time in full, such as "2026-12-29 02:14:05 JST".
func (c Clock) Timestamp(t time.Time) string {
	return c.In(t).Format(time.DateTime) + " " + c.ZoneAt(t)
}

// TimeToTheSecond formats a time of today, such as "02:14:05 JST".
func (c Clock) TimeToTheSecond(t time.Time) string {
	return c.In(t).Format(time.TimeOnly) + " " + c.ZoneAt(t)
}

// Time formats a time as "02:14 JST", or as "02:14 JST on Dec 29".
func (c Clock) Time(t time.Time) string {
	return c.timeOfDay(t) + " " + c.ZoneAt(t) + If(!c.SameDay(t, c.Now), " on "+c.date(t))
}

// Range formats two times as "from 02:00 to 04:00 JST", with the date as Time gives it. If the two differ in their
// dates or their zones, it gives those for both. Within one minute it returns a text such as "at 02:00 JST".
func (c Clock) Range(from, to time.Time) string {
	switch {
	case from.Truncate(time.Minute).Equal(to.Truncate(time.Minute)):
		return "at " + c.Time(from)
	case c.ZoneAt(from) != c.ZoneAt(to):
		return "from " + c.Time(from) + " to " + c.Time(to)
	case !c.SameDay(from, to):
		return "from " + c.date(from) + " " + c.timeOfDay(from) + " to " + c.date(to) + " " + c.timeOfDay(to) + " " +
			c.ZoneAt(to)
	}
	return "from " + c.timeOfDay(from) + " to " + c.Time(to)
}

func (c Clock) timeOfDay(t time.Time) string { return c.In(t).Format("15:04") }

func (c Clock) date(t time.Time) string {
	if !c.Now.IsZero() && c.In(t).Year() != c.In(c.Now).Year() {
		return c.In(t).Format("Jan 2, 2006")
	}
	return c.In(t).Format("Jan 2")
}
