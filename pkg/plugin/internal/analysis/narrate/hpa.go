package narrate

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// HPAs is the hpa command's report, but for its findings.
func HPAs(s *check.Survey, since time.Duration) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.HPAs, r.Answer = append([]report.HPA{}, HPAViews(s)...), HPAsAnswer(s.HPAs)
	r.OnlySettings = onlySettings(s)
	g := GapsOf(s)
	g.hpaInputs(s.HPAs)
	g.surroundings(s)
	if len(s.Workloads) == 1 {
		w := s.Workloads[0]
		r.Workloads, r.Recent = workloadViews(s.Workloads), recentEvents(w.Subject.Recent, w.Subject.View.Replicas)
		pods := podProblems(s.Findings, causeOfDecision(s.HPAs[0]), 0)
		trouble := troubleOf(w.Subject.Recent).beside(s.Findings)
		r.Pending = s.Cluster.Facts.Pending
		var progress coverage
		if r.Pending {
			progress.pending = []string{cpuWait}
		}
		node := words.Sentences(stalled(w.Subject.Serving), fullNodes(w.Subject.Serving, w.Subject.Owner().ID()), understated(s.Findings))
		state := words.Sentences(ownUse(w, r.CapturedAt), pods, node, trouble, progress.notChecked())
		r.Answer = Paragraphs(r.Answer[0], state)
		g.neighbors(w.Subject.Serving)
		g.AddNodeSize(FactsWhere(w.Subject.Serving, LacksNodeSize))
		g.AddAll(snapshot.TopicEvents)
	}
	g.history(s.Timelines, since)
	r.Gaps = g.List
	addPast(r, s, true)
	return r
}

// understated is empty unless some pod waits for a CPU.
func understated(findings check.Findings) string {
	if !findings.Alarms().Has(check.Starved) {
		return ""
	}
	return "The HPA counts only the CPU that a pod gets, which can be far below its demand."
}

// ownUse gives the table of an HPA's workload its figure and its window.
func ownUse(w check.Workload, now time.Time) string {
	if w.Subject.View.Usage == nil {
		return ""
	}
	return "In " + w.Subject.String() + ", " + podsUse(w, now)
}

func HPAViews(s *check.Survey) (views []report.HPA) {
	for _, h := range s.HPAs {
		v := h.Subject.View()
		v.Reason, v.Severity = reason(h), h.Worst()
		v.Steps, v.Headroom = stepsOf(h.Subject), whatif.Headroom(h.Subject)
		for i := range h.Subject.Decision.Metrics {
			v.Metrics = append(v.Metrics, metricView(h.Subject, &h.Subject.Decision.Metrics[i]))
		}
		for _, member := range h.Subject.Members() {
			member.View.Why = causes[member.Cause]
			if member.LacksRequest {
				member.View.Why = "a request is missing"
			}
			v.Pods = append(v.Pods, member.View)
		}
		var comparison *measure.Comparison
		if s.Hypothetical {
			v.Reported = nil
		} else {
			comparison = new(h.Subject.CompareWithStatus())
			v.Agreement = comparison.Agreement()
		}
		v.Notes = notesOf(h.Subject, v.Headroom, comparison, s.Cluster.Facts)
		views = append(views, v)
	}
	return views
}

var causes = map[autoscale.Cause]string{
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

// metricDisplay is "cpu 41%/75%".
func metricDisplay(m *autoscale.MetricResult) string {
	reading := "?"
	if m.Proposal != nil {
		reading = phrase.Measured(m)
	}
	return phrase.MetricLabel(m.Metric) + " " + reading + "/" + phrase.Target(m)
}

// reason is the few words of a table's row: the worst finding, or else what the HPA is doing.
func reason(h check.HPA) string {
	switch d := &h.Subject.Decision; {
	case HasAlarm(h.Findings):
		return Headline(h.Causes()[0])
	case h.Subject.Reported().Outdated != nil:
		return "its controller is behind"
	case d.Desired > h.Subject.Current:
		return "scaling up"
	case d.Desired < h.Subject.Current:
		return "scaling down"
	case len(h.Findings) > 0 && d.Outcome != autoscale.Undetermined:
		return Headline(h.Findings[0])
	case d.Outcome != autoscale.Computed:
		return "not known"
	}
	return "on target"
}
