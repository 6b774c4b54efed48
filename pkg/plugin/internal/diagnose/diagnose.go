// Package diagnose turns a snapshot into a report. It is pure: its clock is the snapshot's.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// Options are what the user adds to the facts.
type Options struct {
	// NodeCPUs stands in for the size of a node that the snapshot lacks.
	NodeCPUs int64
	// Container narrows the pods to those with this container, and their findings to it.
	Container string
	WhatIf    *whatif.Change
	// Connection is the flags, apart from the context, that a command needs to reach the same cluster.
	Connection []string
	// ShownFindings, unless zero, is how many findings the view has room for.
	ShownFindings int
	noCommands    bool
	// Since asks for timelines, of at most this length.
	Since        time.Duration
	AlertPercent float64
}

// analysis is the work on one snapshot, with what several parts of it share.
type analysis struct {
	*snapshot.Index
	options  Options
	settings autoscale.Settings
	// selected is the pods that each HPA counts, and countedBy the reverse.
	selected   map[*snapshot.HPA][]*snapshot.Pod
	countedBy  map[*snapshot.Pod][]*snapshot.HPA
	replays    map[*snapshot.HPA]*replay
	fixable    map[findingKey]*finding
	rivals     map[snapshot.Key][]*snapshot.HPA
	peers      map[report.Object][]int64
	byWorkload map[report.Object][]*snapshot.Pod
	olderPeers map[peerKey][]int64
	// pastSpikes are the start-ups of present pods that a timeline shows.
	pastSpikes map[snapshot.Key]*spike
	nodeState
}

func newAnalysis(index *snapshot.Index, options Options) *analysis {
	a := &analysis{
		Index:      index,
		options:    options,
		settings:   autoscale.SettingsOf(index.Snapshot),
		selected:   map[*snapshot.HPA][]*snapshot.Pod{},
		countedBy:  map[*snapshot.Pod][]*snapshot.HPA{},
		fixable:    map[findingKey]*finding{},
		rivals:     map[snapshot.Key][]*snapshot.HPA{},
		peers:      map[report.Object][]int64{},
		olderPeers: map[peerKey][]int64{},
		pastSpikes: map[snapshot.Key]*spike{},
		replays:    map[*snapshot.HPA]*replay{},
	}
	for _, hpa := range index.HPAs {
		a.selected[hpa] = index.Selected(hpa.Namespace, hpa.Target)
		for _, pod := range a.selected[hpa] {
			a.countedBy[pod] = append(a.countedBy[pod], hpa)
		}
	}
	return a
}

// Pods explains the given pods of the snapshot, and the HPAs that count them.
func Pods(index *snapshot.Index, pods []*snapshot.Pod, options Options) (*report.Report, error) {
	a := newAnalysis(index, options)
	r := a.podsReport(pods)
	return r, a.addWhatIf(r, pods, nil)
}

func (a *analysis) podsReport(pods []*snapshot.Pod) *report.Report {
	r := report.New(a.CapturedAt)
	timelines := a.timelines(pods)
	cases := a.podCases(pods)
	slices.SortStableFunc(cases, worstPodFirst)

	r.Pods = make([]report.Pod, len(cases))
	var hpas []*snapshot.HPA
	for i, c := range cases {
		r.Pods[i] = c.view
		hpas = append(hpas, a.countedBy[c.Pod]...)
	}
	slices.SortFunc(hpas, func(x, y *snapshot.HPA) int { return x.Compare(y.Key) })
	a.includeByWorkload(r, cases, nil)
	replays := a.addHPAs(r, slices.Compact(hpas))

	r.Gaps = append(r.Gaps, a.gapsFor(cases, replays)...)
	r.Answer = a.podsAnswer(cases, r)
	if len(cases) > 0 && controlPlaneHint(cases) != "" {
		r.Answer = append(r.Answer, controlPlaneHint(cases))
	}
	a.addTimelines(r, timelines)
	a.addFixes(r)
	r.Trends = a.podTrends(pods)
	return r
}

// HPAs replays the given HPAs of the snapshot.
func HPAs(index *snapshot.Index, hpas []*snapshot.HPA, options Options) (*report.Report, error) {
	a := newAnalysis(index, options)
	r := a.hpasReport(hpas)
	return r, a.addWhatIf(r, nil, hpas)
}

func (a *analysis) hpasReport(hpas []*snapshot.HPA) *report.Report {
	r := report.New(a.CapturedAt)
	r.HPAs = []report.HPA{}
	replays := a.addHPAs(r, hpas)

	var counted []*snapshot.Pod
	for _, hpa := range hpas {
		counted = append(counted, a.selected[hpa]...)
	}
	slices.SortFunc(counted, func(x, y *snapshot.Pod) int { return x.Compare(y.Key) })
	counted = slices.Compact(counted)
	timelines := a.timelines(slices.DeleteFunc(slices.Clone(counted), func(pod *snapshot.Pod) bool { return pod.Origin == snapshot.FromUsage }))
	a.includeByWorkload(r, a.podCases(counted), podFindingsOfHPAs)
	r.Gaps = append(r.Gaps, a.gapsFor(nil, replays)...)
	r.Answer = hpasAnswer(replays)
	a.addTimelines(r, timelines)
	a.addFixes(r)
	r.Trends = a.podTrends(counted)
	return r
}

// podFindingsOfHPAs are the findings about pods that explain an HPA's reading.
var podFindingsOfHPAs = []report.FindingID{report.HotReplica, report.StartupSpike}

// addHPAs adds the HPAs, worst first, with their findings.
func (a *analysis) addHPAs(r *report.Report, hpas []*snapshot.HPA) []*replay {
	replays := make([]*replay, len(hpas))
	for i, hpa := range hpas {
		replays[i] = a.replay(hpa)
	}
	slices.SortStableFunc(replays, func(x, y *replay) int {
		return cmp.Or(cmp.Compare(worst(y.findings).Rank(), worst(x.findings).Rank()), x.HPA.Compare(y.HPA.Key))
	})
	for _, replay := range replays {
		r.HPAs = append(r.HPAs, replay.view())
		for _, f := range replay.findings {
			a.include(r, f)
		}
	}
	return replays
}

func sortFindings(findings []report.Finding) {
	slices.SortStableFunc(findings, func(x, y report.Finding) int { return cmp.Compare(y.Severity.Rank(), x.Severity.Rank()) })
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
