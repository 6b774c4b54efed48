package text

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// WatchLines writes one frame of a watch for a pipe, as lines that each start with a timestamp. It writes the events
// later than since, then the answer, and then the rows if the view is a list. If since is zero, it writes no events.
func WatchLines(
	out io.Writer, v view.View, r *report.Report, since time.Time, options view.Options, screen Screen,
) error {
	var w writer
	writeAt := func(t time.Time, line string) { w.line(t.UTC().Format(time.RFC3339) + " " + line) }
	for _, trend := range r.Trends {
		for _, mark := range trend.Marks {
			if !since.IsZero() && mark.Time.After(since) {
				line := trend.Object.Kind + " " + trend.Object.Name + ": " + string(mark.Kind)
				if mark.Replicas != nil {
					line += fmt.Sprintf(" to %d", *mark.Replicas)
				}
				writeAt(mark.Time, line)
			}
		}
	}
	if !options.NoHeaders {
		writeAt(r.CapturedAt, cmp.Or(words.Sentences(view.AfterChange(r).Answer...), "Nothing matches."))
		for _, gap := range r.Gaps {
			writeAt(r.CapturedAt, "unknown: "+gap.What+": "+gap.Why)
		}
	}
	var rows strings.Builder
	isList := len(r.Pods) > 1 || len(r.Nodes) > 1 || len(r.Pods) == 0 && len(r.HPAs) > 1
	if isList || options.NoHeaders {
		options.NoHeaders = true
		if err := Write(&rows, v, r, options, screen); err != nil {
			return err
		}
	}
	for row := range strings.Lines(rows.String()) {
		writeAt(r.CapturedAt, "  "+strings.TrimSuffix(row, "\n"))
	}
	_, err := w.out.WriteTo(out)
	return err
}
