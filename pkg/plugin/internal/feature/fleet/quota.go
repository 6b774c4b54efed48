package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// fitQuotas makes the advice for the workloads of each namespace fit its quotas together. The workloads that are short
// of CPU take the room first. One whose advice then no longer fits is tuned again, within what is left.
//
// A saving makes no room for the others, because a team may take some of the advice and leave the rest.
func (f *fleet) fitQuotas(ctx context.Context) {
	changed := slicex.Filter(f.workloads, func(w *workload) bool { return w.outcome != nil && w.outcome.Plan != nil })
	slices.SortStableFunc(changed, func(x, y *workload) int { return byRank(x.outcome.View, y.outcome.View) })
	left := map[string]admission.Rules{}
	for _, w := range changed {
		rules, isShared := left[w.Namespace]
		if !isShared {
			rules = admission.RulesOf(f.cluster.Facts.Snapshot, w.Namespace)
		}
		if len(rules.Quotas) == 0 {
			continue
		}
		if refusal := w.outcome.Plan.RefusalUnder(rules); refusal != nil {
			w.outcome = f.tuneWithin(ctx, w, rules, refusal)
		}
		if w.outcome != nil && w.outcome.Plan != nil {
			rules = w.outcome.Plan.ChargedTo(rules)
		}
		left[w.Namespace] = rules
	}
}

// tuneWithin judges a workload again, under what other workloads have left of its quotas. It returns nil after an
// interrupt.
func (f *fleet) tuneWithin(
	ctx context.Context, w *workload, rules admission.Rules, refusal *admission.Refusal,
) *outcome {
	if ctx.Err() != nil {
		return nil
	}
	f.progress("Fitting " + w.ID().Title() + " into " + phrase.Refuser(refusal))
	o, _ := interrupt.Run(ctx, func() (*outcome, error) { return f.judge(ctx, f.cluster, w, rules), nil })
	if ctx.Err() != nil {
		return nil
	}
	alone := w.outcome.View.Advised().Settings
	if o.View.Requested != nil {
		o.View.Reason = phrase.Refuser(refusal) + " has no room for more beside the other changes"
	}
	o.View.Answer = append(o.View.Answer, fmt.Sprintf(
		"Alone it would get %s, but %s has no room for that beside the changes to the other workloads.",
		alone, phrase.Refuser(refusal)))
	return o
}
