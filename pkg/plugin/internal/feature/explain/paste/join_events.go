package paste

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// applyEvents goes from the oldest to the newest, so that the last word on an object stands.
func (j *joiner) applyEvents() {
	j.dropNeedlessQuotes()
	slices.SortStableFunc(j.Events, func(a, b found.Event) int { return cmp.Compare(b.Ago, a.Ago) })
	waiting := j.onlyPod(func(p *found.Pod) bool {
		return p.Node == "" && len(p.Reading()) == 0 && (p.Phase == "" || p.Phase == snapshot.Pending)
	})
	rejected := j.onlyPod(func(p *found.Pod) bool { return p.Phase == snapshot.Failed || p.Phase == "" })
	for _, e := range j.Events {
		key := snapshot.Key{Namespace: e.Namespace, Name: e.Object.Name}
		switch {
		case e.Object.Kind == snapshot.HPAKind.Kind:
			j.applyHPAEvent(key, e)
		case e.Object.Kind != snapshot.PodKind.Kind:
		case key.Name == "" && (slices.Contains(snapshot.NodeAutoscalerReasons, e.Reason) || e.Reason == "Scheduled"):
			e.Namespace, e.Object.Name = waiting.Namespace, waiting.Name
			j.applyPodEvent(waiting, e)
		case key.Name == "" && e.Reason == snapshot.OutOfCPU:
			j.applyPodEvent(rejected, e)
		case key.Name != "":
			j.applyPodEvent(key, e)
		}
		if e.Last = j.facts.CapturedAt.Add(-e.Ago); e.FirstAgo > 0 {
			e.First = j.facts.CapturedAt.Add(-e.FirstAgo)
		}
		j.facts.Events = append(j.facts.Events, e.Event)
	}
}

// dropNeedlessQuotes keeps a quoted message only where no event or condition has its like, and then the fullest.
func (j *joiner) dropNeedlessQuotes() {
	known, longest := map[string]bool{}, map[string]int{}
	for _, e := range j.Events {
		if known[e.Reason] = known[e.Reason] || !e.Quoted; e.Quoted && e.Object.Name == "" {
			longest[e.Reason] = max(longest[e.Reason], worth(e))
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
		return e.Quoted && (known[e.Reason] || e.Object.Name == "" && worth(e) < longest[e.Reason])
	})
}

// worth puts the scheduler's whole message above a few words of it in a sentence.
func worth(e found.Event) int { return strings.Count(e.Message, "nodes are available") }

// onlyPod is the one that an event without a name could be about, or else stands for an unnamed one.
func (j *joiner) onlyPod(could func(*found.Pod) bool) snapshot.Key {
	candidates := slices.DeleteFunc(slices.Clone(j.Pods.All), func(p *found.Pod) bool { return !could(p) })
	if len(candidates) == 1 {
		return candidates[0].Key
	}
	return snapshot.Key{Name: snapshot.Unnamed}
}

var (
	rejectionPattern  = lazyregexp.New(`requested: (\d{1,9}), used: (\d{1,9}), capacity: (\d{1,9})`)
	refusedPodPattern = lazyregexp.New(`pods \\?"([^" \\]+)\\?" is forbidden`)
)

func (j *joiner) applyPodEvent(key snapshot.Key, e found.Event) {
	switch pod := j.Pods.Find(key); {
	case e.NodeAutoscaler() != "" && pod != nil && pod.Unschedulable != nil:
	case e.Reason == snapshot.FailedScheduling && (pod == nil || pod.Node == "" && pod.Phase != snapshot.Running):
		pod = j.Pods.Get(key)
		pod.Phase = snapshot.Pending
		pod.Unschedulable = &snapshot.Condition{Status: "False", Reason: "Unschedulable", Message: e.Message}
	case e.Reason == snapshot.OutOfCPU:
		pod = j.Pods.Get(key)
		pod.Phase, pod.Rejection = snapshot.Failed, cmp.Or(pod.Rejection, &snapshot.Rejection{})
		if match := rejectionPattern().FindStringSubmatch(e.Message); match != nil {
			for i, figure := range []*int64{&pod.Rejection.Requested, &pod.Rejection.Taken,
				&pod.Rejection.Allocatable} {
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

// applyHPAEvent lets a failure stand in for the condition that it would have set.
func (j *joiner) applyHPAEvent(key snapshot.Key, e found.Event) {
	failed := strings.HasPrefix(e.Reason, "FailedGet") && strings.HasSuffix(e.Reason, "Metric")
	h := j.nameless
	if key.Name != "" {
		h = j.hpas.Find(key)
	}
	// Every rollout logs most failures, so in a list of events they alone show nothing.
	if h == nil && (e.Reason == snapshot.Rescaled || failed &&
		(e.Quoted || strings.Contains(e.Message, "missing request"))) {
		h = j.addHPA(key)
	} else if h == nil {
		return
	}
	h.events = append(h.events, len(j.facts.Events))
	switch status := h.EnsureStatus(); {
	case failed && (status.ScalingActive == nil || h.failureFromEvent):
		status.ScalingActive = &snapshot.Condition{Status: "False", Reason: e.Reason, Message: e.Message}
		h.failureFromEvent = true
	case e.Reason == snapshot.Rescaled && h.failureFromEvent:
		status.ScalingActive, h.failureFromEvent = nil, false
	}
}

// applyRefusals gives a workload the last refusal of its pods, unless one has been made since.
func (j *joiner) applyRefusals() {
	for _, e := range j.Events {
		switch {
		case e.Reason == "SuccessfulCreate" && !e.Quoted:
			w := j.workloads[e.Workload().Name]
			if w != nil && w.Rollout.Refused != nil &&
				w.Rollout.Refused.Changed.Before(j.facts.CapturedAt.Add(-e.Ago)) {
				w.Rollout.Refused = nil
			}
		case e.Reason != snapshot.FailedCreate:
		case admission.Reported(e.Message) != nil:
			j.refusedBy(e).Rollout.Refused = &snapshot.Condition{
				Status: "True", Reason: e.Reason, Message: e.Message, Changed: j.facts.CapturedAt.Add(-e.Ago),
			}
		case strings.Contains(e.Message, "quota"):
			j.Gap("a refusal by a quota", "its message is cut short", "Paste the whole event.")
		}
	}
}

func (j *joiner) refusedBy(e found.Event) *snapshot.Workload {
	var pod string
	if match := refusedPodPattern().FindStringSubmatch(e.Message); match != nil {
		if pod = match[1]; strings.HasSuffix(pod, "-") { // old releases refuse it before it has a name
			pod += "xxxxx"
		}
	}
	if owner := j.ownerByName(pod); owner != nil {
		return j.workload(e.Namespace, *owner)
	} else if e.Object.Name != "" {
		return j.workload(e.Namespace, e.Workload())
	} else if pod != "" {
		return j.workload(e.Namespace, snapshot.Ref{Kind: "workload",
			Name: found.GeneratedName().ReplaceAllString(pod, "")})
	}
	if len(j.facts.Workloads) == 1 {
		return j.facts.Workloads[0]
	}
	return j.workload(e.Namespace, unnamedWorkload)
}

var unnamedWorkload = snapshot.Ref{Kind: "workload", Name: snapshot.Unnamed}
