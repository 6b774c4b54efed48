package timeline

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Size is a CPU request and a CPU limit, in millicores. Zero means that the value is not set.
type Size struct{ Request, Limit float64 }

// sizing looks up the request and the limit that a pod, or one of its containers, had at a given time.
type sizing struct {
	// spec is the current pod spec. It may be nil.
	spec    *snapshot.PodSpec
	current Size
}

func sizingOf(spec *snapshot.PodSpec, container string) sizing {
	if spec == nil {
		return sizing{}
	}
	request, limit := requestAndLimit(spec, container)
	return sizing{spec, Size{float64(ptr.Deref(request, 0)), float64(ptr.Deref(limit, 0))}}
}

// requestAndLimit returns the CPU request and limit of the named container, or of the whole pod if it has no such
// container.
func requestAndLimit(spec *snapshot.PodSpec, container string) (request, limit *int64) {
	if c := spec.Container(container); c != nil {
		return c.Request, cpu.ContainerLimit(c)
	}
	return cpu.Request(spec), cpu.Limit(spec)
}

// isRecorded reports whether the pod's past request and limit are in the history. They are not without
// kube-state-metrics, nor for pod-level resources, which kube-state-metrics does not export.
func (s sizing) isRecorded(pod *podSeries) bool {
	recorded := func(run *containerRun) bool { return len(run.Request)+len(run.Limit) > 0 }
	return (s.spec == nil || s.spec.PodLevel == nil) && slices.ContainsFunc(pod.runs, recorded)
}

// at returns the pod's size at time t. It returns the current size if the past size was not recorded.
func (s sizing) at(pod *podSeries, t float64) (size Size) {
	if !s.isRecorded(pod) {
		return s.current
	}
	unlimited := false
	for i, run := range pod.runs {
		followed := i+1 < len(pod.runs) && pod.runs[i+1].Container == run.Container
		preceded := i > 0 && pod.runs[i-1].Container == run.Container
		if followed && pod.runs[i+1].from <= t || preceded && run.from > t || s.isInit(run.Container) {
			continue
		}
		limit := run.Limit.LastKnown(t, 0)
		size.Request += run.Request.LastKnown(t, 0)
		size.Limit += limit
		unlimited = unlimited || limit == 0
	}
	if unlimited {
		size.Limit = 0
	}
	return size
}

// lookupFor returns a function that gives the pod's size at a time. Most pods never change their size, and for those
// the size is computed only once.
func (s sizing) lookupFor(pod *podSeries) func(t float64) Size {
	varies := func(run *containerRun) bool { return len(run.Request) > 1 || len(run.Limit) > 1 }
	restarted := len(slices.CompactFunc(slices.Clone(pod.runs), func(x, y *containerRun) bool {
		return x.Container == y.Container
	})) < len(pod.runs)
	if s.isRecorded(pod) && (restarted || slices.ContainsFunc(pod.runs, varies)) {
		return func(t float64) Size { return s.at(pod, t) }
	}
	size := s.at(pod, pod.runs[0].to)
	return func(float64) Size { return size }
}

func (s sizing) isInit(container string) bool {
	return s.spec != nil && s.spec.Container(container) != nil && s.spec.Container(container).Role == snapshot.Init
}

// changes lists the changes of the request and the limit after from. It compares the sizes that the pods had when they
// started or were resized, in order of time.
func (s sizing) changes(pods []podSeries, from float64) (changes []report.SettingChange) {
	type sized struct {
		at float64
		Size
	}
	var sizes []sized
	for i := range pods {
		if !s.isRecorded(&pods[i]) {
			continue
		}
		for _, run := range pods[i].runs {
			times := []float64{run.from}
			for _, series := range []snapshot.GaugeSeries{run.Request, run.Limit} {
				for j := 1; j < len(series); j++ {
					if series[j].Value() != series[j-1].Value() {
						times = append(times, max(run.from, series[j].From()))
					}
				}
			}
			// A container that restarts in an old pod is not a change back to the old size.
			if run != pods[i].runs[0] && run.PodStartedAt.IsZero() {
				times = times[1:]
			}
			for _, at := range times {
				sizes = append(sizes, sized{at, s.at(&pods[i], at)})
			}
		}
	}
	slices.SortStableFunc(sizes, func(a, b sized) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(sizes); i++ {
		if was, now := sizes[i-1], sizes[i]; now.at > from {
			changes = withChange(changes, report.RequestSetting, now.at, was.Request, now.Request)
			changes = withChange(changes, report.LimitSetting, now.at, was.Limit, now.Limit)
		}
	}
	return changes
}

func withChange(all []report.SettingChange, setting report.Setting, at, from, to float64) []report.SettingChange {
	if from == to {
		return all
	}
	return append(all, report.SettingChange{Timestamp: unixTime(at), Setting: setting, From: from, To: to})
}

// currentSpecAndHPA returns the spec of the subject's newest pod, or else of its template, and the HPA that selects its
// pods. Either result may be nil.
func currentSpecAndHPA(c *measure.Cluster, subject *snapshot.Subject) (spec *snapshot.PodSpec, hpa *measure.HPA) {
	if w := c.Facts.Workload(subject.ID()); w != nil && w.Template != nil {
		spec = &w.Template.PodSpec
	}
	var newest time.Time
	for _, pod := range c.Facts.PodsIn(subject.Namespace) {
		if subject.Includes(pod) && !pod.StartedAt.Before(newest) {
			spec, newest = &pod.PodSpec, pod.StartedAt
			hpa = cmp.Or(c.FirstSelectingHPA(pod), hpa)
		}
	}
	return spec, hpa
}

// readSettings fills in the view's request, limit, alert line and HPA target. If only some containers have a limit, it
// narrows the view to the first of them, because an alert on the limit sees that container alone.
func (t *Timeline) readSettings(spec *snapshot.PodSpec) {
	v, running := &t.View, spec.LongRunning()
	limited := slices.IndexFunc(running, func(c *snapshot.Container) bool { return cpu.ContainerLimit(c) != nil })
	if cpu.Limit(spec) == nil && limited >= 0 {
		v.Container = cmp.Or(v.Container, running[limited].Name)
	}
	v.Request, v.Limit = requestAndLimit(spec, v.Container)
	if v.Limit != nil {
		v.Alert = new(float64(*v.Limit) * v.AlertPercent / 100)
	}
	if t.hpa == nil {
		return
	}
	for i := range t.hpa.Metrics {
		if m := &t.hpa.Metrics[i]; m.IsCPU() && (m.Container == v.Container || len(running) == 1) {
			v.HPATarget = t.hpa.TargetMillicores(spec, m)
		}
	}
}
