package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The replay may be this far from the status, in points or as a share of it, and still be only a scrape apart.
const (
	lagPoints = 5
	lagShare  = 0.1
)

const controllerNote = "Controller"

func (r *replay) notes(comparison string, headroom *report.Headroom) []report.Step {
	var s steps
	if r.decision.Outcome == autoscale.Computed {
		s.add("Goes up", r.upNote())
		s.add("Goes down", r.downNote())
		s.add("Headroom", r.headroomNote(headroom))
	}
	s.add(controllerNote, comparison)
	if !r.HPA.TargetMissing {
		s.add("Settings", r.settingsNote())
	}
	if r.decision.Outcome == autoscale.Computed {
		s.add("Not visible", "Its earlier proposals, and which samples it last read.")
	}
	return s
}

func thresholdClause(m *autoscale.MetricResult, pass *autoscale.Pass, beyond string) string {
	clause := fmt.Sprintf("%s at %s or %s", metricName(m.Metric), formatReading(m.Metric, pass.Reading), beyond)
	if m.Metric.IsUtilization() && !m.FromStatus {
		clause += fmt.Sprintf(" (%s a pod)", formatAmount(m.Metric, float64(pass.Usage)/float64(pass.Pods)))
	}
	return clause
}

func (r *replay) upNote() string {
	up, _ := r.Settings.RulesFor(r.HPA)
	switch {
	case r.Current >= r.HPA.Max:
		return fmt.Sprintf("Never: %d is its maximum.", r.HPA.Max)
	case up.Select == autoscale.SelectDisabled:
		return "Never: behavior.scaleUp is disabled."
	}
	text := ""
	for i := range r.decision.Metrics {
		if m := &r.decision.Metrics[i]; m.Up != nil {
			if text != "" {
				text += ", or "
			}
			text += thresholdClause(m, m.Up, "more")
		}
	}
	if text == "" {
		return ""
	}
	return "With " + text + heldFor(up) + "."
}

func (r *replay) downNote() string {
	_, down := r.Settings.RulesFor(r.HPA)
	switch {
	case r.Current <= r.HPA.Min:
		return fmt.Sprintf("Never: %d is its minimum.", r.HPA.Min)
	case down.Select == autoscale.SelectDisabled:
		return "Never: behavior.scaleDown is disabled."
	}
	var clauses []string
	for i := range r.decision.Metrics {
		switch m := &r.decision.Metrics[i]; {
		case m.Proposal == nil:
			return "Not while " + r.failureClause(m) + "."
		case m.Down == nil:
			return "At no reading of " + metricName(m.Metric) + ", with the pods as they are."
		default:
			clauses = append(clauses, thresholdClause(m, m.Down, "less"))
		}
	}
	return "With " + words.List(clauses) + heldFor(down) + "."
}

func heldFor(rules autoscale.Rules) string {
	if rules.Window <= 0 {
		return ""
	}
	return " for " + words.Duration(rules.Window)
}

func (r *replay) settingsNote() string {
	s, a := r.Settings, r.analysis
	version := fmt.Sprintf("Rules of Kubernetes 1.%d", s.Minor)
	if _, known := a.ServerMinor(); !known {
		version += " (assumed)"
	}
	flags := fmt.Sprintf("%s%% tolerance, %s scale-down window, %s start-up period, a decision every %s", words.Number(100*s.Tolerance),
		words.Duration(s.DownscaleWindow), words.Duration(s.CPUInit), words.Duration(s.SyncPeriod))
	if a.Controller != nil {
		return fmt.Sprintf("%s. Read from the controller's pod: %s.", version, flags)
	}
	return fmt.Sprintf("%s. The controller's flags are not visible, so the defaults are assumed: %s.", version, flags)
}

// compareWithStatus is silent on agreement where the replay took its readings from the status.
func (r *replay) compareWithStatus() (report.Agreement, string) {
	status := r.HPA.Status
	switch {
	case status == nil:
		return "", "It has written no status for this HPA."
	case status.AbleToScale.IsFalse():
		return "", "It reports: " + status.AbleToScale.Message
	case r.decision.Outcome == autoscale.Undetermined || !r.SamplesKnown:
		return "", words.Capitalized(r.statusClause()) + "."
	}
	same, near := r.compareReadings()
	// After a shortcut the status holds no readings, and after a failure no fresh count.
	stopped := r.decision.Outcome != autoscale.Computed && r.decision.Desired == r.Current
	if !slices.Contains([]autoscale.Outcome{autoscale.Computed, autoscale.Blind, autoscale.ShrinkBlocked}, r.decision.Outcome) {
		same, near = true, true
	}
	sameResult := valueOr(status.Desired, r.decision.Desired) == r.decision.Desired && !status.ScalingActive.IsFalse()
	if stopped {
		sameResult = status.ScalingActive == nil || status.ScalingActive.IsFalse()
	}
	said := words.Capitalized(r.statusClause())
	switch {
	case same && sameResult:
		return report.Exact, said + ", which matches this replay."
	case near && !same, r.sampledAfterStatus():
		return report.Lagging, said + ". It is probably one sample behind this replay, which is usual."
	case same && valueOr(status.Current, r.Current) != r.Current:
		return report.Lagging, said + ". The count has changed since it wrote that."
	}
	return report.Differs, said + ", which this replay does not match. Look again in a minute; if they still differ, it has other flags or is not running."
}

func (r *replay) compareReadings() (same, near bool) {
	same, near = true, true
	for _, m := range r.decision.Metrics {
		reported, has := autoscale.ReportedReading(m.Metric)
		switch {
		case m.FromStatus, m.Proposal == nil && (!has || r.status().ScalingActive.IsFalse()):
		case m.Proposal == nil || !has:
			return false, false
		default:
			off := math.Abs(float64(m.Proposal.First.Reading - reported))
			same = same && off == 0
			near = near && (off <= lagShare*float64(reported) || m.Metric.IsUtilization() && off <= lagPoints)
		}
	}
	return same, near
}

func (r *replay) sampledAfterStatus() bool {
	changed := r.status().Changed
	return !changed.IsZero() && slices.ContainsFunc(r.Pods, func(pod *snapshot.Pod) bool {
		return pod.Latest() != nil && pod.Latest().Time.After(changed)
	})
}

func (r *replay) statusClause() string {
	status := r.status()
	if active := status.ScalingActive; active.IsFalse() {
		return "it reports " + active.Reason
	}
	var parts []string
	for i := range r.HPA.Metrics {
		metric := &r.HPA.Metrics[i]
		if reading, has := autoscale.ReportedReading(metric); has {
			parts = append(parts, metricName(metric)+" at "+formatReading(metric, reading))
		}
	}
	if status.Desired != nil {
		parts = append(parts, words.Count(*status.Desired, "desired replica"))
	}
	if limited := status.ScalingLimited; limited.IsTrue() && r.decision.Outcome == autoscale.Undetermined {
		parts = append(parts, "that it is limited by "+limited.Reason)
	}
	if len(parts) == 0 {
		return "it reports no reading"
	}
	return "it reports " + words.List(parts)
}
