package narrate

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// addTimelines puts their summaries first: with --since, the past is the question.
func addTimelines(r *report.Report, timelines []check.Timeline) {
	var answer []string
	for _, t := range timelines {
		v := t.View
		v.Summary = []string{pastUse(t), pastAlerts(&v)}
		r.Timelines = append(r.Timelines, v)
		answer = append(answer, words.Sentences(v.Summary...))
	}
	r.Answer = append(answer, r.Answer...)
}

func pastUse(t check.Timeline) string {
	v, subject := &t.View, "the busiest pod of "+t.TypeName()
	if t.Kind == snapshot.PodKind.Kind {
		subject = t.Name
	}
	if v.Container != "" {
		subject = "container " + v.Container + " in " + subject
	}
	span := words.Duration(v.To.Sub(v.From))
	use := fmt.Sprintf("In the last %s, %s peaked at %s.", span, subject, cpu.Format(v.Peak))
	if v.Steady == nil {
		return use
	}
	return fmt.Sprintf("%s Apart from start-ups, a pod's steady use is %s, its p95 %s and its peak %s.",
		use, cpu.Format(*v.Steady), cpu.Format(*v.P95), cpu.Format(*v.SettledPeak))
}

func pastAlerts(v *report.Timeline) string {
	line := words.Number(v.AlertPercent) + "% of the limit"
	switch {
	case v.Alert == nil:
		return "There is no limit, and so no alert line."
	case len(v.Stretches) == 0:
		return "No pod reached " + line + "."
	}
	inStartup := where(v.Stretches, func(s report.Stretch) bool { return s.InStartup })
	return fmt.Sprintf("A pod was above %s %s, and %d of those began within its start-up.",
		line, words.Count(len(v.Stretches), "time"), len(inStartup))
}

func (g *gaps) history(timelines []check.Timeline, since time.Duration) {
	if explained := g.addAll(snapshot.TopicHistory); !explained && len(timelines) == 0 && since > 0 {
		g.add("past use", "there are too few readings of these pods in that range",
			"Run it with --since on the cluster, once they have been scraped twice; --save keeps the series.")
	}
}
