package request

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the bounds of a window's length.
const (
	MinWindow = time.Minute
	MaxWindow = 400 * 24 * time.Hour
)

// Window is the part of the past that the user asks about. The zero value asks about the present.
type Window struct {
	// Since is the length of the window, from --since. It is zero if From is set.
	Since time.Duration
	// From and Until are the values of --since-time and --until.
	From, Until GivenTime
}

// IsSet reports whether the user asks about the past.
func (w Window) IsSet() bool { return w.Since > 0 || w.NamesTimes() }

// NamesTimes reports whether the user gave a time, and not only a length.
func (w Window) NamesTimes() bool { return w.From.IsSet() || w.Until.IsSet() }

// Resolve returns the start and the end of the window, in UTC. The end is never after now, and the start is zero if
// the user gave none. A start without a date is the last such time before now. An end without a date is the first such
// time after the start, or else the last before now.
func (w Window) Resolve(now time.Time) (from, to time.Time) {
	to = now
	switch {
	case w.From.IsSet() && w.Until.IsSet() && !w.Until.onlyTimeOfDay:
		from, to = w.From.lastBefore(earlier(w.Until.at, now)), w.Until.at
	case w.From.IsSet() && w.Until.IsSet():
		from = w.From.lastBefore(now)
		to = w.Until.firstAfter(from)
	case w.From.IsSet():
		from = w.From.lastBefore(now)
	case w.Until.IsSet():
		to = w.Until.lastBefore(now)
	}
	to = earlier(to, now)
	if w.Since > 0 {
		from = to.Add(-w.Since)
	}
	return from.UTC(), to.UTC()
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// Validate returns an error if the window, resolved at now, has no valid length.
func (w Window) Validate(now time.Time, clock words.Clock) error {
	from, to := w.Resolve(now)
	switch {
	case !w.From.IsSet():
		return nil
	case !from.Before(now):
		return fmt.Errorf("--since-time is %s, and the history ends at %s", clock.Timestamp(from), clock.Timestamp(now))
	case to.Sub(from) < MinWindow:
		return fmt.Errorf("the window must end at least a minute after --since-time, but is from %s to %s",
			clock.Timestamp(from), clock.Timestamp(to))
	case to.Sub(from) > MaxWindow:
		return fmt.Errorf("the window from %s is longer than %s", clock.Timestamp(from), words.Duration(MaxWindow))
	}
	return nil
}

// GivenTime is a time as the user typed it, which may lack a date. The zero value means that none was given.
type GivenTime struct {
	at time.Time
	// onlyTimeOfDay is true if the date of at has no meaning.
	onlyTimeOfDay bool
}

// IsSet reports whether the user gave a time.
func (g GivenTime) IsSet() bool { return !g.at.IsZero() }

// lastBefore returns the time itself if it has a date, and otherwise the last such time of day before t.
func (g GivenTime) lastBefore(t time.Time) time.Time {
	if sameDay := g.onDayOf(t, 0); sameDay.Before(t) {
		return sameDay
	}
	return g.onDayOf(t, -1)
}

// firstAfter returns the time itself if it has a date, and otherwise the first such time of day after t.
func (g GivenTime) firstAfter(t time.Time) time.Time {
	if sameDay := g.onDayOf(t, 0); !sameDay.Before(t) {
		return sameDay
	}
	return g.onDayOf(t, 1)
}

func (g GivenTime) onDayOf(t time.Time, daysLater int) time.Time {
	if !g.onlyTimeOfDay {
		return g.at
	}
	year, month, day := t.In(g.at.Location()).Date()
	return time.Date(year, month, day+daysLater, g.at.Hour(), g.at.Minute(), g.at.Second(), 0, g.at.Location())
}

var (
	timeOfDayLayouts = []string{"15:04", time.TimeOnly}
	dateLayouts      = []string{
		time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02T15:04", "2006-01-02T15:04:05",
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z07:00",
	}
)

// ParseTime parses RFC 3339, a date with or without a time, or only a time of day. A time without an offset is in the
// given zone, unless it ends in "UTC".
func ParseTime(text string, zone *time.Location) (GivenTime, error) {
	text, inUTC := strings.CutSuffix(strings.TrimSpace(text), " UTC")
	if inUTC {
		zone = time.UTC
	}
	for _, layout := range timeOfDayLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return GivenTime{at, true}, nil
		}
	}
	for _, layout := range dateLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil && at.Unix() > 0 {
			return GivenTime{at, false}, nil
		}
	}
	return GivenTime{}, errors.New(`write it like 02:00, "2026-12-29 02:00" or 2026-12-29T02:00:00Z`)
}
