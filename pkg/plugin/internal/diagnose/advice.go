package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/command"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// fix is a change that can be replayed, and perhaps made with one command.
type fix struct {
	text   string
	change whatif.Change
	// editHPA is the command for a change to the HPA. Without it, the change is to containers.
	editHPA func(command.Kubectl) string
	// caveat is what the replay cannot show.
	caveat string
}

type findingKey struct {
	id        report.FindingID
	object    report.Object
	container string
	summary   string
}

func keyOf(f *report.Finding) findingKey { return findingKey{f.ID, f.Object, f.Container, f.Summary} }

// include adds a finding to the report, and keeps its fixes for addFixes.
func (a *analysis) include(r *report.Report, f *finding) {
	if r.Findings = append(r.Findings, f.Finding); f.fixes != nil && alarming(f.Severity) && !a.options.noCommands {
		a.fixable[keyOf(&f.Finding)] = f
	}
}

// addFixes sorts the findings, and replays the fixes of those that will be shown: each costs an analysis.
func (a *analysis) addFixes(r *report.Report) {
	sortFindings(r.Findings)
	for i := range r.Findings[:min(len(r.Findings), cmp.Or(a.options.ShownFindings, math.MaxInt))] {
		if f := a.fixable[keyOf(&r.Findings[i])]; f != nil {
			r.Findings[i] = a.advised(f)
		}
	}
}

// advised puts a finding's fixes before its general advice.
func (a *analysis) advised(f *finding) report.Finding {
	result := f.Finding
	scene, fixes := f.fixes()
	var first, alternatives []report.Advice
	for _, x := range fixes {
		if advice := a.adviceFor(scene, x); len(advice) > 0 {
			first, alternatives = append(first, advice[0]), append(alternatives, advice[1:]...)
		}
	}
	if len(first) > 0 {
		result.Advice = slices.Concat(first, alternatives, result.Advice[min(len(result.Advice), f.replaced):])
	}
	return result
}

func (a *analysis) adviceFor(scene whatif.Scene, x fix) []report.Advice {
	t, err := a.try(scene, x.change)
	if err != nil {
		return nil
	}
	advice := report.Advice{Text: x.text, Effect: t.effect(x)}
	kubectl := command.Kubectl{Flags: a.options.Connection, Minor: a.settings.Minor}
	if a.Context != "" {
		kubectl.Flags = append([]string{"--context=" + a.Context}, kubectl.Flags...)
	}
	changes := append([]whatif.Resources{x.change.Resources}, x.change.More...)
	var manager *snapshot.Manager
	w := scene.Workload
	switch {
	case len(scene.Own) > 0 && scene.Own[0].Origin == snapshot.FromTemplate, a.Terminal != nil:
		return []report.Advice{advice} // a manifest is changed where it is written, and a paste names no cluster
	case x.editHPA != nil:
		advice.Command, manager = x.editHPA(kubectl), scene.HPAs[0].Manager
	case w == nil || w.Template == nil:
		advice.Text += " " + whereToEdit(scene)
	default:
		for _, change := range changes {
			if w.Template.Container(change.Container) == nil {
				advice.Text += fmt.Sprintf(" Container %s is injected, so the template is the wrong place: set it in the injector's settings or annotations.", change.Container)
			}
		}
		advice.Command, manager = kubectl.SetResources(w, changes), w.Manager
	}
	if manager == nil {
		return []report.Advice{advice}
	}
	there := report.Advice{Effect: advice.Effect, Text: fmt.Sprintf("%s Change it in %s, because %s would undo a direct change.", advice.Text, cmp.Or(manager.Source, "its source"), manager.Tool)}
	if advice.Command == "" || manager.Tool != "Helm" { // only Helm waits until it is run again
		return []report.Advice{there}
	}
	advice.Text = "Until the next helm upgrade, change it directly."
	return []report.Advice{there, advice}
}

func whereToEdit(scene whatif.Scene) string {
	if len(scene.Own) == 0 {
		return ""
	}
	switch pod := scene.Own[0]; {
	case pod.Static:
		return "It is a static pod: edit its manifest on the node."
	case pod.Workload() == nil:
		return "It is a bare pod: change its manifest and create it again."
	case scene.Workload == nil:
		return "Name " + pod.Workload().TypeName() + " to get the command."
	}
	return "Change it where its pods are defined."
}

func (t *trial) effect(x fix) string {
	restart, use, hpa := "The pods restart.", "", "No HPA scales them."
	if x.editHPA != nil {
		restart = "No pod restarts."
	}
	if limit := x.change.Limit; limit != nil {
		if sampled := slices.DeleteFunc(t.then.Serving(), func(pod *snapshot.Pod) bool { return latestUsage(pod) == nil }); len(sampled) > 0 {
			total := cpu.Total(sampled, func(pod *snapshot.Pod) *int64 { return cpu.ContainerUsage(pod.Latest(), x.change.Container) })
			if share := cpu.Percent(new(total/int64(len(sampled))), limit); share != nil {
				use = "Today's use is " + words.Percent(*share) + " of the new limit."
			}
		}
	}
	if t.then.hpa != nil {
		hpa = "At the same total load, the HPA would " + t.hpaClause() + "."
	} else if t.now.GapAbout(snapshot.TopicHPAs) != nil || t.now.ServerVersion == "" {
		hpa = ""
	}
	requests := ""
	if now, last := t.now.view().TotalRequested, t.last().view().TotalRequested; last != nil && valueOr(now, 0) != *last {
		requests = fmt.Sprintf("Total requests go from %s to %s.", amountOrNone(now), cpu.Format(*last))
	}
	return words.Sentences(restart, use, hpa, requests, t.newAlarms(), x.caveat)
}

// roundUp gives a figure that a person would write: 10m, 80m, 600m, 2500m.
func roundUp(millicores float64) int64 {
	step := 500.0
	switch {
	case millicores <= 100:
		step = 10
	case millicores <= 500:
		step = 50
	case millicores <= 2000:
		step = 100
	}
	return int64(max(1, math.Ceil(millicores/step-1e-9)) * step)
}
