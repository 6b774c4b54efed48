package paste

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// cpuOrMemory is the name of an unlabelled percentage that could be either resource.
const cpuOrMemory = "cpu-or-memory"

// finishHPAs gives each HPA a workload, fills in what the text lacks, and adds the HPA to the snapshot.
func (j *joiner) finishHPAs() {
	given := j.given
	j.facts.HPAs = nil
	for _, h := range j.hpas.All {
		h.Name = cmp.Or(h.Name, snapshot.Unnamed)
		if h.workload == nil {
			h.Target = unnamedWorkload
			if len(j.hpas.All) == 1 && len(j.facts.Workloads) == 1 {
				h.Target = j.facts.Workloads[0].Ref
				j.AddGuess(byElimination("The HPA scales " + h.Target.String()))
			}
			h.workload = j.workload(h.Namespace, h.Target)
		}
		unsampled := func(p *found.Pod) bool { return p.Latest() == nil }
		pods := slices.DeleteFunc(slices.Clone(j.podsOf[h.workload]), unsampled)
		if w := h.workload; w.Template == nil && given.hasSettings() {
			level := &snapshot.PodLevel{
				Resources:   snapshot.Resources{Request: given.Request, Limit: given.Limit},
				HasRequests: given.Request != nil,
			}
			w.Template = &snapshot.Template{PodSpec: snapshot.PodSpec{PodLevel: level}}
			j.AddGuess(given.guess(snapshot.HPAKind.Kind, h.Name))
		}
		if slices.ContainsFunc(h.blocks, func(b *found.HPA) bool { return b.Truncated }) {
			j.AddGap("some metrics of an HPA", fmt.Sprintf("only its first %d are read", found.MaxMetrics), "")
		}
		j.completeHPA(h)
		j.labelMetrics(h, pods)
		j.applyPodSamples(h, pods)
		j.facts.HPAs = append(j.facts.HPAs, &h.HPA.HPA)
	}
}

// completeHPA marks the range and the targets that the text lacks as unknown, so that no decision is replayed from
// them. It also drops the parts of the status that are stale.
func (j *joiner) completeHPA(h *joinedHPA) {
	if !h.HasMin || h.Max < max(h.Min, 1) {
		h.Min, h.Max, h.RangeUnknown = 1, math.MaxInt32, true
	}
	for i := range h.Metrics {
		h.Metrics[i].TargetUnknown = h.Metrics[i].Target == snapshot.MetricValue{}
	}
	h.Origin = snapshot.Pasted
	if h.Status == nil {
		// An HPA without a status is a manifest. The empty status only spares the code below its nil checks.
		h.Origin = snapshot.Manifest
		h.Status = &snapshot.HPAStatus{}
		defer func() { h.Status = nil }()
	}
	status := h.Status
	if len(h.Metrics) == 0 {
		metric := snapshot.Metric{Type: snapshot.ResourceMetric, Name: snapshot.CPU, TargetUnknown: true}
		active := cmp.Or(status.ScalingActive, &snapshot.Condition{})
		failedOn := func(source string) bool { return strings.Contains(active.Reason, source) }
		switch {
		case failedOn("External"), failedOn("Object"), failedOn("Pods"):
			source := strings.TrimSuffix(strings.TrimPrefix(active.Reason, "FailedGet"), "Metric")
			metric.Type, metric.Name = snapshot.MetricType(source), "#1"
		case strings.Contains(active.Message, snapshot.Memory):
			metric.Name = snapshot.Memory
		}
		h.Metrics = []snapshot.Metric{metric}
	}
	// If every metric has a value, a condition that reports a failure is left over from earlier.
	unread := func(m snapshot.Metric) bool { return m.Reported == snapshot.MetricValue{} }
	allRead := !slices.ContainsFunc(h.Metrics, unread)
	if active := status.ScalingActive; allRead && active.IsFalse() && strings.HasPrefix(active.Reason, "FailedGet") {
		status.ScalingActive = nil
		if !h.failureFromEvent {
			j.Assume("The condition " + active.Reason + " is stale, because each metric has a reading. " +
				"Before Kubernetes 1.29 the reading may be the stale one.")
		}
	}
	atZero := status.Current != nil && *status.Current == 0
	if atZero && !status.ScalingActive.HasReason("ScalingDisabled") {
		// A count of 0 means that the controller has not run yet.
		status.Current = nil
	}
}

// meanUsage returns the pods' mean usage of a resource in thousandths, and that usage as a percentage of their request.
// Each result is negative if it is unknown.
func (j *joiner) meanUsage(pods []*found.Pod, name string) (mean, percent float64) {
	settings := autoscale.Settings{Minor: j.facts.Minor()}
	var usage, request float64
	allHaveRequests := true
	for _, pod := range pods {
		for _, c := range pod.Latest().Containers {
			switch {
			case name == snapshot.CPU && c.Nanocores != nil:
				usage += float64(*c.Nanocores) / 1e6
			case name == snapshot.Memory && c.MemoryBytes != nil:
				usage += float64(*c.MemoryBytes) * 1000
			default:
				return -1, -1
			}
		}
		amount, _ := settings.PodRequest(&pod.PodSpec, &snapshot.Metric{Name: name})
		allHaveRequests = allHaveRequests && amount != nil && *amount > 0
		if allHaveRequests {
			request += float64(*amount)
		}
	}
	switch {
	case len(pods) == 0:
		return -1, -1
	case !allHaveRequests:
		return usage / float64(len(pods)), -1
	}
	return usage / float64(len(pods)), 100 * usage / request
}

// An HPA's percentage matches the pods' usage if the two differ by at most matchPoints percentage points, or by at most
// matchFraction of the pods' percentage.
const (
	matchPoints   = 3
	matchFraction = 0.15
)

// labelMetrics decides whether each unlabelled percentage is CPU or memory, by comparing it with the pods' usage.
// Before 1.30, kubectl prints these percentages without a label.
func (j *joiner) labelMetrics(h *joinedHPA, pods []*found.Pod) {
	var unlabelled []*snapshot.Metric
	for i := range h.Metrics {
		if h.Metrics[i].Name == "" {
			unlabelled = append(unlabelled, &h.Metrics[i])
		} else if h.Metrics[i].IsAnonymous() && !h.Metrics[i].TargetUnknown {
			j.AddGap("what metric "+h.Metrics[i].Name+" is",
				"get hpa does not name it. An m in its figures means thousandths",
				found.PasteDescribeHPA)
		}
	}
	fits := func(m *snapshot.Metric, name string) bool {
		_, percent := j.meanUsage(pods, name)
		if percent < 0 || m.Reported.Utilization == nil {
			return false
		}
		return math.Abs(percent-float64(*m.Reported.Utilization)) <= max(matchPoints, matchFraction*percent)
	}
	other := map[string]string{snapshot.CPU: snapshot.Memory, snapshot.Memory: snapshot.CPU}
	addGuess := func(assumed bool, text string) {
		j.AddGuess(found.Guess{
			Assumed: assumed,
			Text:    text,
			Kind:    snapshot.HPAKind.Kind,
			Objects: []string{h.Name},
			Fields:  []string{"name"},
		})
	}
	for i, m := range unlabelled {
		for _, name := range []string{snapshot.Memory, snapshot.CPU} {
			fitsOnlyThis := len(unlabelled) <= 2 && fits(m, name) && !fits(m, other[name])
			if fitsOnlyThis && (len(unlabelled) == 1 || !fits(unlabelled[1-i], name)) {
				m.Name = name
				if len(unlabelled) == 2 {
					unlabelled[1-i].Name = other[name]
				}
				const matched = "The unlabelled %d%% is %s, because it matches the pods' usage over their request."
				resource := name
				if name == snapshot.CPU {
					resource = "CPU"
				}
				addGuess(false, fmt.Sprintf(matched, *m.Reported.Utilization, resource))
				return
			}
		}
	}
	if len(unlabelled) == 1 && !slices.ContainsFunc(h.Metrics, func(m snapshot.Metric) bool { return m.IsCPU() }) {
		unlabelled[0].Name = snapshot.CPU
		addGuess(true, "The HPA's unlabelled percentage is CPU.")
		return
	}
	for _, m := range unlabelled {
		m.Name = cpuOrMemory
		j.AddGap("which of the HPA's percentages is CPU", "this kubectl does not label them", found.PasteDescribeHPA)
	}
}

// applyPodSamples combines the HPA's reading with the pods' usage from kubectl top. If the request is unknown, the two
// together imply it. If the samples show more than the reading does, the pods are marked as a complete list, so that
// the HPA's decision is replayed from them.
func (j *joiner) applyPodSamples(h *joinedHPA, pods []*found.Pod) {
	var current *int32
	if h.Status != nil {
		current = h.Status.Current
	}
	if len(pods) == 0 || current != nil && int(*current) != len(pods) || !j.facts.CapturedAt.IsZero() {
		return
	}
	mean, percent := j.meanUsage(pods, snapshot.CPU)
	for i := range h.Metrics {
		m := &h.Metrics[i]
		onlyPercentage := m.Reported.Utilization != nil && m.Reported.AverageMilli == nil
		if m.IsCPU() && m.Container == "" && onlyPercentage && percent < 0 && current != nil {
			m.Reported.AverageMilli = new(int64(mean))
			j.AddGuess(found.Guess{
				Text: "The HPA's reading and kubectl top are from the same time, so together they give the request.",
				Kind: snapshot.HPAKind.Kind, Objects: []string{h.Name}, Fields: []string{"usageMillicores"},
			})
		}
	}
	byContainer := !slices.ContainsFunc(pods, func(p *found.Pod) bool { return len(p.ByContainer) < 2 })
	described := !slices.ContainsFunc(j.podsOf[h.workload], func(p *found.Pod) bool { return len(p.Containers) == 0 })
	statusSaysMore := h.Status != nil && (!byContainer || h.Status.ScalingActive.IsFalse())
	if len(j.hpas.All) > 1 || !described || percent < 0 || statusSaysMore {
		return
	}
	for _, pod := range pods {
		pod.Ready = cmp.Or(pod.Ready, &snapshot.Condition{Status: "True"})
		// An hour is beyond the HPA's CPU initialization period, so only readiness decides whether the pod counts.
		pod.StartedAt = cmp.Or(pod.StartedAt, j.facts.CapturedAt.Add(-time.Hour))
	}
	if current == nil {
		h.workload.Replicas = new(int32(len(j.podsOf[h.workload])))
		h.workload.StatusReplicas = h.workload.Replicas
		h.workload.Origin = snapshot.Pasted
	}
	for _, of := range []snapshot.Listed{snapshot.ListedPods, snapshot.ListedPodMetrics} {
		j.facts.Complete = append(j.facts.Complete, snapshot.List{Of: of, Assumed: true})
	}
	j.Assume("The text shows all of the HPA's pods, and they are Ready unless it says otherwise.")
}
