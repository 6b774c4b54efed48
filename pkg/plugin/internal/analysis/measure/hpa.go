package measure

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// HPA holds one HorizontalPodAutoscaler, the inputs that its controller sees, and the replay of the controller's
// decision.
type HPA struct {
	*snapshot.HPA
	autoscale.Observation
	Settings  autoscale.Settings
	Tolerance autoscale.Tolerance
	Up, Down  autoscale.Rules
	// Controller is the simulated HPA controller, in its state just after it made the Decision. Fork it to simulate
	// later decisions.
	Controller *autoscale.Controller
	Decision   autoscale.Decision

	// Workload is the HPA's scale target. It is nil if the target could not be read.
	Workload *snapshot.Workload
	// Selected are the pods that the HPA's selector matches, which may include a pod that stands in for a manifest. Own
	// are the selected pods that belong to the workload, and Foreign are the rest.
	Selected, Own, Foreign []*snapshot.Pod
	// Spec is the spec of the workload's newest pod, which includes what admission added. Without a pod it is the
	// template's spec, and without a template it is nil.
	Spec *snapshot.PodSpec
	// Overlapping lists other HPAs that select some of the same pods, up to MaxOverlappingHPAs of them. OverlapCount
	// counts all such HPAs.
	Overlapping  []*snapshot.HPA
	OverlapCount int
	// TooManyOverlap is true if more than MaxOverlappingHPAs overlap, so that only the workload's own pods were
	// examined.
	TooManyOverlap bool
	// UnschedulablePods counts the workload's pods that are unschedulable, and for which no new node is coming in time.
	UnschedulablePods int
	// Primary is the copy of the workload that serves traffic while Flagger keeps the original at 0 replicas, or nil.
	Primary *snapshot.Workload
	// VPAs are the VPAs that target the same workload.
	VPAs []*snapshot.VPA
	// ScaledObject is the KEDA ScaledObject that created the HPA, or nil.
	ScaledObject *snapshot.ScaledObject
	// AdmissionFailure is set if the workload's pods are refused.
	AdmissionFailure *AdmissionFailure
	Events           []snapshot.Event
	// Pasted is true if the facts come from pasted text, which may show only some of the HPA's events.
	Pasted bool

	// CurrentKnown is true if the current replica count is known, and the HPA has a target and a range to scale in.
	CurrentKnown bool
	// PodsAssumedComplete is true if the pods come from a file, which is assumed to hold all of them but may lack some.
	PodsAssumedComplete bool
}

// HPAs replays the decision of each HPA.
func (c *Cluster) HPAs(hpas []*snapshot.HPA) []*HPA {
	measured := make([]*HPA, len(hpas))
	for i, hpa := range hpas {
		measured[i] = c.HPA(hpa)
	}
	return measured
}

// HPA replays one HPA's decision. The result is cached.
func (c *Cluster) HPA(hpa *snapshot.HPA) *HPA {
	if h := c.hpas[hpa]; h != nil {
		return h
	}
	h := &HPA{
		HPA:              hpa,
		Settings:         c.Settings,
		Tolerance:        c.Settings.ToleranceFor(hpa),
		Workload:         c.Facts.Workload(hpa.TargetID()),
		ScaledObject:     c.Facts.ScaledObjectOf(hpa),
		AdmissionFailure: c.AdmissionFailure(hpa.TargetObject()),
		Events:           c.Facts.EventsOf(hpa.ID()),
	}
	h.Up, h.Down = c.Settings.RulesFor(hpa)
	h.Overlapping, h.OverlapCount = c.selection.overlapping(hpa)
	h.TooManyOverlap = h.OverlapCount > MaxOverlappingHPAs && !slices.Contains(c.Asked, hpa.TargetID())
	if h.TooManyOverlap {
		h.Own = c.Facts.OwnPods(hpa.Namespace, hpa.Target)
		h.Selected = h.Own
	} else if selected := c.selection.ofHPA[hpa]; selected != nil {
		h.Selected = selected.Pods
		h.Own, h.Foreign = snapshot.SplitByOwner(h.Selected, hpa.Target)
	}
	h.UnschedulablePods = c.countUnschedulable(h.Own)
	h.Primary = c.Facts.FlaggerPrimary(h.Workload)
	newestPod := newest(h.Own)
	h.Spec = typicalSpec(newestPod, h.Workload)
	h.VPAs = c.vpasOf(hpa.Namespace, hpa.Target, newestPod).All
	h.Pasted = c.Facts.Source == snapshot.PasteSource
	h.observeCount()
	h.observePods(c.Facts)
	h.decide(c.Facts.CapturedAt)
	c.hpas[hpa] = h
	return h
}

// decide runs the simulated controller once, and stores the result in Decision.
func (h *HPA) decide(now time.Time) {
	memory := autoscale.InferMemory(h.HPA, h.Current, h.Events, now)
	for _, earlier := range h.Recommendations {
		// No earlier proposal can be above the current count, because the controller would have scaled up to it.
		proposal := autoscale.Recommendation{Replicas: min(earlier.Replicas, h.Current), Ago: earlier.Ago}
		memory.Recommendations = append(memory.Recommendations, proposal)
	}
	h.Controller = &autoscale.Controller{HPA: h.HPA, Settings: h.Settings, Now: now, Memory: memory}
	h.Decision = h.Controller.Reconcile(h.Observation)
	for i := range h.Decision.Metrics {
		m := &h.Decision.Metrics[i]
		if m.Failure == autoscale.NotKnown && h.manifestLacks(m.Metric.Container) {
			m.Failure = autoscale.ContainerNotInPod
		}
	}
	if !h.CurrentKnown {
		h.Decision.Outcome = autoscale.Undetermined
		h.Decision.Normalized = nil
		h.Decision.Desired = h.Current
	}
}

// manifestLacks reports whether the workload exists only as a manifest, and its pods will not run the named container.
// A container that a service mesh may inject does not count as lacking.
func (h *HPA) manifestLacks(container string) bool {
	return h.hasOnlyTemplate() && container != "" && !h.Own[0].Runs(container) && !managedby.Injects(container)
}

// hasOnlyTemplate reports whether the workload's only pod is the one that stands for its template.
func (h *HPA) hasOnlyTemplate() bool {
	return len(h.Own) == 1 && h.Own[0].From == snapshot.FromTemplate
}

// Reported returns the status that the real controller wrote, or an empty status if it has written none.
func (h *HPA) Reported() snapshot.HPAStatus { return ptr.Deref(h.Status, snapshot.HPAStatus{}) }

// observeCount sets the current replica count. It prefers a count from the cluster to the count in a manifest, because
// the HPA has probably changed the count since the manifest was applied.
func (h *HPA) observeCount() {
	var stored, manifest, reported *int32
	if w := h.Workload; w != nil {
		h.StatusReplicas = w.StatusReplicas
		if w.Origin == snapshot.Manifest && ptr.Deref(w.Replicas, 0) > 0 {
			manifest = w.Replicas
		} else {
			stored = w.Replicas
		}
	}
	if status := h.Reported(); !status.AbleToScale.IsFalse() {
		reported = status.Current
	}
	current := cmp.Or(stored, reported, manifest)
	h.Current = ptr.Deref(current, h.Min)
	h.CurrentKnown = current != nil && !h.TargetMissing && !h.Unscalable() && !h.RangeUnknown
}

// observePods sets the pods that the controller sees, and records how completely the pods and their samples are known.
func (h *HPA) observePods(facts *snapshot.Index) {
	for _, pod := range h.Selected {
		if pod.Phase != "" || pod.From == snapshot.FromUsage {
			h.Pods = append(h.Pods, pod)
		}
	}
	selector := ptr.Deref(h.Workload, snapshot.Workload{}).Selector
	podList := facts.Covering(snapshot.List{Of: snapshot.ListedPods, Namespace: h.Namespace, Selector: selector})
	samples := facts.Covering(snapshot.List{Of: snapshot.ListedPodMetrics, Namespace: h.Namespace, Selector: selector})
	if h.hasOnlyTemplate() {
		podList = nil // The list was read before the workload had any pods.
	}
	switch {
	case podList == nil || samples == nil || h.TooManyOverlap:
	case podList.Assumed:
		h.PodsAssumedComplete = fileMayBeComplete(h.HPA, h.Pods)
		h.SamplesKnown = h.PodsAssumedComplete
	default:
		h.SamplesKnown = selector != ""
	}
	h.PodsPartial = h.Pasted || podList == nil || h.TooManyOverlap
	h.Ambiguous = len(h.Overlapping) > 0 || h.Reported().ScalingActive.HasReason("AmbiguousSelector") && !h.SamplesKnown
	// A controller that is newer than the known rules may be able to read metrics.k8s.io/v1. Such a controller is
	// assumed to fail only if its status says so.
	h.MetricsOnlyV1 = facts.MetricsOnlyV1 &&
		(h.Settings.Minor <= snapshot.NewestMinor || h.Reported().ScalingActive.HasReason("FailedGetResourceMetric"))
	if gap := facts.GapAbout(snapshot.TopicUsage); gap != nil {
		h.MetricsAPIDown = gap.Outage
	}
}

// fileMayBeComplete reports whether a file can be assumed to hold all that the controller read. The file must hold some
// of the pods. If the HPA's status has a reading to use instead, the file must hold pod samples too.
func fileMayBeComplete(hpa *snapshot.HPA, pods []*snapshot.Pod) bool {
	exist := slices.ContainsFunc(pods, (*snapshot.Pod).Observed)
	sampled := slices.ContainsFunc(pods, func(p *snapshot.Pod) bool { return p.Latest() != nil })
	reported := slices.ContainsFunc(hpa.Metrics, func(m snapshot.Metric) bool {
		_, has := autoscale.ReportedReading(&m)
		return has
	})
	return exist && (sampled || !reported)
}

// typicalSpec returns the spec of the pod or, if the pod is nil, of the workload's template. It returns nil if there is
// neither.
func typicalSpec(newestPod *snapshot.Pod, workload *snapshot.Workload) *snapshot.PodSpec {
	switch {
	case newestPod != nil:
		return &newestPod.PodSpec
	case workload != nil && workload.Template != nil:
		return &workload.Template.PodSpec
	}
	return nil
}
