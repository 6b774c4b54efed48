package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// hpaNotes returns the notes that follow an HPA's replay: when it would scale up or down, its headroom, whether the
// controller's status agrees, and what the replay assumes. comparison is nil for a what-if, where the status describes
// the settings before the change.
func hpaNotes(
	h *measure.HPA, headroom *report.Headroom, comparison *measure.Comparison, facts *snapshot.Index,
) []report.Step {
	if h.Deleted {
		return nil
	}
	var s steps
	// A note about a bound that the HPA has already reached adds little, so it gets a lower weight.
	weight := func(atBound bool) report.Weight {
		if atBound {
			return report.Boilerplate
		}
		return report.Routine
	}
	computed := h.Decision.Outcome == autoscale.Computed
	if computed {
		s.addAs(weight(h.Current >= h.Max), "Goes up", scaleUpNote(h))
		s.addAs(weight(h.Current <= h.Min), "Goes down", scaleDownNote(h))
		noHeadroom := h.Current >= h.Max && (headroom == nil || headroom.Limit == nil)
		s.addAs(weight(noHeadroom), "Headroom", headroomNote(h, headroom))
	}
	differs := comparison != nil && *comparison == measure.Differs
	if comparison != nil {
		agrees := *comparison == measure.Matches || *comparison == measure.SampleBehind
		s.addAs(decisiveIf(!agrees, report.Routine), "Controller", controllerNote(h, *comparison))
	}
	if !h.TargetMissing {
		s.addAs(decisiveIf(differs || settingsMatter(h, facts), report.Boilerplate), "Settings",
			settingsNote(h.Settings, facts))
	}
	if computed {
		s.addAs(decisiveIf(differs, report.Boilerplate), "Not visible",
			"Its earlier proposals, and which samples it last read.")
	}
	return s
}

// settingsMatter reports whether the controller's flags are worth showing. If the flags were read, that is so when they
// differ from the defaults. If they are assumed, it is so when the decision depends on a stabilization window or on the
// tolerance.
func settingsMatter(h *measure.HPA, facts *snapshot.Index) bool {
	if facts.Controller != nil {
		defaults := autoscale.SettingsOf(&snapshot.Snapshot{Given: snapshot.Given{Minor: facts.Minor()}})
		return h.Settings != defaults
	}
	p := h.Decision.Proposal()
	return h.Stabilizing() || p != nil && p.Hold == autoscale.WithinTolerance && p.First.Ratio != 1
}

// thresholdClause describes the reading at which the HPA would scale, such as "CPU at 56% or more (224m a pod)".
// direction is "more" or "less".
func thresholdClause(m *autoscale.MetricResult, pass *autoscale.Pass, direction string) string {
	clause := fmt.Sprintf("%s at %s or %s", phrase.Metric(m.Metric), phrase.Reading(m.Metric, pass.Reading), direction)
	if m.Metric.IsUtilization() && !m.FromStatus {
		clause += fmt.Sprintf(" (%s a pod)", phrase.Amount(m.Metric, float64(pass.Usage)/float64(pass.Pods)))
	}
	return clause
}

// scaleUpNote states the readings at which the HPA would scale up, or why it never will.
func scaleUpNote(h *measure.HPA) string {
	switch {
	case h.Current >= h.Max:
		return fmt.Sprintf("Never: %d is its maximum.", h.Max)
	case h.Up.Select == autoscale.SelectDisabled:
		return "Never: behavior.scaleUp is disabled."
	}
	var clauses []string
	for i := range h.Decision.Metrics {
		if m := &h.Decision.Metrics[i]; m.Up != nil {
			clauses = append(clauses, thresholdClause(m, m.Up, "more"))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "With " + strings.Join(clauses, ", or ") + stabilizationClause(h.Up) + "."
}

// scaleDownNote states the readings at which the HPA would scale down, or why it cannot.
func scaleDownNote(h *measure.HPA) string {
	switch {
	case h.Current <= h.Min:
		return fmt.Sprintf("Never: %d is its minimum.", h.Min)
	case h.Down.Select == autoscale.SelectDisabled:
		return "Never: behavior.scaleDown is disabled."
	}
	var clauses []string
	for i := range h.Decision.Metrics {
		m := &h.Decision.Metrics[i]
		switch {
		case m.Failure == autoscale.ScaledToZero:
		case m.Proposal == nil:
			return "Not while " + phrase.Failure(h, m) + "."
		case m.Down == nil:
			return "At no reading of " + phrase.Metric(m.Metric) + ", with the pods as they are."
		default:
			clauses = append(clauses, thresholdClause(m, m.Down, "less"))
		}
	}
	return "With " + words.List(clauses) + stabilizationClause(h.Down) + "."
}

// stabilizationClause returns the stabilization window as a clause such as " for 5 min", or "" if there is none.
func stabilizationClause(rules autoscale.Rules) string {
	if rules.Window <= 0 {
		return ""
	}
	return " for " + words.Duration(rules.Window)
}

// headroomNote states how much the total CPU load can increase before the HPA adds a replica, before it reaches
// maxReplicas, and before the pods reach their limit.
func headroomNote(h *measure.HPA, headroom *report.Headroom) string {
	if headroom == nil {
		return ""
	}
	toMax := headroom.MaxReplicas
	if h.Current >= h.Max {
		toMax = new(0.0)
	}
	clauses := Paragraphs(
		increaseClause(headroom.NextReplica, "the next replica"),
		increaseClause(toMax, "maxReplicas"),
		increaseClause(headroom.Limit, "pods reach their limit"),
	)
	var increase, unlimited string
	if len(clauses) > 0 {
		increase = "In total CPU load: " + words.List(clauses) + "."
	}
	hasLimit := func(c *snapshot.Container) bool { return c.Limit != nil }
	if h.Spec != nil && cpu.Limit(h.Spec) == nil && !slices.ContainsFunc(h.Spec.LongRunning(), hasLimit) {
		unlimited = "The pods have no limit to reach."
	}
	return words.Sentences(increase, unlimited)
}

// increaseClause returns a clause such as "+20% before the next replica", or "" if percent is nil.
func increaseClause(percent *float64, event string) string {
	switch {
	case percent == nil:
		return ""
	case *percent == 0:
		return "none before " + event
	}
	return "+" + words.Percent(*percent) + " before " + event
}

// settingsNote lists the Kubernetes version and the controller flags that the replay uses, and whether they were read
// or assumed.
func settingsNote(s autoscale.Settings, facts *snapshot.Index) string {
	version := fmt.Sprintf("Rules of Kubernetes 1.%d", min(s.Minor, snapshot.NewestMinor))
	if _, known := facts.ServerMinor(); !known {
		version += " (assumed)"
	}
	source := "The controller's flags are not visible, so the defaults are assumed"
	if facts.Controller != nil {
		source = "Read from the controller's pod"
	}
	return fmt.Sprintf("%s. %s: %s%% tolerance, %s scale-down window, %s start-up period, a decision every %s.",
		version, source, words.Number(100*s.Tolerance),
		words.Duration(s.DownscaleWindow), words.Duration(s.CPUInit), words.Duration(s.SyncPeriod))
}

// comparisonEndings holds the ending of controllerNote's sentence for each result of comparing the replay with the
// status.
var comparisonEndings = map[measure.Comparison]string{
	measure.NotCompared:  ".",
	measure.Matches:      ", which matches this replay.",
	measure.SampleBehind: ". It is probably one sample behind this replay, which is usual.",
	measure.CountChanged: ". The count has changed since it wrote that.",
	measure.Differs: ", which this replay does not match. " +
		"Look again in a minute; if they still differ, it has other flags or is not running.",
}

// controllerNote states what the controller wrote in the HPA's status, and whether the replay agrees.
func controllerNote(h *measure.HPA, comparison measure.Comparison) string {
	switch comparison {
	case measure.NoStatus:
		return "It has written no status for this HPA."
	case measure.OutdatedStatus:
		return "Its status is left out, because it is about older settings."
	case measure.UnableToScale:
		return "It reports: " + h.Status.AbleToScale.Message
	}
	return words.Capitalized(statusClause(h)) + comparisonEndings[comparison]
}

// statusClause summarizes the HPA's status, such as "it reports CPU at 41% and 3 desired replicas".
func statusClause(h *measure.HPA) string {
	status := h.Reported()
	if active := status.ScalingActive; active.IsFalse() {
		return "it reports " + active.Reason
	}
	var parts []string
	for i := range h.Metrics {
		metric := &h.Metrics[i]
		if reading, has := autoscale.ReportedReading(metric); has {
			parts = append(parts, phrase.Metric(metric)+" at "+phrase.Reading(metric, reading))
		}
	}
	if status.Desired != nil {
		parts = append(parts, words.Count(*status.Desired, "desired replica"))
	}
	if limited := status.ScalingLimited; limited.IsTrue() && h.Decision.Outcome == autoscale.Undetermined {
		parts = append(parts, "that it is limited by "+limited.Reason)
	}
	return "it reports " + cmp.Or(words.List(parts), "no reading")
}
