package narrate

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// HPAs returns the report of the hpa command, without its findings.
func HPAs(s *check.Survey, asked timeline.Options) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.HPAs = append([]report.HPA{}, HPAViews(s)...)
	r.Answer = HPAsAnswer(s.HPAs)
	r.OnlySettings = onlySettings(s)
	g := NewGaps(s)
	g.addHPAInputs(s.HPAs)
	g.addNamespacePolicy(s)
	if len(s.Workloads) == 1 {
		workload := s.Workloads[0].Subject
		r.Workloads = workloadViews(s.Workloads)
		r.Recent = recentEvents(workload.Recent, workload.View.Replicas)
		present := s.Present().Findings
		pods := podProblems(present, causeOfMaxReplicas(s.HPAs[0]), 0)
		issue := worstRecentIssue(workload.Recent).sentenceUnlessCovered(present)
		r.Pending = s.Cluster.Facts.Pending
		var progress Coverage
		if r.Pending {
			progress.pending = []string{cpuWait}
		}
		node := words.Sentences(
			describePressure(workload.Serving),
			describeFullNodes(workload.Serving, workload.Owner().ID()),
			starvationCaveat(s.Findings),
		)
		state := words.Sentences(scaledWorkloadUsage(workload, r.CapturedAt), pods, node, issue, progress.notChecked())
		r.Answer = Paragraphs(r.Answer[0], state)
		g.addNeighbors(workload.Serving)
		g.AddMissingNodeSize(SnapshotPodsWhere(workload.Serving, LacksNodeSize))
		g.AddSourceGaps(snapshot.TopicEvents)
	}
	g.AddHistory(s.Timelines, asked)
	r.Gaps = g.List
	addHistory(r, s, asked, true)
	return r
}

// starvationCaveat warns that the HPA's reading can be below the demand. It returns "" unless a pod has an alarm for
// waiting for a CPU.
func starvationCaveat(findings check.Findings) string {
	if !findings.Alarms().Has(check.Starved) {
		return ""
	}
	return "The HPA counts only the CPU that a pod gets, which can be far below its demand."
}

// scaledWorkloadUsage states the usage of the workload that an HPA scales, with the sample's window. It returns "" if
// the usage is unknown.
func scaledWorkloadUsage(w *measure.Workload, now time.Time) string {
	if w.View.Usage == nil {
		return ""
	}
	return "In " + w.String() + ", " + replicasUsage(w, now)
}

// HPAViews returns the report form of each HPA in the survey, with the steps of its replay, its metrics, its pods and
// its notes.
func HPAViews(s *check.Survey) (views []report.HPA) {
	for _, h := range s.HPAs {
		hpa := h.Subject
		v := hpa.View()
		v.Reason = hpaReason(h)
		v.Severity = h.Worst()
		v.Steps = decisionSteps(hpa)
		v.Headroom = whatif.Headroom(hpa)
		for i := range hpa.Decision.Metrics {
			v.Metrics = append(v.Metrics, metricView(hpa, &hpa.Decision.Metrics[i]))
		}
		for _, member := range hpa.Members() {
			member.View.Why = notCountedReasons[member.Cause]
			if member.LacksRequest {
				member.View.Why = "a request is missing"
			}
			v.Pods = append(v.Pods, member.View)
		}
		var comparison *measure.Comparison
		if s.Hypothetical {
			v.Reported = nil
		} else {
			comparison = new(hpa.CompareWithStatus())
			v.Agreement = comparison.Agreement()
		}
		v.Notes = hpaNotes(hpa, v.Headroom, comparison, s.Cluster.Facts)
		views = append(views, v)
	}
	return views
}

// notCountedReasons describes each reason for which the HPA controller does not count a pod's usage.
var notCountedReasons = map[autoscale.Cause]string{
	autoscale.Terminating:        "terminating",
	autoscale.PodFailed:          "failed",
	autoscale.PodPending:         "pending",
	autoscale.NoSample:           "no sample",
	autoscale.NotStarted:         "not started",
	autoscale.Starting:           "not Ready yet",
	autoscale.SampledBeforeReady: "sampled before it was Ready",
	autoscale.NeverReady:         "never became Ready",
}

func metricView(h *measure.HPA, m *autoscale.MetricResult) report.Metric {
	v := h.MetricView(m)
	v.Display = metricDisplay(m)
	if m.Proposal == nil && m.Failure != autoscale.NotKnown {
		v.Error = phrase.Failure(h, m)
	}
	return v
}

// metricDisplay formats a metric's reading and target for a table, such as "cpu 41%/75%".
func metricDisplay(m *autoscale.MetricResult) string {
	reading := "?"
	if m.Proposal != nil {
		reading = phrase.Measured(m)
	}
	return phrase.MetricLabel(m.Metric) + " " + reading + "/" + phrase.Target(m)
}

// hpaReason returns a few words for an HPA's table row: the cause of its worst alarm, or else what the HPA is doing.
func hpaReason(h check.HPA) string {
	hpa := h.Subject
	d := &hpa.Decision
	switch {
	case HasAlarm(h.Findings):
		return Headline(h.Causes()[0])
	case hpa.Reported().Outdated != nil:
		return "its controller is behind"
	case d.Desired > hpa.Current:
		return "scaling up"
	case d.Desired < hpa.Current:
		return "scaling down"
	case len(h.Findings) > 0 && d.Outcome != autoscale.Undetermined:
		return Headline(h.Findings[0])
	case d.Outcome != autoscale.Computed:
		return "not known"
	}
	return "on target"
}
