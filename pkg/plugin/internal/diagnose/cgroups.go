package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (a *analysis) addCgroups(r *report.Report, given Pasted) (answer []string) {
	for i, pasted := range a.Terminal.Cgroups {
		group := pasted.Cgroup
		v := report.Cgroup{Path: pasted.Path, Figures: report.Figures{Request: given.Request, Limit: given.Limit}}
		if quota, period := group.QuotaMicros, group.PeriodMicros; quota != nil && period != nil {
			v.Limit = new(*quota * cpu.Core / *period)
		} else if v.Limit != nil {
			v.Basis = v.Basis.With("limitMillicores", report.Assumed)
		}
		// Readings without times get an order, and then lose the window that it implies.
		group.Counters = slices.Clone(group.Counters)
		for j := range group.Counters {
			group.Counters[j].Time = time.Unix(int64(j), 0)
		}
		if v.Throttling = throttlingOf(&group); v.Throttling != nil {
			v.Throttling.WindowSeconds = nil
		}
		if r.Cgroups = append(r.Cgroups, v); i >= maxListed {
			continue
		}
		part := limited{Figures: v.Figures, name: "The cgroup"}
		f := throttledFinding(part)
		if f != nil {
			f.Object = report.Object{Kind: "Cgroup", Name: v.Path}
			r.Findings = append(r.Findings, f.Finding)
		}
		answer = append(answer, cgroupSentence(v, f))
	}
	return answer
}

func cgroupSentence(v report.Cgroup, f *finding) string {
	subject, t := words.Sentences("The cgroup", v.Path), v.Throttling
	switch {
	case t == nil && v.Limit != nil:
		return subject + " has a limit of " + cpu.Format(*v.Limit) + ". Whether that throttles it is in its cpu.stat."
	case t == nil, t.Periods == 0 && t.SinceStart:
		return subject + " shows no quota at work, and so no throttling."
	}
	sentence := fmt.Sprintf("%s was throttled in %s of its %.0f active periods %s", subject, words.Percent(t.PercentOfPeriods), t.Periods, throttlingWindow(t))
	if seconds := t.ThrottledSeconds; seconds != nil && *seconds < 1 {
		sentence += ", for " + words.Number(1000**seconds) + "ms in all"
	} else if seconds != nil {
		sentence += ", for " + words.Number(*seconds) + "s in all"
	}
	if f == nil {
		return sentence + ". That is negligible."
	}
	return sentence + "."
}
