package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// cgroupsAnswer tells of the most throttled. A table has the rest.
func cgroupsAnswer(cgroups []checkedCgroup) []string {
	if len(cgroups) == 0 {
		return nil
	}
	g := cgroups[0]
	told := []string{cgroupSentence(g)}
	if w := g.Subject.Waiting; w != nil {
		waited := "waited for a CPU " + phrase.PercentOfTime(w)
		if g.Subject.Throttling == nil {
			told = []string{cgroupTitle(g) + " " + waited + "."}
		} else {
			told = append(told, "Apart from that, it "+waited+".")
		}
	}
	if g.Subject.Usage != nil {
		told = append(told, "It uses "+cpu.Format(*g.Subject.Usage)+" between the readings, "+narrate.PercentClause(g.Subject.PercentOf)+".")
	}
	if count := narrate.CountAlarmed(cgroups); count > 1 {
		told = append(told, fmt.Sprintf("%d of the %d cgroups need attention.", count, len(cgroups)))
	}
	return []string{words.Sentences(told...)}
}

func cgroupTitle(g checkedCgroup) string {
	title := cgroupName(g.Subject.Cgroup)
	if title == cgroupName(report.Cgroup{}) {
		return words.Sentences(title, g.Subject.Path)
	}
	return title
}

func cgroupSentence(g checkedCgroup) string {
	subject, t := cgroupTitle(g), g.Subject.Throttling
	switch {
	case t == nil && g.Subject.Limit != nil:
		return subject + " has a limit of " + cpu.Format(*g.Subject.Limit) + ". Whether that throttles it is in its cpu.stat."
	case t == nil && g.Subject.Usage == nil && !strings.HasPrefix(cmp.Or(g.Subject.Path, "/"), "/"):
		return subject + " has only totals since it started. A rate takes two readings with their times, " +
			"and throttling both the throttled periods and all periods."
	case t == nil, *t.Periods == 0 && t.SinceStart:
		return subject + " shows no quota at work, and so no throttling."
	}
	sentence := fmt.Sprintf("%s was throttled in %s of its %.0f active periods %s",
		subject, words.Percent(t.PercentOfPeriods), *t.Periods, phrase.ThrottlingWindow(t))
	if seconds := t.ThrottledSeconds; seconds != nil && *seconds < 1 {
		sentence += ", for " + words.Number(1000**seconds) + "ms in all"
	} else if seconds != nil {
		sentence += ", for " + words.Number(*seconds) + "s in all"
	}
	if !g.Has(check.Throttled) {
		return sentence + ". That is negligible."
	}
	return sentence + "."
}
