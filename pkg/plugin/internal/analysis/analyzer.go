// Package analysis turns a snapshot into a report. It calls measure, timeline, check, advise and narrate, in that
// order. It does no I/O, and its clock is the snapshot's.
package analysis

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/plausible"
)

// Analyzer answers one request.
type Analyzer struct {
	request.Request
	// Checks are all that the plugin has, so that their ids are known. Nil stands for check.Core.
	Checks     *check.Registry
	Extensions []Extension
}

// Extension lets a feature take part in the answer about pods or HPAs. It is called once they have been checked.
type Extension func(*Analysis) Hooks

// Hooks are the steps that a feature adds to one analysis. Either may be nil.
type Hooks struct {
	Prove advise.Prover
	// Finish adds to the report, once the rest of it is complete.
	Finish func(*report.Report) error
}

// Judge returns the judge of which measured figures in the snapshot cannot be true.
func (a Analyzer) Judge(index *snapshot.Index) plausible.Judge {
	return plausible.Judge{Facts: index, NodeCPUs: a.NodeCPUs}
}

// Measure marks the figures that cannot be true, and starts to measure the snapshot.
func (a Analyzer) Measure(index *snapshot.Index) *measure.Cluster {
	a.Judge(index).Mark()
	return measure.New(index, a.NodeCPUs)
}

// Window returns the part of the request that timelines need.
func (a Analyzer) Window() timeline.Window {
	return timeline.Window{Since: a.Since, AlertPercent: a.AlertPercent, Container: a.Container}
}

// Pods explains the pods that were found, and the HPAs that select them.
func (a Analyzer) Pods(index *snapshot.Index, found snapshot.Found) (*report.Report, error) {
	cluster := a.measureFor(index, found)
	survey := check.SurveyPods(cluster, found, a.Container, timeline.Measure(cluster, found.Pods, a.Window()))
	return a.answerWorkloads(survey, workloadSteps{
		narrate:   func() *report.Report { return narrate.Pods(survey, a.Since, a.ShownFindings == 0) },
		surveyAll: a.SurveyAllPods,
		workloads: func() []whatif.Subject {
			return append(whatif.SubjectsOfPods(cluster, found.Pods, a.Container),
				whatif.SubjectsWithoutPods(cluster, survey.Workloads, a.Container)...)
		},
	})
}

// HPAs replays the decisions of the given HPAs.
func (a Analyzer) HPAs(index *snapshot.Index, hpas []*snapshot.HPA) (*report.Report, error) {
	cluster := a.measureFor(index, snapshot.Found{HPAs: hpas})
	described := slicex.Filter(cluster.PodsSelectedBy(hpas), func(p *snapshot.Pod) bool { return p.From != snapshot.FromUsage })
	survey := check.SurveyHPAs(cluster, hpas, a.Container, timeline.Measure(cluster, described, a.Window()))
	return a.answerWorkloads(survey, workloadSteps{
		narrate:   func() *report.Report { return narrate.HPAs(survey, a.Since) },
		surveyAll: a.surveyAllHPAs,
		workloads: func() []whatif.Subject { return whatif.SubjectsOfHPAs(cluster, survey.HPAs) },
	})
}

// Nodes explains the given nodes.
func (a Analyzer) Nodes(index *snapshot.Index, nodes []*snapshot.Node) *report.Report {
	cluster := a.Measure(index)
	survey := check.SurveyNodes(cluster, cluster.Nodes(nodes, a.NodeBudget))
	r := a.Analyze(survey).Report(func() *report.Report { return narrate.Nodes(survey) })
	r.Trends = cluster.NodeTrends(survey.NodesWorstFirst())
	return r
}

// measureFor is Measure for a request about workloads. If they are few, each gets a full look even where many HPAs
// overlap.
func (a Analyzer) measureFor(index *snapshot.Index, found snapshot.Found) *measure.Cluster {
	cluster := a.Measure(index)
	if workloads := found.Workloads(); len(workloads) <= measure.MaxOverlappingHPAs {
		cluster.Asked = slicex.Map(workloads, snapshot.Object.ID)
	}
	return cluster
}

// workloadSteps are the steps in which an answer about pods differs from one about HPAs.
type workloadSteps struct {
	narrate func() *report.Report
	// surveyAll checks the manifests that the input has beside the live objects.
	surveyAll func(*measure.Cluster) *check.Survey
	// workloads are those on which a what-if is tried.
	workloads func() []whatif.Subject
}

func (a Analyzer) answerWorkloads(survey *check.Survey, steps workloadSteps) (*report.Report, error) {
	analysis := a.Analyze(survey)
	hooks := slicex.Map(a.Extensions, func(extend Extension) Hooks { return extend(analysis) })
	for _, h := range hooks {
		if h.Prove != nil {
			analysis.Advisor.Provers = append(analysis.Advisor.Provers, h.Prove)
		}
	}
	r := analysis.Report(steps.narrate)
	if survey.Cluster.Facts.Watch != nil {
		r.Trends = survey.Cluster.PodTrends(survey.PodsWorstFirst())
	}
	analysis.AddManifests(r, steps.surveyAll)
	if a.WhatIf != nil {
		if err := analysis.addWhatIf(r, steps.workloads()); err != nil {
			return nil, err
		}
	}
	for _, h := range hooks {
		if h.Finish == nil {
			continue
		}
		if err := h.Finish(r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// NeedsAdmissionData reports whether the pods or the HPAs have an alarm or lack pods. Only then do their quotas and
// LimitRanges matter.
func (Analyzer) NeedsAdmissionData(facts *snapshot.Snapshot, found snapshot.Found) bool {
	cluster := Analyzer{}.Measure(snapshot.NewIndex(facts))
	findings := check.Merge(
		check.SurveyPods(cluster, found, "", nil).Findings, check.SurveyHPAs(cluster, found.HPAs, "", nil).Findings)
	return findings.Worst().Alarming() || slices.ContainsFunc(facts.Workloads, (*snapshot.Workload).LacksPods)
}

// Wanted returns the further reads that could change the answer about the pods.
func (a Analyzer) Wanted(facts *snapshot.Snapshot, pods []*snapshot.Pod) snapshot.Wanted {
	showsThrottling := a.Kind != snapshot.HPAKind
	return a.Measure(snapshot.NewIndex(facts)).Wanted(pods, showsThrottling)
}
