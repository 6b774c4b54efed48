package fleet

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// sumOf adds up the outcomes of some workloads.
func sumOf(backtests []report.Backtest) (sum report.Sum) {
	for i := range backtests {
		addTo(&sum, &backtests[i])
	}
	return sum
}

func addTo(sum *report.Sum, b *report.Backtest) {
	sum.Workloads++
	if b.Requested == nil {
		sum.NotJudged++
		return
	}
	if b.IsShort() {
		sum.Short++
	}
	if b.Advised() != nil {
		sum.Changed++
	}
	sum.MeanRequests = cmp.Or(sum.MeanRequests, &report.MeanRequests{})
	sum.Today += b.Requested.Today
	sum.Advised += b.Requested.Advised
	sum.ExtraMemory += b.Requested.ExtraMemory
}

// groupsOf adds up the outcomes by their group, the largest saving first.
func groupsOf(backtests []report.Backtest) (groups []report.Group) {
	sums := map[string]*report.Sum{}
	for i, b := range backtests {
		sums[b.Group] = cmp.Or(sums[b.Group], &report.Sum{})
		addTo(sums[b.Group], &backtests[i])
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		groups = append(groups, report.Group{Name: name, Sum: *sums[name]})
	}
	slices.SortStableFunc(groups, func(x, y report.Group) int {
		return cmp.Compare(savingOf(y.MeanRequests), savingOf(x.MeanRequests))
	})
	return groups
}

// savingOf returns the saved millicores, or zero for nil.
func savingOf(m *report.MeanRequests) float64 { return ptr.Deref(m, report.MeanRequests{}).Saving() }

// groupOf returns the workload's namespace or, with --group-by, its value of that label. The label is looked for on the
// workload, then on its pods, and then on its namespace.
func (f *fleet) groupOf(w *workload) string {
	label, facts := f.analyzer.GroupBy, f.cluster.Facts
	if label == "" {
		return w.Namespace
	}
	var values []string
	if object := facts.Workload(w.ID()); object != nil {
		values = append(values, object.Labels[label])
	}
	for _, pod := range w.pods {
		values = append(values, pod.Labels[label])
	}
	for _, namespace := range facts.Namespaces {
		if namespace.Name == w.Namespace {
			values = append(values, namespace.Labels[label])
		}
	}
	return cmp.Or(values...)
}

// rank is the part of the list that a workload is in.
type rank int

// These are the parts of the list, in their order.
const (
	short rank = iota
	changed
	kept
	notJudged
)

func rankOf(b report.Backtest) rank {
	switch {
	case b.Requested == nil:
		return notJudged
	case b.IsShort():
		return short
	case b.Advised() != nil:
		return changed
	}
	return kept
}

// byRank orders the list. Of the workloads that are short of CPU, the one that needs the most comes first, and of the
// others the one that saves the most.
func byRank(x, y report.Backtest) int {
	bySaving := cmp.Compare(savingOf(y.Requested), savingOf(x.Requested))
	if rankOf(x) == short {
		bySaving = -bySaving
	}
	return cmp.Or(
		cmp.Compare(rankOf(x), rankOf(y)),
		bySaving,
		cmp.Compare(x.Namespace, y.Namespace),
		cmp.Compare(x.Workload.Name, y.Workload.Name),
		cmp.Compare(x.Workload.Kind, y.Workload.Kind),
	)
}
