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

// cgroupsAnswer describes the most throttled cgroup. The view lists the others in a table.
func cgroupsAnswer(cgroups []checkedCgroup) []string {
	if len(cgroups) == 0 {
		return nil
	}
	g := cgroups[0].Subject
	sentences := []string{cgroupSentence(g, cgroups[0].Findings)}
	if w := g.Waiting; w != nil {
		waited := "waited for a CPU " + phrase.PercentOfTime(w)
		if g.Throttling == nil {
			sentences = []string{cgroupTitle(g) + " " + waited + "."}
		} else {
			sentences = append(sentences, "Apart from that, it "+waited+".")
		}
	}
	if g.Usage != nil {
		sentences = append(sentences,
			"It used "+cpu.Format(*g.Usage)+" between the readings, "+narrate.PercentClause(g.PercentOf)+".")
	}
	if count := narrate.CountAlarmed(cgroups); count > 1 {
		sentences = append(sentences, fmt.Sprintf("%d of the %d cgroups need attention.", count, len(cgroups)))
	}
	return []string{words.Sentences(sentences...)}
}

// cgroupTitle returns the subject of a sentence about a cgroup. Unlike cgroupName, it includes a file path.
func cgroupTitle(g cgroup) string {
	title := cgroupName(g.Cgroup)
	if title == cgroupName(report.Cgroup{}) {
		return words.Sentences(title, g.Path)
	}
	return title
}

func cgroupSentence(g cgroup, findings check.Findings) string {
	subject, t := cgroupTitle(g), g.Throttling
	switch {
	case t == nil && g.Limit != nil:
		return subject + " has a limit of " + cpu.Format(*g.Limit) + ". Its cpu.stat shows whether it is throttled."
	case t == nil && g.Usage == nil && !strings.HasPrefix(cmp.Or(g.Path, "/"), "/"):
		return subject + " has only totals since it started. Usage needs two readings with their times. " +
			"Throttling needs both the throttled and the total periods."
	case t == nil, *t.Periods == 0 && t.SinceStart:
		return subject + " shows no enforced CPU limit, so it is not throttled."
	}
	sentence := fmt.Sprintf("%s was throttled in %s of its %.0f active periods %s",
		subject, words.Percent(t.PercentOfPeriods), *t.Periods, phrase.ThrottlingWindow(t))
	if seconds := t.ThrottledSeconds; seconds != nil && *seconds < 1 {
		sentence += ", for " + words.Number(1000**seconds) + "ms in all"
	} else if seconds != nil {
		sentence += ", for " + words.Number(*seconds) + "s in all"
	}
	if !findings.Has(check.Throttled) {
		return sentence + ". That is negligible."
	}
	return sentence + "."
}
