package diff

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// figuresTable returns a workload's settings before and after the change, and then its figures. Those are from the
// backtest unless that is nil.
func figuresTable(o *report.Outcome, b *report.Backtest) *view.Table {
	t := view.NewTable(view.Left(""), view.Right("NOW").When(!o.New), view.Right("AFTER"))
	for _, d := range o.Differences {
		name := d.Setting + words.If(d.Container != "", " of "+d.Container)
		if d.Setting == roleSetting {
			name = d.Container
		}
		if d.Setting != roleSetting || !o.New {
			t.Add(view.Plain(name), view.Plain(d.Before), view.Styled(d.After, view.Bold))
		}
	}
	after := cmp.Or(o.Converged, &o.After)
	addPodSetting(t, o, "request of a pod", o.Before.Request, after.Request)
	addPodSetting(t, o, "limit of a pod", o.Before.Limit, after.Limit)
	switch {
	case b != nil:
		addRuns(t, b)
	case o.New && o.Requested != nil:
		addStates(t, o.Before, o.After)
	case o.Converged != nil && o.Requested != nil:
		addStates(t, o.Before, *o.Converged)
	}
	return t
}

// addPodSetting adds a row for a whole pod's request or limit if that changes, unless a row above has the same values.
// The pod's differs from a container's if there are several, or if a LimitRange or a VPA has a say.
func addPodSetting(t *view.Table, o *report.Outcome, name string, before, after *int64) {
	was, is := phrase.CPUOrNone(before), phrase.CPUOrNone(after)
	isShown := func(d report.Difference) bool { return d.Before == was && d.After == is }
	if was != is && !slices.ContainsFunc(o.Differences, isShown) {
		t.Add(view.Plain(name), view.Plain(was), view.Plain(is))
	}
}

func addStates(t *view.Table, states ...report.State) {
	row := func(name string, figure func(report.State) view.Cell) { view.AddComparisonRow(t, name, states, figure) }
	view.AddReplicaRows(t, states)
	row("requested in all", func(s report.State) view.Cell { return view.Amount(s.TotalRequested, view.None) })
	row("usage of a pod", func(s report.State) view.Cell { return view.Amount(s.Usage, view.None) })
	if states[0].Replicas > 0 {
		row("HPA reading/target", func(s report.State) view.Cell { return view.Plain(cmp.Or(s.Reading, view.None)) })
	}
	rows := len(t.Rows)
	headroom := func(to string, figure func(report.Headroom) *float64) {
		row("headroom to "+to, func(s report.State) view.Cell {
			return view.Plain(view.Optional(figure(ptr.Deref(s.Headroom, report.Headroom{})), words.Headroom))
		})
	}
	headroom("maxReplicas", func(h report.Headroom) *float64 { return h.MaxReplicas })
	headroom("the request", func(h report.Headroom) *float64 { return h.Request })
	headroom("the limit", func(h report.Headroom) *float64 { return h.Limit })
	t.Note = words.If(len(t.Rows) > rows, "Headroom is how much the present load could rise.")
}

func addRuns(t *view.Table, b *report.Backtest) {
	runs := []*report.Run{b.Today, b.Changed}
	row := func(name string, figure func(*report.Run) string) {
		view.AddComparisonRow(t, name, runs, func(r *report.Run) view.Cell { return view.Plain(figure(r)) })
	}
	ifScaled := func(r *report.Run, text string) string {
		return cmp.Or(words.If(r.With.MaxReplicas > 0, text), view.None)
	}
	row("mean replicas", func(r *report.Run) string { return fmt.Sprintf("%.1f", r.MeanReplicas) })
	row("peak replicas", func(r *report.Run) string { return fmt.Sprint(r.PeakReplicas) })
	row("mean requested in all", func(r *report.Run) string { return cpu.Format(meanRequested(r)) })
	row("times scaled", func(r *report.Run) string { return ifScaled(r, fmt.Sprint(len(r.Scalings))) })
	row("time at max replicas", func(r *report.Run) string { return ifScaled(r, words.Seconds(r.SecondsAtMax)) })
	row("time near the limit", func(r *report.Run) string { return view.Optional(r.SecondsNearLimit, words.Seconds) })
	row("headroom to the limit", func(r *report.Run) string { return view.Optional(r.HeadroomToLimit, words.Headroom) })
	t.Note = "Both columns run the recorded load again." +
		words.If(b.Changed.HeadroomToLimit != nil, " Headroom is how much the busiest pod's p99 usage could grow.")
}
