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

// HPA is one HPA with what its controller sees, and the replay of its decision.
type HPA struct {
	*snapshot.HPA
	autoscale.Observation
	Settings  autoscale.Settings
	Tolerance autoscale.Tolerance
	Up, Down  autoscale.Rules
	// Controller has just made the Decision. Fork it to go on from there.
	Controller *autoscale.Controller
	Decision   autoscale.Decision

	// Workload is nil if it could not be read.
	Workload *snapshot.Workload
	// Own and Foreign split the Selected pods, a manifest's stand-in among them.
	Selected, Own, Foreign []*snapshot.Pod
	// Spec is that of its newest own pod, with what admission added, or else the template's, or nil.
	Spec *snapshot.PodSpec
	// Overlapping are the first MostRivals of the RivalCount other HPAs that select some of its pods.
	Overlapping  []*snapshot.HPA
	OverlapCount int
	// TooManyOverlap says that it has more rivals than that, and so that only its own pods were looked at.
	TooManyOverlap bool
	// Stranded counts its own pods that find no node, with none on its way.
	Stranded int
	// Primary is set while Flagger keeps its workload at 0, and serves from this copy of it.
	Primary *snapshot.Workload
	// VPAs are those of its workload.
	VPAs []*snapshot.VPA
	// ScaledObject is the ScaledObject that makes it, and Supply is set if its workload's pods are refused.
	ScaledObject     *snapshot.ScaledObject
	AdmissionFailure *AdmissionFailure
	Events           []snapshot.Event
	// Pasted is true if its facts come from pasted text, which may show only some of its events.
	Pasted bool

	CurrentKnown bool
	// PodsAssumedWhole says that the pods come from a file, which may lack some.
	PodsAssumedWhole bool
}

// HPAs replays each of the HPAs.
func (c *Cluster) HPAs(hpas []*snapshot.HPA) []*HPA {
	measured := make([]*HPA, len(hpas))
	for i, hpa := range hpas {
		measured[i] = c.HPA(hpa)
	}
	return measured
}

// HPA replays one HPA's decision.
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
	h.Overlapping, h.OverlapCount = c.selection.rivalsOf(hpa)
	if h.TooManyOverlap = h.OverlapCount > MaxOverlappingHPAs && !slices.Contains(c.Asked, hpa.TargetID()); h.TooManyOverlap {
		h.Own = c.Facts.OwnPods(hpa.Namespace, hpa.Target)
		h.Selected = h.Own
	} else if selected := c.selection.ofHPA[hpa]; selected != nil {
		h.Selected = selected.Pods
		h.Own, h.Foreign = snapshot.SplitByOwner(h.Selected, hpa.Target)
	}
	h.Stranded, h.Primary = c.stranded(h.Own), c.Facts.FlaggerPrimary(h.Workload)
	model := newest(h.Own)
	h.Spec, h.VPAs = typicalSpec(model, h.Workload), c.vpasOf(hpa.Namespace, hpa.Target, model).All
	h.Pasted = c.Facts.Source == snapshot.PasteSource
	h.observeCount()
	h.observePods(c.Facts)
	h.decide(c.Facts.CapturedAt)
	c.hpas[hpa] = h
	return h
}

func (h *HPA) decide(now time.Time) {
	memory := autoscale.Recall(h.HPA, h.Current, h.Events, now)
	for _, earlier := range h.Recommendations {
		// None can be above the present count, because the controller would have scaled up to it.
		proposal := autoscale.PastProposal{Replicas: min(earlier.Replicas, h.Current), Ago: earlier.Ago}
		memory.Proposals = append(memory.Proposals, proposal)
	}
	h.Controller = &autoscale.Controller{HPA: h.HPA, Settings: h.Settings, Now: now, Memory: memory}
	h.Decision = h.Controller.Reconcile(h.Observation)
	for i := range h.Decision.Metrics {
		if m := &h.Decision.Metrics[i]; m.Failure == autoscale.NotKnown && h.manifestLacks(m.Metric.Container) {
			m.Failure = autoscale.ContainerNotInPod
		}
	}
	if !h.CurrentKnown {
		h.Decision.Outcome = autoscale.Undetermined
		h.Decision.Normalized, h.Decision.Desired = nil, h.Current
	}
}

// manifestLacks reports whether its workload is only a manifest, in whose pods no container of that name will run.
func (h *HPA) manifestLacks(container string) bool {
	manifest := len(h.Own) == 1 && h.Own[0].From == snapshot.FromTemplate
	return manifest && container != "" && !h.Own[0].Runs(container) && !managedby.Injects(container)
}

// Reported is the controller's status, which is empty if it has written none.
func (h *HPA) Reported() snapshot.HPAStatus { return ptr.Deref(h.Status, snapshot.HPAStatus{}) }

// observeCount prefers the cluster's count to a manifest's, which an HPA has long since changed.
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

func (h *HPA) observePods(facts *snapshot.Index) {
	for _, pod := range h.Selected {
		if pod.Phase != "" || pod.From == snapshot.FromUsage {
			h.Pods = append(h.Pods, pod)
		}
	}
	selector := ptr.Deref(h.Workload, snapshot.Workload{}).Selector
	podList := facts.Covering(snapshot.List{Of: snapshot.ListedPods, Namespace: h.Namespace, Selector: selector})
	samples := facts.Covering(snapshot.List{Of: snapshot.ListedPodMetrics, Namespace: h.Namespace, Selector: selector})
	switch {
	case podList == nil || samples == nil || h.TooManyOverlap:
	case podList.Assumed:
		h.PodsAssumedWhole = fileMayBeWhole(h.HPA, h.Pods)
		h.SamplesKnown = h.PodsAssumedWhole
	default:
		h.SamplesKnown = selector != ""
	}
	h.PodsPartial = h.Pasted || podList == nil || h.TooManyOverlap
	h.Ambiguous = len(h.Overlapping) > 0 || h.Reported().ScalingActive.Because("AmbiguousSelector") && !h.SamplesKnown
	// A controller that is newer than the known rules may read v1, and then its status does not complain.
	h.MetricsOnlyV1 = facts.MetricsOnlyV1 &&
		(h.Settings.Minor <= snapshot.NewestMinor || h.Reported().ScalingActive.Because("FailedGetResourceMetric"))
	if gap := facts.GapAbout(snapshot.TopicUsage); gap != nil {
		h.MetricsAPIDown = gap.Outage
	}
}

// fileMayBeWhole trusts a file to have what the controller read only if it holds some of the pods,
// and their samples too if the status has a reading to fall back on.
func fileMayBeWhole(hpa *snapshot.HPA, pods []*snapshot.Pod) bool {
	exist := slices.ContainsFunc(pods, (*snapshot.Pod).Observed)
	sampled := slices.ContainsFunc(pods, func(p *snapshot.Pod) bool { return p.Latest() != nil })
	reported := slices.ContainsFunc(hpa.Metrics, func(m snapshot.Metric) bool {
		_, has := autoscale.ReportedReading(&m)
		return has
	})
	return exist && (sampled || !reported)
}

func typicalSpec(model *snapshot.Pod, workload *snapshot.Workload) *snapshot.PodSpec {
	switch {
	case model != nil:
		return &model.PodSpec
	case workload != nil && workload.Template != nil:
		return &workload.Template.PodSpec
	}
	return nil
}
