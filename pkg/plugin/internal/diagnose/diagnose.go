// Package diagnose turns a snapshot into a report, by calling measure, check, advise and narrate in that order.
// It is pure: its clock is the snapshot's.
package diagnose

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// Options are what the user adds to the facts.
type Options struct {
	// NodeCPUs stands in for the size of a node that the snapshot lacks.
	NodeCPUs int64
	// Container narrows the pods to those with this container, and their findings to it.
	Container  string
	WhatIf     *whatif.Change
	Connection advise.Connection
	// ShownFindings, unless zero, is how many findings the view has room for. Only those get their fixes tried.
	ShownFindings int
	// Since asks for timelines, of at most this length.
	Since        time.Duration
	AlertPercent float64
}

func (o Options) past() measure.Past {
	return measure.Past{Since: o.Since, AlertPercent: o.AlertPercent, Container: o.Container}
}

// Pasted is what the user adds to pasted text.
type Pasted struct {
	measure.Given
	Budget *int64
}

// Pods explains the given pods of the snapshot, and the HPAs that count them.
func Pods(index *snapshot.Index, pods []*snapshot.Pod, options Options) (r *report.Report, err error) {
	cluster := measure.New(index, options.NodeCPUs)
	survey := check.SurveyPods(cluster, pods, options.Container, cluster.Timelines(pods, options.past()))
	r = narrate.Pods(survey, options.Since)
	r.Findings, r.Trends = advised(survey, options), cluster.PodTrends(pods)
	if options.WhatIf != nil {
		r.WhatIf, err = tryEach(cluster, whatif.SubjectsOfPods(cluster, pods, options.Container), options)
	}
	return r, err
}

// HPAs replays the given HPAs of the snapshot.
func HPAs(index *snapshot.Index, hpas []*snapshot.HPA, options Options) (r *report.Report, err error) {
	cluster := measure.New(index, options.NodeCPUs)
	pods := cluster.CountedBy(hpas)
	onlySampled := func(pod *snapshot.Pod) bool { return pod.Origin == snapshot.FromUsage }
	described := slices.DeleteFunc(slices.Clone(pods), onlySampled)
	survey := check.SurveyHPAs(cluster, hpas, options.Container, cluster.Timelines(described, options.past()))
	r = narrate.HPAs(survey, options.Since)
	r.Findings, r.Trends = advised(survey, options), cluster.PodTrends(pods)
	if options.WhatIf != nil {
		r.WhatIf, err = tryEach(cluster, whatif.SubjectsOfHPAs(survey.HPAs), options)
	}
	return r, err
}

// Nodes explains the given nodes of the snapshot. budget is the most that one's requests may add up to, or nil.
func Nodes(index *snapshot.Index, nodes []*snapshot.Node, options Options, budget *int64) *report.Report {
	cluster := measure.New(index, options.NodeCPUs)
	measured := cluster.Nodes(nodes, budget)
	survey := check.SurveyNodes(cluster, measured)
	r := narrate.Nodes(survey)
	r.Findings, r.Trends = advised(survey, options), cluster.NodeTrends(measured)
	return r
}

// ControlPlane explains the control plane, or only one component of it.
func ControlPlane(index *snapshot.Index, only snapshot.Component, options Options) *report.Report {
	survey := check.SurveyControlPlane(measure.New(index, options.NodeCPUs), only)
	r := narrate.ControlPlane(survey, only)
	r.Findings = advised(survey, options)
	return r
}

// Explain gives each thing in a paste the analysis that its own command would.
func Explain(index *snapshot.Index, options Options, given Pasted) *report.Report {
	survey := check.SurveyPaste(measure.New(index, options.NodeCPUs), given.Given, given.Budget)
	r := narrate.Explain(survey)
	r.Findings = advised(survey, options)
	return r
}

// advised words each finding as soon as its fixes are tried, so that only one finding's trials are held at a time.
func advised(survey *check.Survey, options Options) []report.Finding {
	advisor := advise.New(survey.Cluster, options.Connection)
	findings := make([]report.Finding, len(survey.Findings))
	for i, f := range survey.Findings {
		var tried []advise.Advice
		if options.ShownFindings == 0 || i < options.ShownFindings {
			tried = advisor.For(f)
		}
		findings[i] = narrate.Finding(f, tried)
	}
	return findings
}
