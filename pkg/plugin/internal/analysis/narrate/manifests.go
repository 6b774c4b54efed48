package narrate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddManifests adds the alarms that only the manifests have to a report about live objects. It opens the answer with a
// sentence that names those manifests.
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

// mergeFindings merges two lists of findings, worst first. A finding's Cause is an index into its list, so the function
// updates each Cause to the new position.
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
	newIndex := make([]int, len(all))
	for to, from := range order {
		newIndex[from] = to
	}
	merged := make([]report.Finding, len(all))
	for from, f := range all {
		if f.Cause != nil {
			f.Cause = new(newIndex[*f.Cause])
		}
		merged[newIndex[from]] = f
	}
	return merged
}
