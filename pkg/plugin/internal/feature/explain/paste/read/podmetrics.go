package read

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// readMetricsRow reads a row of kubectl get podmetrics or nodemetrics. The cursor is at the CPU usage. The two tables
// look the same, so only the command tells them apart.
func (s *scanner) readMetricsRow() int {
	word := s.at(0)
	// Without the header, only a figure in nanocores can start a row.
	mayStartRow := s.table.format == metricsTable || strings.HasSuffix(word, "n") && !s.table.isSkipped()
	if !startsWithNumber(word) || !mayStartRow {
		return 0
	}
	usage, isUsage := parseUsage(word)
	usage.MemoryBytes = parseBytes(s.at(1))
	window, err := time.ParseDuration(s.at(2))
	if !isUsage || quantity(s.at(1)) == nil || err != nil || window <= 0 {
		return 0
	}
	key, ok := s.rowKey(metricsTable)
	if !ok {
		return 0
	}
	s.markRowRead(metricsTable)
	s.explainNanocores(word)
	if strings.HasPrefix(s.command.resource, "node") {
		s.addNodeUsage(key.Name, usage, snapshot.Seconds(window.Seconds()))
		s.Recognise("get nodemetrics")
		return 3
	}
	if s.command.resource == "" && key.Namespace == "" && !found.GeneratedName().MatchString(key.Name) {
		s.Assume("The rows with a WINDOW are pods, though rows of nodes look the same.")
	}
	pod := s.podOfRow(key, s.header(metricsTable))
	pod.AddUsage(usage)
	pod.Window = snapshot.Seconds(window.Seconds())
	s.Recognise(metricsTable)
	return 3
}

func (s *scanner) addNodeUsage(name string, usage snapshot.ContainerUsage, window snapshot.Seconds) {
	nanocores := ptr.Deref(usage.Nanocores, snapshot.MaxFigure)
	s.Nodes.GetOrAdd(snapshot.Key{Name: name}).Usage = []snapshot.NodeSample{{Nanocores: nanocores, Window: window}}
}

// explainNanocores adds a legend that converts a figure in nanocores to millicores. It does so only for the first such
// figure.
func (s *scanner) explainNanocores(word string) {
	const unit = " is in billionths of a core"
	isAboutUnit := func(legend string) bool { return strings.Contains(legend, unit) }
	parsed, _ := parseUsage(word)
	nanocores := ptr.Deref(parsed.Nanocores, -1)
	if nanocores >= 0 && strings.HasSuffix(word, "n") && !slices.ContainsFunc(s.Pasted.Legends, isAboutUnit) {
		s.AddLegend(fmt.Sprintf("%s%s: %.1fm, which kubectl top rounds up to %s.",
			word, unit, float64(nanocores)/1e6, cpu.Format(cpu.Millicores(nanocores))))
	}
}

// looseUsage holds the usage from a PodMetrics or NodeMetrics that is not a complete object.
type looseUsage struct {
	containers []snapshot.ContainerUsage
	window     snapshot.Seconds
}

// readLooseUsageKey reads a key of a PodMetrics or NodeMetrics, and reports whether the key was one.
func (s *scanner) readLooseUsageKey(key, value string) bool {
	o := &s.loose
	u := &o.usage
	switch {
	case key == "window":
		window, _ := time.ParseDuration(value)
		u.window = snapshot.Seconds(max(window, 0).Seconds())
	case key == "usage" && len(u.containers) <= found.MaxContainers:
		var usage snapshot.ContainerUsage
		if c := o.spec.current; c != nil && c.Name != snapshot.Unnamed {
			usage.Name = c.Name
		} else if s.keyAt(-2) == "name" && o.section == "" && isName(s.value(-1)) {
			usage.Name = s.value(-1)
		}
		o.section = key
		u.containers = append(u.containers, usage)
	case o.section != "usage":
		return false
	case key == "cpu" && usagePattern().MatchString(value):
		last := &u.containers[len(u.containers)-1]
		parsed, _ := parseUsage(value)
		last.Nanocores, last.Millicores = parsed.Nanocores, parsed.Millicores
		s.line.used = true
		s.explainNanocores(value)
	case key == "memory":
		u.containers[len(u.containers)-1].MemoryBytes = parseBytes(value)
	default:
		return false
	}
	return true
}

func (u *looseUsage) measured() bool {
	return len(u.containers) > 0 && cpu.AsReported(u.containers[0]) != nil
}

// addLooseUsage adds the usage to a pod, or to a node if the object's kind or the command says NodeMetrics.
func (s *scanner) addLooseUsage(o *looseObject) {
	if strings.HasPrefix(o.kind, "NodeMetrics") || strings.HasPrefix(s.command.resource, "nodemetrics") {
		s.addNodeUsage(o.key.Name, o.usage.containers[0], o.usage.window)
		return
	}
	if o.key.Name == "" && strings.HasPrefix(s.command.Kind, "podmetrics") {
		o.key.Name = s.command.Name
	}
	pod := s.Pods.GetOrAdd(o.key)
	for _, usage := range o.usage.containers {
		if cpu.AsReported(usage) != nil && usage.Name != "POD" {
			pod.AddUsage(usage)
		}
	}
	pod.Window = o.usage.window
}
