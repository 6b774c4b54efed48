package narrate

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddHistory adds the gaps for a history that is missing, incomplete or doubtful.
func (g *Gaps) AddHistory(timelines []check.Timeline, asked timeline.Options) {
	explained := g.AddSourceGaps(snapshot.TopicHistory)
	if !explained && len(timelines) == 0 && asked.Window.IsSet() {
		g.Add("past usage", "there are too few readings of these pods in that time",
			"Run it with --since on the cluster, once they have been scraped twice; --save keeps the series.")
	}
	for _, checked := range timelines {
		t := checked.Subject
		v := &t.View
		what := "part of the past usage of " + t.TypeName()
		if v.Truncated {
			g.Add(what, fmt.Sprintf("Prometheus has only the last %s of the %s",
				words.Duration(v.To.Sub(v.DataFrom)), words.Duration(v.To.Sub(v.From))), "")
		}
		if from, _ := asked.Window.Resolve(g.Facts.History.To); t.NamesTimes && !from.IsZero() && from.Before(v.From) {
			g.Add(what, "the saved history begins at "+t.Clock.Time(v.From), "")
		}
		if t.Contradiction != nil {
			g.Add("whose past usage this is", "the last readings of "+t.TypeName()+" contradict the metrics API",
				"Run it again in two minutes. If they still do, check --prometheus and --prometheus-match.")
		}
		if t.Rebased && len(v.Starts) > 0 {
			g.Add("the first seconds of each start of "+t.TypeName(),
				"the store drops what a container used before its first scrape, as Google's does",
				"A start-up reads too low, and a short one does not show. "+
					"Without --since, a new pod's own counters tell.")
		}
		if t.DroppedReadings > 0 {
			g.Add(what, fmt.Sprintf("%s of its counters cannot be true, and %s left out",
				words.Count(t.DroppedReadings, "reading"), words.Pick(t.DroppedReadings, "is", "are")), "")
		}
		if v.MissingSeconds > 0 {
			g.Add(what, "Prometheus lacks some or all of its pods for "+words.Seconds(v.MissingSeconds), "")
		}
	}
}
