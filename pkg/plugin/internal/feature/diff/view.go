package diff

import (
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// page adds the methods that show a diff to a page.
type page struct {
	*view.Page
	report    *report.Report
	findings  map[kube.ObjectRef][]report.Finding
	backtests map[kube.ObjectRef]*report.Backtest
	// shared are the assumptions of all workloads, which are listed once at the end.
	shared []string
	// namespaces are those of the objects that are named.
	namespaces sets.Set[string]
}

// show is the view of a diff: the answer, a row for each changed workload if there are several, and then each one.
func show(core *view.Page, r *report.Report) {
	p := newPage(core, r)
	w := r.WhatIf
	p.Title("What this change does to CPU")
	p.FitInComment()
	p.Opening(r.Answer)
	if len(w.Outcomes) > 1 {
		p.addOverview()
	}
	p.addPolicy()
	// A comment holds fewer workloads at each level of brevity. Any other output has them all.
	shown := view.First(p.Page, w.Outcomes, p.Capacity([...]int{math.MaxInt32, 8, 3, 1}), "workload table")
	for i := range shown {
		p.addOutcome(&shown[i], w.Answer[i])
	}
	p.Section("Other workloads")
	p.addUnchanged()
	p.addSkipped()
	p.addSharedAssumptions()
	p.Closing(r)
}

func newPage(core *view.Page, r *report.Report) page {
	p := page{Page: core, report: r}
	p.findings, p.backtests = map[kube.ObjectRef][]report.Finding{}, map[kube.ObjectRef]*report.Backtest{}
	for _, f := range r.WhatIf.Findings {
		p.findings[f.Object] = append(p.findings[f.Object], f)
	}
	for i := range r.Backtests {
		p.backtests[r.Backtests[i].Workload] = &r.Backtests[i]
	}
	p.namespaces = sets.New(slicex.Map(r.WhatIf.Unchanged, func(o kube.ObjectRef) string { return o.Namespace })...)
	for _, d := range r.WhatIf.Policy {
		p.namespaces.Insert(d.Object.Namespace)
	}
	uses := map[string]int{}
	for _, o := range r.WhatIf.Outcomes {
		p.namespaces.Insert(o.Object.Namespace)
		for _, assumption := range o.Assumptions {
			uses[assumption]++
		}
	}
	p.shared = slicex.Filter(r.WhatIf.Assumptions, func(assumption string) bool {
		return uses[assumption] == len(r.WhatIf.Outcomes)
	})
	return p
}

// nameOf returns an object as kubectl takes it, such as deploy/api. It adds the namespace if there are several.
func (p page) nameOf(o kube.ObjectRef) string {
	return view.ShortName(o) + words.If(len(p.namespaces) > 1, " in "+o.Namespace)
}

// addOverview adds a table with one row for each workload.
func (p page) addOverview() {
	p.Section("Overview")
	t := view.NewTable(view.Left(""), view.Left("WORKLOAD"), view.Right("REPLICAS"), view.Right("REQUESTED"),
		view.Left("BRINGS"))
	outcomes := p.report.WhatIf.Outcomes
	for _, o := range view.First(p.Page, outcomes, p.Capacity([...]int{math.MaxInt32, 50, 20, 5}), "workload") {
		var severity view.Cell
		if len(o.NewAlarms) > 0 {
			severity = view.Severity(o.NewAlarms[0].Severity)
		}
		replicas := p.replicasCell(&o)
		requested := view.Unknown
		if o.Requested != nil {
			requested = fromTo(cpu.FormatCompact(o.Requested.Before), cpu.FormatCompact(o.Requested.After))
		}
		alarms := slicex.Map(o.NewAlarms, func(a report.Alarm) report.FindingID { return a.ID })
		t.Add(severity, view.Plain(p.nameOf(o.Object)), view.Plain(replicas), view.Plain(requested),
			view.Plain(view.IDList(slices.Compact(alarms))))
	}
	t.Columns[0].Hidden = t.IsBlank(0)
	t.Column("BRINGS").Hidden = t.IsBlank(0)
	t.Optional = []string{"BRINGS"}
	t.Note = words.If(len(p.backtests) > 0, "The figures of a backtest are means.")
	p.Add(t)
}

func (p page) replicasCell(o *report.Outcome) string {
	before := fmt.Sprint(o.Before.Replicas)
	switch b := p.backtests[o.Object]; {
	case o.Requested == nil:
		return view.Unknown
	case b != nil:
		return fromTo(fmt.Sprintf("%.1f", b.Today.MeanReplicas), fmt.Sprintf("%.1f", b.Changed.MeanReplicas))
	case o.New:
		return fromTo(before, fmt.Sprint(o.After.Replicas))
	}
	return fromTo(before, fmt.Sprint(o.Converged.Replicas))
}

// fromTo returns "4 to 6", or only "4" if the figure stays the same.
func fromTo(before, after string) string {
	if before == after {
		return after
	}
	return before + " to " + after
}

// addPolicy adds a table of the changes to quotas and LimitRanges.
func (p page) addPolicy() {
	changes := p.report.WhatIf.Policy
	if len(changes) == 0 {
		return
	}
	p.Section("Quotas and LimitRanges")
	t := view.NewTable(view.Left("OBJECT"), view.Left("SETTING"), view.Right("NOW"), view.Right("AFTER"))
	for _, d := range view.First(p.Page, changes, p.Capacity([...]int{math.MaxInt32, 20, 8, 2}), "setting") {
		t.Add(view.Plain(p.nameOf(d.Object)), view.Plain(d.Setting), view.Plain(d.Before), view.Plain(d.After))
	}
	p.Add(t)
}

// addOutcome adds one workload's verdict, settings, figures and findings. The answer has the first workload's verdict
// already, which is repeated only where it has to serve as a heading.
func (p page) addOutcome(o *report.Outcome, verdict string) {
	p.Section(o.Object.Title())
	outcomes := p.report.WhatIf.Outcomes
	switch {
	case p.Medium != view.Shared && len(outcomes) > 1:
		p.Paragraph(verdict, view.Bold)
	case o.Object != outcomes[0].Object:
		p.Paragraph(verdict, view.Unstyled)
	}
	p.Break()
	b := p.backtests[o.Object]
	p.Add(figuresTable(o, b))

	var others []report.FindingID
	for _, f := range p.findings[o.Object] {
		if p.Wide || f.Severity.Alarming() {
			p.addFinding(f, slices.Contains(o.Worsened, f.ID))
		} else {
			others = append(others, f.ID)
		}
	}
	scaling := report.Step{Title: "Steps", Text: view.DescribeMoves(o.Moves)}
	if b != nil {
		scaling = report.Step{Title: "Doubt", Text: words.Sentences(b.Answer...)}
	}
	own := slicex.Filter(o.Assumptions, func(assumption string) bool { return !slices.Contains(p.shared, assumption) })
	notes := view.StepsWithText([]report.Step{
		scaling,
		{Title: "Also brings", Text: view.IDList(others)},
		{Title: "Would end", Text: view.IDList(o.Lost)},
		{Title: "May remain", Text: view.IDList(o.Undecided)},
		{Title: "Assumes", Text: words.Sentences(own...)},
	})
	if b != nil && (p.Wide || len(p.backtests) == 1) {
		notes = append(notes, b.Notes...)
	}
	if len(notes) > 0 {
		p.Steps(notes)
	}
}

func (p page) addFinding(f report.Finding, holdsToday bool) {
	var body []view.Block
	if place := view.SourceOf(&f); place != "" {
		body = append(body, view.Paragraph{Cell: view.Styled(place, view.Bold)})
	}
	prefix := "With the change: "
	if holdsToday {
		prefix = "The change makes this worse: "
	}
	body = append(body, view.Paragraph{Cell: view.Plain(prefix + f.Summary), FindingID: f.ID})
	if p.Wide && len(f.Evidence) > 0 {
		body = append(body, view.Bullets{Items: slicex.Map(f.Evidence, view.Plain)})
	}
	if len(f.Advice) > 0 {
		body = append(body, view.Step("Try: ", f.Advice[0])...)
	}
	p.Break()
	p.Add(view.Entry{Label: view.Severity(f.Severity), Body: body})
}

// addUnchanged names the workloads whose CPU stays as it is, in one line. The answer names a single one itself.
func (p page) addUnchanged() {
	w := p.report.WhatIf
	if len(w.Unchanged) == 0 || len(w.Unchanged) == 1 && len(w.Outcomes)+len(w.Skipped)+len(w.Policy) == 0 {
		return
	}
	names := slicex.Map(w.Unchanged, p.nameOf)
	list := words.List(names)
	if p.Wide {
		list = words.All(names, "and")
	}
	p.Paragraph("No change to CPU: "+list+".", view.Unstyled)
}

func (p page) addSkipped() {
	skipped := p.report.WhatIf.Skipped
	for _, s := range view.First(p.Page, skipped, p.Capacity([...]int{20, 10, 4, 1}), "skipped workload") {
		p.Entry(view.Styled("skipped", view.Faint), s.Object.Title()+": "+s.Why+".")
	}
}

func (p page) addSharedAssumptions() {
	p.Section("Assumptions")
	switch {
	case len(p.shared) == 0:
	case p.Medium == view.Shared:
		p.Add(view.Bullets{Items: slicex.Map(p.shared, view.Plain)})
	default:
		p.Steps([]report.Step{{Title: "Assumes", Text: words.Sentences(p.shared...)}})
	}
}
