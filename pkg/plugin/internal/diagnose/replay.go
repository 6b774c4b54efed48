package diagnose

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// replay is one HPA's input, decision and findings.
type replay struct {
	autoscale.Controller
	autoscale.Observation
	analysis *analysis
	decision autoscale.Decision
	findings []*finding

	// workload is nil if it could not be read.
	workload *snapshot.Workload
	// own and foreign split the selected pods, a manifest's stand-in among them.
	own, foreign []*snapshot.Pod
	rivals       []*snapshot.HPA
	currentKnown bool
	// podsAssumedWhole says that the pods come from a file, which may lack some.
	podsAssumedWhole bool
}

func (a *analysis) replay(hpa *snapshot.HPA) *replay {
	if a.replays[hpa] == nil {
		r := &replay{analysis: a, workload: a.Workload(hpa.Namespace, hpa.Target)}
		r.Controller = autoscale.Controller{HPA: hpa, Settings: a.settings, Now: a.CapturedAt}
		r.gatherCount()
		r.gatherPods()
		r.Memory = autoscale.Recall(hpa, r.Current, r.events(), r.Now)
		r.decision = r.Reconcile(r.Observation)
		if !r.currentKnown {
			r.decision.Outcome, r.decision.Normalized, r.decision.Desired = autoscale.Undetermined, nil, r.Current
		}
		a.rivals[hpa.Key] = r.rivals
		r.check()
		a.replays[hpa] = r
	}
	return a.replays[hpa]
}

func (r *replay) events() []snapshot.Event {
	return r.analysis.EventsOf(snapshot.HPAKind.Kind, r.HPA.Key)
}

func (r *replay) status() snapshot.HPAStatus { return valueOr(r.HPA.Status, snapshot.HPAStatus{}) }

// gatherCount prefers the cluster's count to a manifest's, which an HPA has long since changed.
func (r *replay) gatherCount() {
	status := r.status()
	var stored, manifest, reported *int32
	if w := r.workload; w != nil {
		r.StatusReplicas = w.StatusReplicas
		if stored = w.Replicas; w.StatusReplicas == nil && valueOr(stored, 0) > 0 {
			stored, manifest = nil, w.Replicas
		}
	}
	if !status.AbleToScale.IsFalse() {
		reported = status.Current
	}
	current := cmp.Or(stored, reported, manifest)
	r.Current, r.currentKnown = valueOr(current, r.HPA.Min), current != nil && !r.HPA.TargetMissing && !r.HPA.RangeUnknown
}

func (r *replay) gatherPods() {
	a, selected := r.analysis, r.analysis.selected[r.HPA]
	r.own, r.foreign = snapshot.SplitByOwner(selected, r.HPA.Target)
	exists := false
	for _, pod := range selected {
		if pod.Phase != "" || pod.Origin == snapshot.FromUsage {
			r.Pods = append(r.Pods, pod)
			exists = exists || pod.Phase != ""
		}
		for _, other := range a.countedBy[pod] {
			if other != r.HPA && !slices.Contains(r.rivals, other) && pod.Origin != snapshot.FromUsage {
				r.rivals = append(r.rivals, other)
			}
		}
	}
	r.Ambiguous = len(r.rivals) > 0 || r.status().ScalingActive.Because("AmbiguousSelector") && !r.samplesListed(exists)
	r.SamplesKnown, r.PodsPartial = r.samplesListed(exists), a.Terminal != nil || a.Covering(r.podScope()) == nil
	if gap := a.GapAbout(snapshot.TopicUsage); gap != nil {
		r.MetricsAPIDown = gap.Outage
	}
}

func (r *replay) podScope() snapshot.List {
	return snapshot.List{Of: snapshot.ListedPods, Namespace: r.HPA.Namespace, Selector: valueOr(r.workload, snapshot.Workload{}).Selector}
}

// samplesListed reports whether the snapshot has what the controller read. A file earns that trust
// only by holding some of the pods, and their samples too if the status has a reading to fall back on.
func (r *replay) samplesListed(podsExist bool) bool {
	scope := r.podScope()
	pods := r.analysis.Covering(scope)
	scope.Of = snapshot.ListedPodMetrics
	if pods == nil || r.analysis.Covering(scope) == nil {
		return false
	}
	if !pods.Assumed {
		return scope.Selector != ""
	}
	sampled := slices.ContainsFunc(r.Pods, func(p *snapshot.Pod) bool { return p.Latest() != nil })
	r.podsAssumedWhole = podsExist && (sampled || !r.hasReportedReading())
	return r.podsAssumedWhole
}

func (r *replay) hasReportedReading() bool {
	return slices.ContainsFunc(r.HPA.Metrics, func(m snapshot.Metric) bool {
		_, reported := autoscale.ReportedReading(&m)
		return reported
	})
}

// podMetric is the metric whose view of the pods is shown: the deciding one if it is CPU, or else
// the first for CPU, or else the first from pod samples.
func (r *replay) podMetric() *autoscale.MetricResult {
	if d := r.decision.Deciding; d != nil && d.Metric.IsCPU() {
		return d
	}
	for _, matches := range []func(*snapshot.Metric) bool{(*snapshot.Metric).IsCPU, (*snapshot.Metric).IsResource} {
		for i := range r.decision.Metrics {
			if m := &r.decision.Metrics[i]; matches(m.Metric) {
				return m
			}
		}
	}
	return nil
}

// typicalSpec is the spec of one of the workload's pods, with what admission added, or else its template's.
func (r *replay) typicalSpec() *snapshot.PodSpec {
	var newest *snapshot.Pod
	for _, pod := range r.own {
		if pod.Origin != snapshot.FromUsage && !pod.Finished() && (newest == nil || pod.StartedAt.After(newest.StartedAt)) {
			newest = pod
		}
	}
	switch {
	case newest != nil:
		return &newest.PodSpec
	case r.workload != nil && r.workload.Template != nil:
		return &r.workload.Template.PodSpec
	}
	return nil
}

func (r *replay) tolerance() autoscale.Tolerance { return r.Settings.ToleranceFor(r.HPA) }

// proposal is the deciding metric's, if the controller gets as far as using it.
func (r *replay) proposal() *autoscale.Proposal {
	if r.decision.Outcome != autoscale.Computed {
		return nil
	}
	return r.decision.Deciding.Proposal
}
