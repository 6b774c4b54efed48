// Package cadvisor reads the CPU counters of pods from a kubelet's /metrics/cadvisor page.
package cadvisor

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// maxPageBytes is some twenty times the page of a full node.
	maxPageBytes = 256 << 20
	maxLineBytes = 1 << 20
)

// cgroup is the series that share one id.
type cgroup struct {
	id, name, image, container string
	facts                      snapshot.Cgroup
	counters                   snapshot.Counters
}

// Page is the cgroups of the pods that were asked for.
type Page struct {
	byPod map[snapshot.Key][]*cgroup
}

// families says where each wanted series goes. Usage is added up, because some kubelets give it for each CPU.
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

// Parse reads a page, keeping only the series of the given pods.
func Parse(r io.Reader, pods []*snapshot.Pod) (*Page, error) {
	wanted, err := wantedLines(r, pods)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	parsed, err := parser.TextToMetricFamilies(wanted)
	if err != nil {
		return nil, errors.New("its metrics page is malformed")
	}
	page := &Page{byPod: map[snapshot.Key][]*cgroup{}}
	for name, family := range parsed {
		for _, metric := range family.GetMetric() {
			value := metric.GetUntyped().GetValue()
			if set := families[name]; set != nil && value >= 0 && value <= snapshot.MaxFigure {
				g := page.cgroupOf(metric)
				set(g, value)
				if metric.TimestampMs != nil && name != "container_start_time_seconds" {
					g.counters.Time = time.UnixMilli(metric.GetTimestampMs()).UTC()
				}
			}
		}
	}
	return page, nil
}

// wantedLines drops the other series before parsing, which is most of the cost.
func wantedLines(r io.Reader, pods []*snapshot.Pod) (*bytes.Buffer, error) {
	names := map[string]bool{}
	for _, pod := range pods {
		names[pod.Name] = true
	}
	var kept bytes.Buffer
	limited := &io.LimitedReader{R: r, N: maxPageBytes}
	lines := bufio.NewScanner(limited)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	sawCPU := false
	for lines.Scan() {
		family, labels, _ := bytes.Cut(lines.Bytes(), []byte("{"))
		if families[string(family)] == nil {
			continue
		}
		sawCPU = true
		if names[string(labelValue(labels, "pod"))] || names[string(labelValue(labels, "pod_name"))] {
			kept.Write(lines.Bytes())
			kept.WriteByte('\n')
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, lines.Err()
	case limited.N == 0:
		return nil, fmt.Errorf("its metrics page is larger than the limit of %d MiB", maxPageBytes>>20)
	case !sawCPU:
		return nil, errors.New("its metrics page has no CPU series")
	}
	return &kept, nil
}

// labelValue is enough for a pod's name, which needs no escaping.
func labelValue(labels []byte, name string) []byte {
	value, found := bytes.CutPrefix(labels, []byte(name+`="`))
	if !found {
		_, value, _ = bytes.Cut(labels, []byte(","+name+`="`))
	}
	value, _, _ = bytes.Cut(value, []byte(`"`))
	return value
}

func (p *Page) cgroupOf(metric *dto.Metric) *cgroup {
	label := func(name string) string {
		for _, pair := range metric.GetLabel() {
			if pair.GetName() == name {
				return pair.GetValue()
			}
		}
		return ""
	}
	// Kubelets before 1.16 use the longer names.
	pod := snapshot.Key{Namespace: label("namespace"), Name: cmp.Or(label("pod"), label("pod_name"))}
	found := &cgroup{id: label("id"), name: label("name"), image: label("image"), container: cmp.Or(label("container"), label("container_name"))}
	for _, known := range p.byPod[pod] {
		if known.id == found.id && known.container == found.container {
			return known
		}
	}
	p.byPod[pod] = append(p.byPod[pod], found)
	return found
}
