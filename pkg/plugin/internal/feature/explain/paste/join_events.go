package paste

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// applyEvents updates pods and HPAs from the events, and adds the events to the snapshot. It goes from the oldest to
// the newest, so that the latest event about an object wins.
func (j *joiner) applyEvents() {
	j.dropRedundantQuotes()
	slices.SortStableFunc(j.Events, func(a, b found.Event) int { return cmp.Compare(b.Ago, a.Ago) })
	pending := j.onlyPod(func(p *found.Pod) bool {
		return p.Node == "" && len(p.LatestUsage()) == 0 && (p.Phase == "" || p.Phase == snapshot.Pending)
	})
	rejected := j.onlyPod(func(p *found.Pod) bool { return p.Phase == snapshot.Failed || p.Phase == "" })
	for _, e := range j.Events {
		key := snapshot.Key{Namespace: e.Namespace, Name: e.Object.Name}
		switch {
		case e.Object.Kind == snapshot.HPAKind.Kind:
			j.applyHPAEvent(key, e)
		case e.Object.Kind != snapshot.PodKind.Kind:
		case key.Name == "" && (slices.Contains(snapshot.NodeAutoscalerReasons, e.Reason) || e.Reason == "Scheduled"):
			e.Namespace, e.Object.Name = pending.Namespace, pending.Name
			j.applyPodEvent(pending, e)
		case key.Name == "" && e.Reason == snapshot.OutOfCPU:
			j.applyPodEvent(rejected, e)
		case key.Name != "":
			j.applyPodEvent(key, e)
		}
		e.Last = j.facts.CapturedAt.Add(-e.Ago)
		if e.FirstAgo > 0 {
			e.First = j.facts.CapturedAt.Add(-e.FirstAgo)
		}
		j.facts.Events = append(j.facts.Events, e.Event)
	}
}

// dropRedundantQuotes drops a quoted message if an event or a condition has the same reason. Of the quoted messages
// that name no object, it keeps the most complete for each reason.
func (j *joiner) dropRedundantQuotes() {
	known, best := map[string]bool{}, map[string]int{}
	for _, e := range j.Events {
		known[e.Reason] = known[e.Reason] || !e.Quoted
		if e.Quoted && e.Object.Name == "" {
			best[e.Reason] = max(best[e.Reason], completeness(e))
		}
	}
	hasCondition := func(h *joinedHPA) bool { return h.Status != nil && h.Status.ScalingActive != nil }
	if len(j.hpas.All) > 1 || slices.ContainsFunc(j.hpas.All, hasCondition) {
		known["FailedGetResourceMetric"] = true
	}
	if slices.ContainsFunc(j.Pods.All, func(p *found.Pod) bool { return p.Unschedulable != nil }) {
		known[snapshot.FailedScheduling] = true
	}
	j.Events = slices.DeleteFunc(j.Events, func(e found.Event) bool {
		return e.Quoted && (known[e.Reason] || e.Object.Name == "" && completeness(e) < best[e.Reason])
	})
}

// completeness ranks the scheduler's whole message above a few words of it in a sentence.
func completeness(e found.Event) int { return strings.Count(e.Message, "nodes are available") }

// onlyPod returns the key of the only pod that matches. If no pod or several pods match, it returns the key of an
// unnamed pod.
func (j *joiner) onlyPod(matches func(*found.Pod) bool) snapshot.Key {
	candidates := slicex.Filter(j.Pods.All, matches)
	if len(candidates) == 1 {
		return candidates[0].Key
	}
	return snapshot.Key{Name: snapshot.Unnamed}
}

var (
	rejectionPattern  = lazyregexp.New(`requested: (\d{1,9}), used: (\d{1,9}), capacity: (\d{1,9})`)
	refusedPodPattern = lazyregexp.New(`pods \\?"([^" \\]+)\\?" is forbidden`)
)

// applyPodEvent updates a pod's phase, scheduling condition, rejection or age from one event.
func (j *joiner) applyPodEvent(key snapshot.Key, e found.Event) {
	pod := j.Pods.Find(key)
	switch {
	case e.NodeAutoscaler() != "" && pod != nil && pod.Unschedulable != nil:
	case e.Reason == snapshot.FailedScheduling && (pod == nil || pod.Node == "" && pod.Phase != snapshot.Running):
		pod = j.Pods.GetOrAdd(key)
		pod.Phase = snapshot.Pending
		pod.Unschedulable = &snapshot.Condition{Status: "False", Reason: "Unschedulable", Message: e.Message}
	case e.Reason == snapshot.OutOfCPU:
		pod = j.Pods.GetOrAdd(key)
		pod.Phase = snapshot.Failed
		pod.Rejection = cmp.Or(pod.Rejection, &snapshot.Rejection{})
		if match := rejectionPattern().FindStringSubmatch(e.Message); match != nil {
			r := pod.Rejection
			for i, figure := range []*int64{&r.Requested, &r.Taken, &r.Allocatable} {
				*figure, _ = strconv.ParseInt(match[i+1], 10, 64)
			}
		}
	case pod == nil:
	case e.Reason == "Scheduled" && pod.Unschedulable != nil:
		pod.Phase, pod.Unschedulable = "", nil
	case e.Reason == "Started":
		pod.Age = cmp.Or(pod.Age, e.Ago)
	}
}

// applyHPAEvent links an event to its HPA. If the event reports a failed metric and the text has no ScalingActive
// condition, it sets the condition that the controller would have set.
func (j *joiner) applyHPAEvent(key snapshot.Key, e found.Event) {
	failed := strings.HasPrefix(e.Reason, "FailedGet") && strings.HasSuffix(e.Reason, "Metric")
	h := j.defaultHPA
	if key.Name != "" {
		h = j.hpas.Find(key)
	}
	if h == nil {
		// Every rollout briefly causes most kinds of failure, so those kinds are no reason to add an HPA, unless
		// the user quotes the message.
		significant := failed && (e.Quoted || strings.Contains(e.Message, "missing request"))
		if e.Reason != snapshot.Rescaled && !significant {
			return
		}
		h = j.addHPA(key)
	}
	h.events = append(h.events, len(j.facts.Events))
	status := h.EnsureStatus()
	switch {
	case failed && (status.ScalingActive == nil || h.failureFromEvent):
		status.ScalingActive = &snapshot.Condition{Status: "False", Reason: e.Reason, Message: e.Message}
		h.failureFromEvent = true
	case e.Reason == snapshot.Rescaled && h.failureFromEvent:
		status.ScalingActive = nil
		h.failureFromEvent = false
	}
}

// applyAdmissionFailures records on each workload the last time that a quota or LimitRange refused its pods, unless a
// pod has been created since.
func (j *joiner) applyAdmissionFailures() {
	for _, e := range j.Events {
		switch {
		case e.Reason == "SuccessfulCreate" && !e.Quoted:
			w := j.workloads[e.Workload().Name]
			if w != nil && w.Rollout.Refused != nil &&
				w.Rollout.Refused.Changed.Before(j.facts.CapturedAt.Add(-e.Ago)) {
				w.Rollout.Refused = nil
			}
		case e.Reason != snapshot.FailedCreate:
		case admission.ParseRefusal(e.Message) != nil:
			j.refusedWorkload(e).Rollout.Refused = &snapshot.Condition{
				Status: "True", Reason: e.Reason, Message: e.Message, Changed: j.facts.CapturedAt.Add(-e.Ago),
			}
		case strings.Contains(e.Message, "quota"):
			j.AddGap("a refusal by a quota", "its message is cut off", "Paste the whole event.")
		}
	}
}

// refusedWorkload returns the workload whose pod a FailedCreate event is about.
func (j *joiner) refusedWorkload(e found.Event) *snapshot.Workload {
	var pod string
	if match := refusedPodPattern().FindStringSubmatch(e.Message); match != nil {
		pod = match[1]
	}
	if strings.HasSuffix(pod, "-") {
		// Old Kubernetes releases refuse a pod before its name has the random suffix.
		pod += "xxxxx"
	}
	if owner := j.ownerByName(pod); owner != nil {
		return j.workload(e.Namespace, *owner)
	}
	if e.Object.Name != "" {
		return j.workload(e.Namespace, e.Workload())
	}
	if pod != "" {
		name := found.GeneratedName().ReplaceAllString(pod, "")
		return j.workload(e.Namespace, snapshot.Ref{Kind: "workload", Name: name})
	}
	if len(j.facts.Workloads) == 1 {
		return j.facts.Workloads[0]
	}
	return j.workload(e.Namespace, unnamedWorkload)
}
