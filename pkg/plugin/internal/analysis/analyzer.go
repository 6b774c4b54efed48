// Package analysis turns a snapshot into a report. It calls measure, timeline, check, advise and narrate, in that
// order. It does no I/O, and takes the current time from the snapshot.
package analysis

import (
	"slices"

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
	// Checks holds every check of the plugin, including those of features. It is used to recognize the finding ids in
	// ignore annotations. Nil means check.Core.
	Checks *check.Registry
	// Extensions are the features that take part in answers about pods and HPAs.
	Extensions []Extension
}

// Extension lets a feature take part in an answer about pods or HPAs. It is called after the checks have run and before
// the advice is made, so it may add to the Advisor's Provers. The function that it returns adds to the finished report.
type Extension func(*Analysis) (finish func(*report.Report) error)

// Judge returns the validator that decides which samples and counters in the snapshot are invalid.
func (a Analyzer) Judge(index *snapshot.Index) plausible.Judge {
	return plausible.Judge{Facts: index, NodeCPUs: a.NodeCPUs}
}

// Measure marks the invalid samples and counters in the snapshot, and returns a Cluster that measures its objects on
// demand.
func (a Analyzer) Measure(index *snapshot.Index) *measure.Cluster {
	a.Judge(index).Mark()
	return measure.New(index, a.NodeCPUs)
}

// Pods returns the report on the pods that were found, and on the HPAs that select them.
func (a Analyzer) Pods(index *snapshot.Index, found snapshot.Found) (*report.Report, error) {
	cluster := a.measureFor(index, found)
	timelines := timeline.Measure(cluster, found.Pods, a.TimelineOptions())
	survey := check.SurveyPods(cluster, found, a.Container, timelines)
	return a.answerWorkloads(survey, workloadSteps{
		narrate:   func() *report.Report { return narrate.Pods(survey, a.TimelineOptions(), a.ShownFindings == 0) },
		surveyAll: a.SurveyAllPods,
		workloads: func() []whatif.Subject {
			return append(whatif.SubjectsOfPods(cluster, found.Pods, a.Container),
				whatif.SubjectsWithoutPods(cluster, survey.Workloads, a.Container)...)
		},
	})
}

// HPAs returns the report on the given HPAs, with a replay of each HPA's decision.
func (a Analyzer) HPAs(index *snapshot.Index, hpas []*snapshot.HPA) (*report.Report, error) {
	cluster := a.measureFor(index, snapshot.Found{HPAs: hpas})
	hasSpec := func(p *snapshot.Pod) bool { return p.From != snapshot.FromUsage }
	pods := slicex.Filter(cluster.PodsSelectedBy(hpas), hasSpec)
	timelines := timeline.Measure(cluster, pods, a.TimelineOptions())
	survey := check.SurveyHPAs(cluster, hpas, a.Container, timelines)
	return a.answerWorkloads(survey, workloadSteps{
		narrate:   func() *report.Report { return narrate.HPAs(survey, a.TimelineOptions()) },
		surveyAll: a.surveyAllHPAs,
		workloads: func() []whatif.Subject { return whatif.SubjectsOfHPAs(cluster, survey.HPAs) },
	})
}

// Nodes returns the report on the given nodes.
func (a Analyzer) Nodes(index *snapshot.Index, nodes []*snapshot.Node) *report.Report {
	cluster := a.Measure(index)
	survey := check.SurveyNodes(cluster, cluster.Nodes(nodes, a.NodeBudget))
	r := a.Analyze(survey).Report(func() *report.Report { return narrate.Nodes(survey) })
	r.Trends = cluster.NodeTrends(survey.NodesWorstFirst())
	return r
}

// TimelineOptions returns the options of the request that apply to timelines.
func (a Analyzer) TimelineOptions() timeline.Options {
	return timeline.Options{Window: a.Window, Zone: a.Zone, AlertPercent: a.AlertPercent, Container: a.Container}
}

// measureFor is like Measure, for a request about workloads. If there are only a few workloads, it marks them as asked
// about, so that their HPAs are replayed pod by pod even if many HPAs overlap.
func (a Analyzer) measureFor(index *snapshot.Index, found snapshot.Found) *measure.Cluster {
	cluster := a.Measure(index)
	if workloads := found.Workloads(); len(workloads) <= measure.MaxOverlappingHPAs {
		cluster.Asked = slicex.Map(workloads, snapshot.Object.ID)
	}
	return cluster
}

// workloadSteps holds the steps that differ between an answer about pods and an answer about HPAs.
type workloadSteps struct {
	// narrate starts the report.
	narrate func() *report.Report
	// surveyAll checks the manifests on their own, if the input has both manifests and live objects.
	surveyAll func(*measure.Cluster) *check.Survey
	// workloads returns the workloads on which --what-if is simulated.
	workloads func() []whatif.Subject
}

// answerWorkloads builds the report on pods or HPAs. It adds the trends of a watch, the alarms in manifests and the
// what-if, and runs the extensions.
func (a Analyzer) answerWorkloads(survey *check.Survey, steps workloadSteps) (*report.Report, error) {
	analysis := a.Analyze(survey)
	var finishers []func(*report.Report) error
	for _, extend := range a.Extensions {
		finishers = append(finishers, extend(analysis))
	}
	r := analysis.Report(func() *report.Report {
		r := steps.narrate()
		givesAdvice := survey.Findings.Worst().Alarming() || a.Recommend
		if givesAdvice && a.Connection.MayLeadElsewhere {
			r.Gaps = append(r.Gaps, narrate.NoCommandsGap)
		}
		return r
	})
	if survey.Cluster.Facts.Watch != nil {
		r.Trends = survey.Cluster.PodTrends(survey.PodsWorstFirst())
	}
	analysis.AddManifests(r, steps.surveyAll)
	if a.WhatIf != nil {
		if err := analysis.addWhatIf(r, steps.workloads()); err != nil {
			return nil, err
		}
	}
	for _, finish := range finishers {
		if err := finish(r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// NeedsNamespacePolicy reports whether ResourceQuotas and LimitRanges are worth reading. They matter only if one of the
// pods or HPAs has an alarm, or a workload has fewer pods than it wants.
func (Analyzer) NeedsNamespacePolicy(facts *snapshot.Snapshot, found snapshot.Found) bool {
	cluster := Analyzer{}.Measure(snapshot.NewIndex(facts))
	findings := check.Merge(
		check.SurveyPods(cluster, found, "", nil).Findings, check.SurveyHPAs(cluster, found.HPAs, "", nil).Findings)
	return findings.Worst().Alarming() || slices.ContainsFunc(facts.Workloads, (*snapshot.Workload).LacksPods)
}

// FurtherReads returns the further reads from the cluster, such as kubelet counters, that could change the answer about
// the pods.
func (a Analyzer) FurtherReads(facts *snapshot.Snapshot, pods []*snapshot.Pod) snapshot.FurtherReads {
	showsThrottling := a.Kind != snapshot.HPAKind
	return a.Measure(snapshot.NewIndex(facts)).FurtherReads(pods, showsThrottling)
}
