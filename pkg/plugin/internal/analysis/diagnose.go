// Package analysis turns a snapshot into a report, by calling measure, check, advise and narrate in that order.
// It is pure: its clock is the snapshot's.
package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/plausible"
)

// Options are what the user adds to the facts.
type Options struct {
	// NodeCPUs stands in for the size of a node that the snapshot lacks.
	NodeCPUs int64
	// Container narrows the pods to those with this container, and their findings to it.
	Container  string
	WhatIf     *whatif.Change
	Connection advise.Connection
	// ShownFindings, unless zero, is how many causes the view has room for. Only those get their fixes tried.
	ShownFindings int
	// Since asks for timelines, of at most this length.
	Since        time.Duration
	AlertPercent float64
	// Tune asks for better settings. Progress, unless nil, is told how the search for them goes.
	Tune     bool
	Progress func(string)
}

// Reaching returns the options with the connection that their commands use.
func (o Options) Reaching(connection advise.Connection) Options {
	o.Connection = connection
	return o
}

func (o Options) measure(index *snapshot.Index) *measure.Cluster {
	plausible.Judge{Facts: index, NodeCPUs: o.NodeCPUs}.Mark()
	return measure.New(index, o.NodeCPUs)
}

func (o Options) past() measure.Past {
	return measure.Past{Since: o.Since, AlertPercent: o.AlertPercent, Container: o.Container}
}

// ifFew is their number, or zero if they are too many to look at each in full.
func ifFew[T any](subjects []T) int {
	if len(subjects) > measure.MostRivals {
		return 0
	}
	return len(subjects)
}

// Pasted is what the user adds to pasted text.
type Pasted struct {
	measure.Given
	Budget *int64
}

// Pods explains the given pods of the snapshot, and the HPAs that count them.
func Pods(index *snapshot.Index, found snapshot.Found, options Options) (r *report.Report, err error) {
	cluster, pods := options.measure(index), found.Pods
	for _, group := range found.Groups[:ifFew(found.Groups)] {
		cluster.Asked = append(cluster.Asked, group.ID())
	}
	survey := check.SurveyPods(cluster, found, options.Container, cluster.Timelines(pods, options.past()))
	a := analyse(survey, options)
	r = a.report(func() *report.Report { return narrate.Pods(survey, options.Since, options.ShownFindings == 0) })
	r.Trends = a.podTrends()
	a.addManifests(r, options.allPods)
	if options.WhatIf != nil {
		subjects := append(whatif.SubjectsOfPods(cluster, pods, options.Container),
			whatif.SubjectsWithoutPods(cluster, survey.Workloads, options.Container)...)
		r.WhatIf, err = tryEach(cluster, subjects, options)
	}
	return r, cmp.Or(err, a.addBacktests(r))
}

// HPAs replays the given HPAs of the snapshot.
func HPAs(index *snapshot.Index, hpas []*snapshot.HPA, options Options) (r *report.Report, err error) {
	cluster := options.measure(index)
	for _, hpa := range hpas[:ifFew(hpas)] {
		cluster.Asked = append(cluster.Asked, hpa.TargetID())
	}
	pods := cluster.CountedBy(hpas)
	onlySampled := func(pod *snapshot.Pod) bool { return pod.From == snapshot.FromUsage }
	described := slices.DeleteFunc(slices.Clone(pods), onlySampled)
	survey := check.SurveyHPAs(cluster, hpas, options.Container, cluster.Timelines(described, options.past()))
	a := analyse(survey, options)
	r = a.report(func() *report.Report { return narrate.HPAs(survey, options.Since) })
	r.Trends = a.podTrends()
	a.addManifests(r, options.allHPAs)
	if options.WhatIf != nil {
		r.WhatIf, err = tryEach(cluster, whatif.SubjectsOfHPAs(cluster, survey.HPAs), options)
	}
	return r, cmp.Or(err, a.addBacktests(r))
}

// Nodes explains the given nodes of the snapshot. budget is the most that one's requests may add up to, or nil.
func Nodes(index *snapshot.Index, nodes []*snapshot.Node, options Options, budget *int64) *report.Report {
	cluster := options.measure(index)
	survey := check.SurveyNodes(cluster, cluster.Nodes(nodes, budget))
	r := analyse(survey, options).report(func() *report.Report { return narrate.Nodes(survey) })
	r.Trends = cluster.NodeTrends(survey.NodesWorstFirst())
	return r
}

// ControlPlane explains the control plane, or only one component of it.
func ControlPlane(index *snapshot.Index, only snapshot.Component, options Options) *report.Report {
	survey := check.SurveyControlPlane(options.measure(index), only)
	return analyse(survey, options).report(func() *report.Report { return narrate.ControlPlane(survey, only) })
}

// Explain gives each thing in a paste the analysis that its own command would.
func Explain(index *snapshot.Index, options Options, given Pasted) *report.Report {
	survey := check.SurveyPaste(options.measure(index), given.Given, given.Budget)
	a := analyse(survey, options)
	r := a.report(func() *report.Report { return narrate.Explain(survey) })
	a.addManifests(r, options.allPods)
	return r
}

// analysis is one question, surveyed.
type analysis struct {
	*check.Survey
	Options
	advisor *advise.Advisor
}

func analyse(survey *check.Survey, options Options) analysis {
	return analysis{survey, options, advise.New(survey.Cluster, options.Connection)}
}

// podTrends spares ordering the pods outside a watch.
func (a analysis) podTrends() []report.Trend {
	if a.Cluster.Facts.Watch == nil {
		return nil
	}
	return a.Cluster.PodTrends(a.PodsWorstFirst())
}

// report finds the causes before anything is told, because the answer names them.
func (a analysis) report(tell func() *report.Report) *report.Report {
	a.advisor.TieSymptoms(a.Findings)
	r := tell()
	r.Findings = a.findings()
	if a.Connection.MayLeadElsewhere && (a.Findings.Worst().Alarming() || a.Tune) {
		r.Gaps = append(r.Gaps, narrate.NoCommands)
	}
	narrate.AddIgnored(r, a.Survey)
	narrate.AddInput(r, a.Cluster.Facts, a.ShownFindings == 0)
	return r
}

// findings words each finding as soon as its fixes are tried, so that only one finding's trials are held at a time.
func (a analysis) findings() []report.Finding {
	shown := map[*check.Finding]bool{}
	for i, cause := range a.Findings.Causes() {
		shown[cause] = a.ShownFindings == 0 || i < a.ShownFindings
	}
	return narrate.Findings(a.Cluster.Facts, a.Findings, func(f *check.Finding) []advise.Advice {
		if !shown[f] {
			return nil
		}
		return a.advisor.For(f)
	})
}

// Troubled reports whether the pods or the HPAs have an alarm or lack pods, so that their surroundings matter.
func Troubled(facts *snapshot.Snapshot, found snapshot.Found, hpas []*snapshot.HPA) bool {
	cluster := Options{}.measure(snapshot.NewIndex(facts))
	findings := check.Merge(
		check.SurveyPods(cluster, found, "", nil).Findings, check.SurveyHPAs(cluster, hpas, "", nil).Findings)
	return findings.Worst().Alarming() || slices.ContainsFunc(facts.Workloads, (*snapshot.Workload).LacksPods)
}

// WantedForPods returns the further reads that could change the answer about the pods.
func (o Options) WantedForPods(facts *snapshot.Snapshot, pods []*snapshot.Pod) snapshot.Wanted {
	return o.measure(snapshot.NewIndex(facts)).Wanted(pods, true)
}

// WantedForHPA is WantedForPods for the view of their HPA, which does not show throttling.
func (o Options) WantedForHPA(facts *snapshot.Snapshot, pods []*snapshot.Pod) snapshot.Wanted {
	return o.measure(snapshot.NewIndex(facts)).Wanted(pods, false)
}
