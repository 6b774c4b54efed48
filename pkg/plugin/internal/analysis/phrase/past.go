package phrase

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Period names the range of a timeline, such as "the last 24 h" or "the 2 h from 02:00 to 04:00 JST on Dec 29". A range
// with times always has its date, because the sentence may be read on another day.
func Period(t *timeline.Timeline) string {
	from, to := t.View.Start(), t.View.To
	length := words.Duration(to.Sub(from))
	if t.EndsNow && !t.NamesTimes {
		return "the last " + length
	}
	return "the " + length + " " + words.Clock{Zone: t.Clock.Zone}.Range(from, to)
}

// When says how long something held and when, such as "for 70 min, from 02:14 to 03:24 JST".
func When(w *report.When, clock words.Clock) string {
	length, longest := "for "+words.Seconds(w.Seconds), w.Longest()
	if len(w.Intervals) == 1 {
		hasPauses := words.Seconds(longest.To.Sub(longest.From).Seconds()) != words.Seconds(w.Seconds)
		if hasPauses {
			return length + " in all, on and off " + clock.Range(longest.From, longest.To)
		}
		return length + ", " + clock.Range(longest.From, longest.To)
	}
	return fmt.Sprintf("%s in all (%s, the longest %s)",
		length, words.Times(len(w.Intervals)), clock.Range(longest.From, longest.To))
}
