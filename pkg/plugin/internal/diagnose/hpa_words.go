package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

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

// metricLabel is for a table: "cpu", "cpu(app)".
func metricLabel(m *snapshot.Metric) string {
	if m.Container != "" {
		return m.Name + "(" + m.Container + ")"
	}
	return m.Name
}

// metricName is for a sentence: "CPU", "CPU of app", "metric queue_depth".
func metricName(m *snapshot.Metric) string {
	name := m.Name
	switch {
	case m.IsCPU():
		name = "CPU"
	case !m.IsResource():
		name = "metric " + name
	}
	if m.Container != "" {
		name += " of " + m.Container
	}
	return name
}

// formatAmount writes thousandths in the metric's own unit.
func formatAmount(m *snapshot.Metric, milli float64) string {
	switch {
	case m.IsCPU():
		return cpu.Format(milli)
	case m.IsResource():
		return words.Bytes(milli / 1000)
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", milli/1000), "0"), ".")
}

func formatReading(m *snapshot.Metric, reading int64) string {
	switch {
	case reading < 0:
		return "?"
	case m.IsUtilization():
		return fmt.Sprintf("%d%%", reading)
	}
	return formatAmount(m, float64(reading))
}

// readingClause is "CPU is at 41% of its request, against a target of 75%".
func readingClause(m *autoscale.MetricResult) string {
	unit := ""
	switch {
	case m.Metric.IsUtilization():
		unit = " of the request"
	case m.Metric.Target.AverageMilli != nil:
		unit = " a pod"
	}
	return fmt.Sprintf("%s is at %s%s, against a target of %s", metricName(m.Metric),
		formatReading(m.Metric, m.Proposal.First.Reading), unit, formatReading(m.Metric, m.Tally.Target))
}

func (r *replay) failureClause(m *autoscale.MetricResult) string {
	switch m.Failure {
	case autoscale.MissingRequest:
		if names, _ := r.lackingRequests(m.Metric); len(names) > 0 {
			return fmt.Sprintf("%s %s no %s request", containersNamed(names), words.Pick(len(names), "has", "have"), resourceName(m.Metric))
		}
		return "a container has no " + resourceName(m.Metric) + " request"
	case autoscale.NothingToCompare:
		return "the requests of the counted pods add up to zero"
	case autoscale.NoReadyMetrics:
		return "no pod is ready to be counted"
	case autoscale.NoPods:
		return "its selector matches no pods"
	case autoscale.ContainerAbsent:
		return "a pod's sample has no container " + m.Metric.Container
	case autoscale.InvalidTarget:
		return metricName(m.Metric) + " has no valid target"
	case autoscale.NotKnown:
		return "there is no reading of " + metricName(m.Metric) + " to go by"
	}
	switch {
	case !m.Metric.IsResource():
		return "the controller cannot fetch " + metricName(m.Metric)
	case r.MetricsAPIDown:
		return "the metrics API does not answer"
	case !m.FromStatus && len(r.Pods) == 0:
		return "its selector matches no pods"
	}
	return "the metrics API has no sample for its pods"
}

func resourceName(m *snapshot.Metric) string {
	return metricName(&snapshot.Metric{Type: m.Type, Name: m.Name})
}

func containersNamed(names []string) string {
	return words.Pick(len(names), "container ", "containers ") + words.List(names)
}

func (r *replay) firstFailure() *autoscale.MetricResult {
	if i := slices.IndexFunc(r.decision.Metrics, func(m autoscale.MetricResult) bool { return m.Failure != "" }); i >= 0 {
		return &r.decision.Metrics[i]
	}
	return nil
}

// sentence is the decision and its cause.
func (r *replay) sentence(subject string) string {
	d, now := r.decision, words.Count(r.Current, "replica")
	switch d.Outcome {
	case autoscale.Disabled:
		return subject + " is switched off, because its workload is scaled to 0."
	case autoscale.AboveMax:
		return fmt.Sprintf("%s goes from %s to its maximum of %d, whatever the load.", subject, now, d.Desired)
	case autoscale.BelowMin:
		return fmt.Sprintf("%s goes from %s to its minimum of %d, whatever the load.", subject, now, d.Desired)
	case autoscale.Ambiguous:
		return fmt.Sprintf("%s is stuck at %s, because another HPA selects the same pods.", subject, now)
	case autoscale.Blind:
		return fmt.Sprintf("%s is stuck at %s, because %s.", subject, now, r.failureClause(r.firstFailure()))
	case autoscale.ShrinkBlocked:
		return fmt.Sprintf("%s cannot go below %s, because %s.", subject, now, r.failureClause(r.firstFailure()))
	case autoscale.Undetermined:
		return r.undeterminedSentence(subject)
	}
	action := "stays at " + now
	switch {
	case d.Desired > r.Current:
		action = fmt.Sprintf("scales up from %d to %s", r.Current, words.Count(d.Desired, "replica"))
	case d.Desired < r.Current:
		action = fmt.Sprintf("scales down from %d to %s", r.Current, words.Count(d.Desired, "replica"))
	}
	switch wanted := r.proposal().Replicas; {
	case d.Normalized.Limit == autoscale.TooMany:
		action += fmt.Sprintf(", its maximum, but wants %d", d.Normalized.Stabilized)
	case d.Desired == r.HPA.Min && r.proposal().First.Ratio < 1:
		action += ", its minimum"
	case wanted != d.Desired:
		action += fmt.Sprintf(" for now, and wants %d", wanted)
	}
	sentence := fmt.Sprintf("%s %s: %s.", subject, action, readingClause(d.Deciding))
	if i := slices.IndexFunc(r.findings, func(f *finding) bool { return f.caveat != "" && alarming(f.Severity) }); i >= 0 {
		return sentence + " " + r.findings[i].caveat
	}
	return sentence
}

func (r *replay) undeterminedSentence(subject string) string {
	switch {
	case r.HPA.TargetMissing:
		return fmt.Sprintf("%s does nothing, because there is no %s.", subject, r.HPA.Target)
	case worst(r.findings) == report.Critical:
		if failure := r.firstFailure(); failure != nil && failure.Failure == autoscale.MissingRequest {
			return fmt.Sprintf("%s cannot work, because %s.", subject, r.failureClause(failure))
		}
		return fmt.Sprintf("%s cannot work: %s.", subject, r.findings[0].headline)
	case r.HPA.RangeUnknown:
		if m := r.decision.Deciding; m != nil {
			return fmt.Sprintf("%s reports that %s. Its decision cannot be told from this input.", subject, readingClause(m))
		}
		return fmt.Sprintf("The decision of %s cannot be told from this input: %s.", subject, r.statusClause())
	}
	return fmt.Sprintf("%s keeps %s between %d and %d replicas; its next decision cannot be told from this input.", subject, r.HPA.Target, r.HPA.Min, r.HPA.Max)
}

// reason is the few words of a table's row: the worst finding, or else what the HPA is doing.
func (r *replay) reason() string {
	switch d := r.decision; {
	case alarming(worst(r.findings)):
		return r.findings[0].headline
	case d.Desired > r.Current:
		return "scaling up"
	case d.Desired < r.Current:
		return "scaling down"
	case len(r.findings) > 0 && d.Outcome != autoscale.Undetermined:
		return r.findings[0].headline
	case d.Outcome != autoscale.Computed:
		return "not known"
	}
	return "on target"
}

func hpasAnswer(replays []*replay) []string {
	switch len(replays) {
	case 0:
		return nil
	case 1:
		return []string{replays[0].sentence("HPA " + replays[0].HPA.String())}
	}
	var troubled, scaling, unknown int
	for _, r := range replays {
		if alarming(worst(r.findings)) {
			troubled++
		}
		if r.decision.Outcome == autoscale.Undetermined {
			unknown++
		} else if r.decision.Desired != r.Current {
			scaling++
		}
	}
	count := func(n int, one, many string) string {
		if n == 0 {
			return "none " + one
		}
		return fmt.Sprintf("%d %s", n, words.Pick(n, one, many))
	}
	second := count(scaling, "is scaling", "are scaling")
	if unknown > 0 {
		second = count(unknown, "cannot be replayed", "cannot be replayed")
	}
	return []string{fmt.Sprintf("Of %d HPAs, %s and %s.", len(replays), count(troubled, "needs attention", "need attention"), second)}
}
