package diff

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// appliedHPA returns the manifest of an HPA with the status and the readings of the live HPA, which may be nil.
func appliedHPA(live, files *snapshot.Index, was, manifest *snapshot.HPA) *snapshot.HPA {
	hpa := *manifest
	hpa.Metrics = slices.Clone(manifest.Metrics)
	hpa.TargetMissing = isAbsent(live, hpa.TargetObject())
	if hpa.ByKEDA() {
		hpa.Behavior = behaviorWhilePaused(manifest)
	}
	if live.Workload(hpa.TargetID()) == nil {
		return &hpa
	}
	hpa.Origin, hpa.CreatedAt = live.Workload(hpa.TargetID()).Origin, live.CapturedAt
	if was == nil || was.TargetID() != hpa.TargetID() {
		return &hpa
	}
	hpa.CreatedAt, hpa.Status = was.CreatedAt, was.Status
	if slices.Equal(externalTriggers(live.ScaledObjectOf(was)), externalTriggers(files.ScaledObjectOf(manifest))) &&
		hpa.ByKEDA() {
		// Only KEDA can turn such a trigger into a metric, so the metrics that it made stay.
		isResource := func(m snapshot.Metric) bool { return m.IsResource() }
		hpa.Metrics = append(slicex.Filter(hpa.Metrics, isResource),
			slices.DeleteFunc(slices.Clone(was.Metrics), isResource)...)
	}
	unused := slices.Clone(was.Metrics)
	for i := range hpa.Metrics {
		if j := slices.IndexFunc(unused, isSameMetricAs(hpa.Metrics[i])); j >= 0 {
			hpa.Metrics[i].Reported = unused[j].Reported
			unused = slices.Delete(unused, j, j+1)
		}
	}
	return &hpa
}

// isSameMetricAs returns a test for the metrics whose reading is also that of m.
func isSameMetricAs(m snapshot.Metric) func(snapshot.Metric) bool {
	return func(other snapshot.Metric) bool {
		return m.Type == other.Type && m.Name == other.Name && m.Container == other.Container &&
			autoscale.HasValueTarget(&m) == autoscale.HasValueTarget(&other)
	}
}

// unreadMetrics returns the metrics that have no reading because the live HPA, which may be nil, does not have them.
// CPU and memory are never among them, since the pods' samples give those.
func unreadMetrics(was, hpa *snapshot.HPA) []snapshot.Metric {
	known := ptr.Deref(was, snapshot.HPA{}).Metrics
	return slicex.Filter(hpa.Metrics, func(m snapshot.Metric) bool {
		return !m.IsResource() && !slices.ContainsFunc(known, isSameMetricAs(m))
	})
}

// withoutUnreadMetrics returns the HPA without its new metrics, so that the others can decide. The result is then the
// least number of replicas, since a further metric can only add to it. An HPA that has no other metric keeps them.
func withoutUnreadMetrics(was, hpa *snapshot.HPA) *snapshot.HPA {
	unread := unreadMetrics(was, hpa)
	if len(unread) == len(hpa.Metrics) {
		return hpa
	}
	reduced := *hpa
	reduced.Metrics = slicex.Filter(hpa.Metrics, func(m snapshot.Metric) bool { return !slices.Contains(unread, m) })
	return &reduced
}

// externalTriggers returns the types of a ScaledObject's triggers other than cpu and memory. The object may be nil.
func externalTriggers(s *snapshot.ScaledObject) []string {
	return slicex.Filter(ptr.Deref(s, snapshot.ScaledObject{}).Triggers, func(trigger string) bool {
		return trigger != snapshot.CPU && trigger != snapshot.Memory
	})
}

// behaviorWhilePaused returns the behavior that KEDA gives its HPA, which disables any direction that is paused.
func behaviorWhilePaused(hpa *snapshot.HPA) *snapshot.Behavior {
	behavior := hpa.Behavior
	for _, pause := range hpa.Pauses {
		paused := ptr.Deref(behavior, snapshot.Behavior{})
		switch pause {
		case snapshot.PausedScaleOut:
			paused.Up.Select = autoscale.SelectDisabled
		case snapshot.PausedScaleIn:
			paused.Down.Select = autoscale.SelectDisabled
		default:
			continue
		}
		behavior = &paused
	}
	return behavior
}

// appliedScaledObject returns the manifest with the status of the live ScaledObject, which may be nil.
func appliedScaledObject(was, manifest *snapshot.ScaledObject) *snapshot.ScaledObject {
	if was == nil {
		return manifest
	}
	updated := *manifest
	updated.Ready, updated.Fallback = was.Ready, was.Fallback
	return &updated
}
