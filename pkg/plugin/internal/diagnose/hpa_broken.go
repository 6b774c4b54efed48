package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The findings in this file are about an HPA that cannot compute a count.

func (r *replay) noTarget() []*finding {
	f := found(report.HPANoTarget, report.Critical, "its workload cannot be read").
		advise("Correct spec.scaleTargetRef, or delete the HPA if the workload is gone.")
	switch status := r.status(); {
	case r.HPA.TargetMissing:
		f.headline = "no such workload"
		return one(f.says("The HPA scales %s, which does not exist in its namespace.", r.HPA.Target).because("spec.scaleTargetRef is %s", r.HPA.Target))
	case status.AbleToScale.IsFalse() && status.AbleToScale.Because("FailedGetScale"):
		return one(f.says("The controller cannot read the scale of %s.", r.HPA.Target).because("it reports: %s", status.AbleToScale.Message))
	case status.ScalingActive.IsFalse() && status.ScalingActive.Because("InvalidSelector"):
		return one(f.says("%s gives the controller no usable pod selector.", r.HPA.Target).because("it reports: %s", status.ScalingActive.Message))
	}
	return nil
}

func (r *replay) ambiguous() []*finding {
	if !r.Ambiguous {
		return nil
	}
	var names []string
	for _, rival := range r.rivals {
		names = append(names, rival.Name)
	}
	rivals, consequence := "Another HPA", "The controller then stops each of them."
	if len(names) > 0 {
		rivals = words.Pick(len(names), "HPA ", "HPAs ") + words.List(names)
	}
	if !r.Settings.StopsWhenAmbiguous() {
		consequence = "On this version each acts on the other's load, and they may fight."
	}
	return one(found(report.HPAAmbiguous, report.Critical, "another HPA has its pods").
		says("%s %s the same pods. %s", rivals, words.Pick(max(len(names), 1), "selects", "select"), consequence).
		because("%s select these pods", words.Count(max(len(names), 1)+1, "HPA")).
		advise("Keep one HPA for a workload, with all its metrics in it, and give different workloads different labels."))
}

var containerInMessage = regexp.MustCompile(`missing request for \w+ (?:in|on) container ([a-z0-9-]+)`)

// lackingRequests looks at every selected pod, as the controller does, even those that it then ignores.
func (r *replay) lackingRequests(metric *snapshot.Metric) (containers []string, pods []*snapshot.Pod) {
	selected := r.analysis.selected[r.HPA]
	for _, pod := range selected {
		if _, lacking := r.Settings.PodRequest(&pod.PodSpec, metric); len(lacking) > 0 && pod.Origin != snapshot.FromUsage {
			containers, pods = append(containers, lacking...), append(pods, pod)
		}
	}
	if active := r.status().ScalingActive; len(containers) == 0 && !r.SamplesKnown && active.IsFalse() {
		if match := containerInMessage.FindStringSubmatch(active.Message); match != nil {
			containers = match[1:]
		}
	}
	slices.Sort(containers)
	return slices.Compact(containers), pods
}

func (r *replay) missingRequests() (findings []*finding) {
	for i := range r.decision.Metrics {
		m := &r.decision.Metrics[i]
		containers, pods := r.lackingRequests(m.Metric)
		failed := m.Failure == autoscale.MissingRequest || m.Failure == autoscale.NothingToCompare
		// A manifest that lacks a request is no fault if the controller has a reading: admission filled it in.
		if !m.Metric.IsUtilization() && (!m.Metric.TargetUnknown || !failed) || !failed && (len(containers) == 0 || m.Proposal != nil) {
			continue
		}
		blamed := *m
		if len(containers) > 0 {
			blamed.Failure = autoscale.MissingRequest
		}
		clause, resource := r.failureClause(&blamed), resourceName(m.Metric)
		f := found(report.HPAMissingRequest, report.Critical, "a "+resource+" request is missing").
			says("%s, so the HPA cannot work out a percentage of the request and cannot scale on %s.", words.Capitalized(clause), resource).
			because("the target is %s of the request", cmp.Or(strings.TrimPrefix(formatReading(m.Metric, m.Tally.Target), "?"), "a share"))
		if len(containers) == 1 {
			f.in(containers[0])
		}
		if len(pods) > 0 {
			f.because("%s without it, such as %s", words.Count(len(pods), "pod"), pods[0].Name)
		}
		subject := "every container"
		if len(containers) > 0 {
			subject = containersNamed(containers)
		}
		if m.Metric.IsCPU() {
			f.fixedBy(func() (whatif.Scene, []fix) { return addRequests(r.scene(), containers) })
		}
		findings = append(findings, f.advise("Give %s a %s request.", subject, resource))
	}
	return findings
}

// failingMetrics reports each kind of failure once, however many metrics it stops.
func (r *replay) failingMetrics() (findings []*finding) {
	if r.decision.Outcome == autoscale.Disabled {
		return nil
	}
	for i := range r.decision.Metrics {
		var f *finding
		switch m := &r.decision.Metrics[i]; m.Failure {
		case autoscale.NoReadyMetrics, autoscale.NoPods:
			f = r.noReadyPods(m)
		case autoscale.NoMetrics, autoscale.ContainerAbsent, autoscale.InvalidTarget:
			f = r.noMetrics(m)
		default:
			continue
		}
		if !slices.ContainsFunc(findings, func(seen *finding) bool { return seen.Summary == f.Summary }) {
			findings = append(findings, f)
		}
	}
	return findings
}

func (r *replay) noMetrics(m *autoscale.MetricResult) *finding {
	running := slices.DeleteFunc(slices.Clone(r.Pods), func(p *snapshot.Pod) bool { return p.Phase != snapshot.Running || p.Deleting })
	fromSamples := m.Failure == autoscale.NoMetrics && !m.FromStatus
	if fromSamples && len(running) == 0 {
		return r.noReadyPods(m)
	}
	f := found(report.HPANoMetrics, report.Critical, "no metrics").says("The HPA cannot scale, because %s.", r.failureClause(m))
	if r.decision.Deciding != nil {
		f.Severity, f.headline = report.Warning, "a metric fails"
		f.says("The HPA can grow but not shrink, because %s.", r.failureClause(m))
	}
	f.because("no reading of %s against its target of %s", metricName(m.Metric), formatReading(m.Metric, m.Tally.Target))
	if active := r.status().ScalingActive; active.IsFalse() {
		f.because("the controller reports: %s", active.Message)
	}
	switch {
	case fromSamples && !slices.ContainsFunc(running, func(p *snapshot.Pod) bool { return !r.analysis.tooNewForSample(p) || restarted(p) }):
		f.Severity, f.headline = report.Info, "waiting for a first sample"
		return f.says("The HPA's pods are too new to have a sample. That is normal for a minute after they start.")
	case m.Failure == autoscale.ContainerAbsent:
		return f.advise("Check that the metric's container name, %s, is that of a container in every pod.", m.Metric.Container)
	case m.Failure == autoscale.InvalidTarget:
		return f.advise("Give the metric a target above zero.")
	case m.Metric.IsResource():
		return f.advise("Check that metrics-server is installed and healthy, and that the pods' containers are running.")
	}
	return f.advise("Check the adapter that serves this metric, and the HPA's events.")
}

func restarted(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool { return c.Restarts > 0 })
}

func (r *replay) noReadyPods(m *autoscale.MetricResult) *finding {
	f := found(report.HPANoReadyPods, report.Warning, "no ready pods").
		says("The HPA has no pod that it may count, so it cannot scale, however busy they are. It sets aside pods that are pending or have not become Ready.").
		because("0 of %s count", words.Count(max(len(r.Pods), int(r.Current)), "pod"))
	waitsForWindow := func(member autoscale.Member) bool { return member.Cause == autoscale.SampledBeforeReady }
	if slices.ContainsFunc(m.Members, waitsForWindow) {
		f.Severity, f.headline = report.Info, "waiting for a sample"
		return f.says("The HPA waits for a sample taken wholly after its pods became Ready. That is normal for a minute after they start.")
	}
	if !m.FromStatus && len(r.Pods) == 0 {
		return f.says("The HPA's workload has no pods, so there is nothing to measure.").advise("See why with kubectl describe %s.", r.HPA.Target.TypeName())
	}
	return f.advise("Find out why the pods are not Ready: kubectl describe pod shows the failing probe or what they wait for.")
}
