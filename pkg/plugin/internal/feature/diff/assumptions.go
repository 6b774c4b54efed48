package diff

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// assumptions returns what the outcome of one workload rests on, one sentence each.
func (c *comparison) assumptions(o *outcome) (all []string) {
	if o.isNew {
		return []string{"A new workload has no usage, so only its settings are checked."}
	}
	if o.onlyWhenReplaced {
		all = append(all, "A new quota, LimitRange or VPA applies to a pod only when that is replaced.")
	}
	if o.podsAreRefused() {
		return all
	}
	if o.past == nil && o.runsNow() {
		all = append(all, words.Sentences("The load stays as it is now, and spreads evenly over the pods.",
			words.If(!c.analyzer.Window.IsSet(), "--since 7d judges the change by a week's load instead.")))
	}
	if o.change.Template != nil && !o.onlyWhenReplaced {
		all = slices.Concat(all, containerAssumptions(o), narrate.TemplateAssumptions(o.sim))
	}
	if len(o.unread) > 0 && o.isPredicted() {
		names := slicex.Map(o.unread, func(m snapshot.Metric) string { return m.Name })
		all = append(all, fmt.Sprintf("The new %s %s no reading yet, and may ask for more replicas.",
			words.Pick(len(names), "metric ", "metrics ")+words.List(names), words.Pick(len(names), "has", "have")))
	}
	if o.later.HPA != nil && len(o.later.OverlappingHPAs) > len(o.today.OverlappingHPAs) {
		all = append(all, "An HPA that is not in the files stays, since applying them deletes nothing.")
	}
	if o.refusalAtMax != nil && o.past == nil {
		all = append(all, fmt.Sprintf("The headroom is for the %d of %d replicas that %s allows.",
			o.refusalAtMax.Possible, o.refusalAtMax.Wanted, phrase.Refuser(o.refusalAtMax.Refusal)))
	}
	if o.past != nil {
		// A backtest has notes of its own on the scaling and on the usage.
		return append(all, narrate.AdmissionAssumptions(o.sim)...)
	}
	return slices.Concat(all,
		narrate.ScalingAssumptions(o.sim), narrate.AdmissionAssumptions(o.sim), narrate.UsageAssumptions(o.sim))
}

// containerAssumptions says what is assumed about the containers that a new template adds.
func containerAssumptions(o *outcome) (all []string) {
	changes := o.containerChanges()
	switch added := changes.Added; {
	case changes.IsRename():
		all = append(all, fmt.Sprintf("Container %s uses what %s does today.", added[0], changes.Removed[0]))
	case len(added) > 0:
		all = append(all, "The usage of the new "+phrase.Containers(added)+" is unknown, and is taken as zero.")
	}
	return all
}
