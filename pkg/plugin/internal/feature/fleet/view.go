package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// page adds the methods that show many tuned workloads to a page.
type page struct {
	*view.Page
	showsNamespace bool
}

// show is the view of many tuned workloads: the answer, the workloads that matter most, and the totals by group.
func show(core *view.Page, r *report.Report) {
	elsewhere := func(b report.Backtest) bool { return b.Namespace != r.Backtests[0].Namespace }
	p := page{core, core.AllNamespaces || slices.ContainsFunc(r.Backtests, elsewhere)}
	p.Title("CPU requests of " + words.Count(len(r.Backtests), "workload"))
	p.FitInComment()
	p.Opening(r.Answer)
	p.addAdvice(r.Backtests)
	p.addGroups(r.Totals)
	p.addNotJudged(r.Backtests)
	p.Closing(r)
}

func withRank(backtests []report.Backtest, wanted rank) []report.Backtest {
	return slicex.Filter(backtests, func(b report.Backtest) bool { return rankOf(b) == wanted })
}

// addAdvice adds a row for each workload that is short of CPU, and for the largest savings. It counts the others.
func (p page) addAdvice(all []report.Backtest) {
	p.Section("Advice")
	shortages := view.First(p.Page, withRank(all, short), p.Capacity([...]int{math.MaxInt32, 30, 10, 4}), "shortage")
	changes, keeps := withRank(all, changed), withRank(all, kept)
	shown := min(len(changes), p.Capacity([...]int{10, 10, 5, 2}))
	// A workload that keeps its settings only because better ones are refused is worth a row too.
	refused := slicex.Filter(keeps, func(b report.Backtest) bool { return p.Wide || b.Reason != "" })
	refused = refused[:min(len(refused), p.Capacity([...]int{5, 5, 2, 1}))]
	rows := slices.Concat(shortages, changes[:shown], refused)

	t := view.NewTable(
		view.Left("").When(len(shortages) > 0),
		view.Left("NAMESPACE").When(p.showsNamespace),
		view.Left("WORKLOAD"),
		view.Right("TODAY"),
		view.Right("ADVISED"),
		view.Left("SETTINGS"),
	)
	for _, b := range rows {
		t.Add(
			view.Styled(words.If(b.IsShort(), "short"), view.Warning),
			view.Plain(b.Namespace),
			view.Plain(view.ShortName(b.Workload)),
			view.Plain(cores(b.Requested.Today)),
			view.Plain(cores(b.Requested.Advised)),
			view.Plain(settingsText(&b)),
		)
	}
	t.Note = words.Sentences(
		"TODAY and ADVISED are the cores that all of a workload's pods request, on average.",
		restText(changes[shown:], len(keeps)-len(refused)),
		words.If(p.Medium != view.Shared, "Name a workload for its commands; --patches DIR writes patches."))
	if len(rows) > 0 {
		p.Add(t)
	}
}

// settingsText returns a workload's advised settings, where they are changed if a tool owns them, and why they fall
// short if they do.
func settingsText(b *report.Backtest) string {
	c := b.Advised()
	if c == nil {
		return "keep" + words.If(b.Reason != "", ": "+b.Reason)
	}
	text := strings.ReplaceAll(c.Settings, ",", ", ") + words.If(c.Container != "", " for "+c.Container)
	if owners := c.Owners(); len(owners) > 0 {
		text += ", in " + words.All(owners, "and")
	}
	stillShort := words.If(c.Short, "still short")
	if why := cmp.Or(b.Reason, stillShort); why != "" {
		text += "; " + why
	}
	return text
}

// restText counts the workloads that have no row.
func restText(changes []report.Backtest, keeps int) string {
	var parts []string
	if len(changes) > 0 {
		effect, saving := "save", sumOf(changes).Saving()
		if saving < 0 {
			effect = "add"
		}
		parts = append(parts, fmt.Sprintf("%s, which would %s %s cores in all",
			words.Count(len(changes), "more change"), effect, cores(math.Abs(saving))))
	}
	if keeps > 0 {
		parts = append(parts, words.Count(keeps, "workload")+" to keep as "+words.Pick(keeps, "it is", "they are"))
	}
	return words.If(len(parts) > 0, "Not shown: "+strings.Join(parts, ", and ")+".")
}

// addGroups adds the totals of each namespace, or of each value of the label of --group-by.
func (p page) addGroups(totals *report.Totals) {
	if totals.MeanRequests == nil || len(totals.Groups) == 1 && totals.GroupBy == "" {
		return
	}
	by := cmp.Or(totals.GroupBy, "namespace")
	p.Section("By " + by)
	t := view.NewTable(
		view.Left(strings.ToUpper(by)), view.Right("WORKLOADS"), view.Right("SHORT"),
		view.Right("NOT JUDGED").When(totals.NotJudged > 0),
		view.Right("TODAY"), view.Right("ADVISED"), view.Right("SAVING"),
	)
	for _, g := range view.First(p.Page, totals.Groups, p.Capacity([...]int{15, 15, 5, 2}), "group") {
		short, today, advised, saving := view.Unknown, view.Unknown, view.Unknown, view.Unknown
		if g.MeanRequests != nil {
			short, today, advised, saving = strconv.Itoa(g.Short), cores(g.Today), cores(g.Advised), cores(g.Saving())
		}
		cells := []string{
			cmp.Or(g.Name, "(no label)"), strconv.Itoa(g.Workloads), short, strconv.Itoa(g.NotJudged),
			today, advised, saving,
		}
		t.Add(slicex.Map(cells, view.Plain)...)
	}
	p.Add(t)
}

// addNotJudged adds a row with the reason for each workload that could not be judged.
func (p page) addNotJudged(all []report.Backtest) {
	rows := withRank(all, notJudged)
	if len(rows) == 0 {
		return
	}
	p.Section("Not judged")
	t := view.NewTable(view.Left("NAMESPACE").When(p.showsNamespace), view.Left("NOT JUDGED"), view.Left("REASON"))
	for _, b := range view.First(p.Page, rows, p.Capacity([...]int{10, 10, 3, 1}), "reason") {
		t.Add(view.Plain(b.Namespace), view.Plain(view.ShortName(b.Workload)), view.Plain(b.Reason))
	}
	p.Add(t)
}
