// Package cadvisor parses what a kubelet's cAdvisor measures for pods: the CPU counters on /metrics/cadvisor, and the
// CPU pressure (PSI) on /stats/summary.
package cadvisor

import (
	"bytes"
	"errors"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/exposition"
)

// cgroup collects the series that have the same id label.
type cgroup struct {
	id, name, image, container string
	facts                      snapshot.Cgroup
	counters                   snapshot.Counters
}

// Page is a parsed /metrics/cadvisor page. It holds only the cgroups of the pods that were passed to Parse.
type Page struct {
	byPod map[snapshot.Key][]*cgroup
}

// families maps each wanted metric to the function that stores its value. Usage is summed, because some kubelets report
// a series for each CPU.
var families = map[string]func(*cgroup, float64){
	"container_cpu_usage_seconds_total": func(g *cgroup, v float64) {
		if g.counters.UsageSeconds != nil {
			v += *g.counters.UsageSeconds
		}
		g.counters.UsageSeconds = &v
	},
	"container_cpu_cfs_periods_total":              func(g *cgroup, v float64) { g.counters.Periods = &v },
	"container_cpu_cfs_throttled_periods_total":    func(g *cgroup, v float64) { g.counters.ThrottledPeriods = &v },
	"container_cpu_cfs_throttled_seconds_total":    func(g *cgroup, v float64) { g.counters.ThrottledSeconds = &v },
	"container_pressure_cpu_waiting_seconds_total": func(g *cgroup, v float64) { g.counters.WaitingSeconds = &v },
	"container_spec_cpu_quota":                     func(g *cgroup, v float64) { g.facts.QuotaMicros = positive(v) },
	"container_spec_cpu_period":                    func(g *cgroup, v float64) { g.facts.PeriodMicros = positive(v) },
	"container_threads":                            func(g *cgroup, v float64) { g.facts.Threads = positive(v) },
	"container_start_time_seconds": func(g *cgroup, v float64) {
		if v > 0 && v < math.MaxUint32 {
			g.facts.StartedAt = time.Unix(int64(v), 0).UTC()
		}
	},
}

func positive(v float64) *int64 {
	if v <= 0 {
		return nil
	}
	return new(int64(v))
}

// Parse reads a /metrics/cadvisor page, and keeps only the series of the given pods.
func Parse(r io.Reader, pods []*snapshot.Pod) (*Page, error) {
	// The series of a pod-level cgroup matter only if the pod has pod-level resources or runs in a sandboxed runtime.
	names, podLevel := map[string]bool{}, map[string]bool{}
	byID := map[string]containerRef{}
	for _, pod := range pods {
		for i := range pod.Containers {
			if c := &pod.Containers[i]; c.ID != "" {
				byID[c.ID] = containerRef{pod.Key, c.Name}
			}
		}
		names[pod.Name] = true
		podLevel[pod.Name] = podLevel[pod.Name] || pod.PodLevel != nil || pod.RuntimeClass != ""
	}
	sawCPU := false
	all, err := exposition.Select(r, func(family, labels []byte) bool {
		known := families[string(family)] != nil
		if !known {
			return false
		}
		sawCPU = sawCPU || string(family) != "container_threads"
		wanted := names
		if bytes.HasPrefix(labels, []byte(`container="",`)) {
			wanted = podLevel
		}
		pod := labelValue(labels, "pod")
		if len(pod) == 0 {
			_, isKnown := byID[containerID(string(labelValue(labels, "id")))]
			return isKnown
		}
		return wanted[string(pod)]
	})
	if err != nil {
		return nil, err
	}
	if !sawCPU {
		return nil, errors.New("its metrics page has no CPU series")
	}
	page := &Page{byPod: map[snapshot.Key][]*cgroup{}}
	for _, series := range all {
		if set := families[series.Family]; set != nil {
			g := page.cgroupOf(series, byID)
			set(g, series.Value)
			if !series.Time.IsZero() && strings.HasSuffix(series.Family, "_total") {
				g.counters.Time = series.Time
			}
		}
	}
	return page, nil
}

// labelValue returns the value of a label in the unparsed text of a series. It ignores escapes, which a pod's name
// never needs.
func labelValue(labels []byte, name string) []byte {
	value, found := bytes.CutPrefix(labels, []byte(name+`="`))
	if !found {
		_, value, _ = bytes.Cut(labels, []byte(","+name+`="`))
	}
	value, _, _ = bytes.Cut(value, []byte(`"`))
	return value
}

// containerRef identifies a container by its pod and its name.
type containerRef struct {
	pod       snapshot.Key
	container string
}

// containerID returns the last element of a cgroup's path, without the "docker-" and ".scope" that the systemd driver
// adds. With Docker as the runtime, this ID is the only way to tell which container a series belongs to.
func containerID(cgroupPath string) string {
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(cgroupPath), "docker-"), ".scope")
}

// cgroupOf returns the cgroup that a series belongs to, and adds that cgroup to the page if it is new.
func (p *Page) cgroupOf(s exposition.Series, byID map[string]containerRef) *cgroup {
	pod := snapshot.Key{Namespace: s.Label("namespace"), Name: s.Label("pod")}
	found := &cgroup{
		id:        s.Label("id"),
		name:      s.Label("name"),
		image:     s.Label("image"),
		container: s.Label("container"),
	}
	if pod.Name == "" {
		ref := byID[containerID(found.id)]
		pod, found.container = ref.pod, ref.container
	}
	for _, known := range p.byPod[pod] {
		if known.id == found.id && known.container == found.container {
			return known
		}
	}
	p.byPod[pod] = append(p.byPod[pod], found)
	return found
}
