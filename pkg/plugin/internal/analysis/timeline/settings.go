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

// Size is a request and a limit, in millicores. Zero is none.
type Size struct{ Request, Limit float64 }

// sizing gives a pod, or one container of it, its size at a time.
type sizing struct {
	// spec is today's. It may be nil.
	spec  *snapshot.PodSpec
	today Size
}

func sizingOf(spec *snapshot.PodSpec, container string) sizing {
	if spec == nil {
		return sizing{}
	}
	request, limit := settingsOf(spec, container)
	return sizing{spec, Size{float64(ptr.Deref(request, 0)), float64(ptr.Deref(limit, 0))}}
}

// settingsOf are those of the named container, or else of the pod.
func settingsOf(spec *snapshot.PodSpec, container string) (request, limit *int64) {
	if c := spec.Container(container); c != nil {
		return c.Request, cpu.ContainerLimit(c)
	}
	return cpu.Request(spec), cpu.Limit(spec)
}

// known is false without kube-state-metrics, and for pod-level resources, which that does not export.
func (s sizing) known(pod *podSeries) bool {
	recorded := func(l *life) bool { return len(l.Request)+len(l.Limit) > 0 }
	return (s.spec == nil || s.spec.PodLevel == nil) && slices.ContainsFunc(pod.lives, recorded)
}

// at is today's size where that of the time is not known.
func (s sizing) at(pod *podSeries, t float64) (size Size) {
	if !s.known(pod) {
		return s.today
	}
	unlimited := false
	for i, l := range pod.lives {
		followed := i+1 < len(pod.lives) && pod.lives[i+1].Container == l.Container
		preceded := i > 0 && pod.lives[i-1].Container == l.Container
		if followed && pod.lives[i+1].from <= t || preceded && l.from > t || s.isInit(l.Container) {
			continue
		}
		limit := l.Limit.Setting(t, 0)
		size.Request, size.Limit = size.Request+l.Request.Setting(t, 0), size.Limit+limit
		unlimited = unlimited || limit == 0
	}
	if unlimited {
		size.Limit = 0
	}
	return size
}

// over is at for one pod. Most keep their size for life, which spares a look at each reading.
func (s sizing) over(pod *podSeries) func(t float64) Size {
	varies := func(l *life) bool { return len(l.Request) > 1 || len(l.Limit) > 1 }
	restarted := len(slices.CompactFunc(slices.Clone(pod.lives), func(x, y *life) bool {
		return x.Container == y.Container
	})) < len(pod.lives)
	if s.known(pod) && (restarted || slices.ContainsFunc(pod.lives, varies)) {
		return func(t float64) Size { return s.at(pod, t) }
	}
	size := s.at(pod, pod.lives[0].to)
	return func(float64) Size { return size }
}

func (s sizing) isInit(container string) bool {
	return s.spec != nil && s.spec.Container(container) != nil && s.spec.Container(container).Role == snapshot.Init
}

// changes goes by the size that each pod had as it started, or was resized to.
func (s sizing) changes(pods []podSeries, from float64) (changes []report.SettingChange) {
	type sized struct {
		at float64
		Size
	}
	var course []sized
	for i := range pods {
		if !s.known(&pods[i]) {
			continue
		}
		for _, l := range pods[i].lives {
			moments := []float64{l.from}
			for _, levels := range []snapshot.GaugeSeries{l.Request, l.Limit} {
				for j := 1; j < len(levels); j++ {
					if levels[j].Value() != levels[j-1].Value() {
						moments = append(moments, max(l.from, levels[j].From()))
					}
				}
			}
			// A container that restarts in an old pod does not bring the old size back.
			if l != pods[i].lives[0] && l.PodStartedAt.IsZero() {
				moments = moments[1:]
			}
			for _, at := range moments {
				course = append(course, sized{at, s.at(&pods[i], at)})
			}
		}
	}
	slices.SortStableFunc(course, func(a, b sized) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(course); i++ {
		if was, now := course[i-1], course[i]; now.at > from {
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

// presentSettings are those of the subject's newest pod, or else of its template. Either may be nil.
func presentSettings(c *measure.Cluster, subject *snapshot.Subject) (spec *snapshot.PodSpec, hpa *measure.HPA) {
	if w := c.Facts.Workload(subject.ID()); w != nil && w.Template != nil {
		spec = &w.Template.PodSpec
	}
	var newest time.Time
	for _, pod := range c.Facts.Pods {
		if subject.Includes(pod) && !pod.StartedAt.Before(newest) {
			spec, newest = &pod.PodSpec, pod.StartedAt
			hpa = cmp.Or(c.FirstSelectingHPA(pod), hpa)
		}
	}
	return spec, hpa
}

// readSettings narrows to one container where only that has a limit, because an alert on the limit sees it alone.
func (t *Timeline) readSettings(spec *snapshot.PodSpec) {
	v, running := &t.View, spec.LongRunning()
	limited := slices.IndexFunc(running, func(c *snapshot.Container) bool { return cpu.ContainerLimit(c) != nil })
	if cpu.Limit(spec) == nil && limited >= 0 {
		v.Container = cmp.Or(v.Container, running[limited].Name)
	}
	v.Request, v.Limit = settingsOf(spec, v.Container)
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
