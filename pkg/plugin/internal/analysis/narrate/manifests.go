package narrate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddManifests opens a report about what runs with the alarms that only the manifests have.
func AddManifests(r *report.Report, alarms []report.Finding) {
	if len(alarms) == 0 {
		return
	}
	objects := sets.New[string]()
	for i := range alarms {
		objects.Insert(alarms[i].Object.Title())
		alarms[i].Summary = "In the manifest: " + alarms[i].Summary
	}
	opening := words.Pick(len(objects), "The manifest of ", "The manifests of ") + words.List(sets.List(objects)) +
		words.Pick(len(objects), " needs", " need") + " attention. The figures below are of what runs."
	r.Answer = slices.Insert(r.Answer, 0, opening)
	r.Findings = mergeFindings(alarms, r.Findings)
}

// mergeFindings joins two lists, worst first, and keeps each symptom with its cause.
func mergeFindings(first, second []report.Finding) []report.Finding {
	all := slices.Concat(first, second)
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
		if cause := all[i].Cause; cause != nil && i >= len(first) {
			all[i].Cause = new(*cause + len(first))
		}
	}
	slices.SortStableFunc(order, func(x, y int) int { return check.WorseFirst(all[x].Severity, all[y].Severity) })
	place := make([]int, len(all))
	for to, from := range order {
		place[from] = to
	}
	merged := make([]report.Finding, len(all))
	for from, f := range all {
		if f.Cause != nil {
			f.Cause = new(place[*f.Cause])
		}
		merged[place[from]] = f
	}
	return merged
}
