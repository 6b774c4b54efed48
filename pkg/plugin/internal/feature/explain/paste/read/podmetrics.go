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

// readMetricsRow reads get podmetrics and get nodemetrics, starting at the use. Only the command tells them apart.
func (s *scanner) readMetricsRow() int {
	word := s.at(0)
	if !isSigned(word) || s.table.format != metricsTable && (!strings.HasSuffix(word, "n") || s.table.isForeign()) {
		return 0
	}
	usage, isUse := useOf(word)
	usage.MemoryBytes = bytesOf(s.at(1))
	window, err := time.ParseDuration(s.at(2))
	if !isUse || quantity(s.at(1)) == nil || err != nil || window <= 0 {
		return 0
	}
	key, ok := s.rowKey(metricsTable)
	if !ok {
		return 0
	}
	s.rowRead(metricsTable)
	s.explainNanocores(word)
	if strings.HasPrefix(s.command.resource, "node") {
		s.addNodeUse(key.Name, usage, snapshot.Seconds(window.Seconds()))
		s.Recognise("get nodemetrics")
		return 3
	}
	if s.command.resource == "" && key.Namespace == "" && !found.GeneratedName().MatchString(key.Name) {
		s.Assume("The rows with a WINDOW are of pods. Those of nodes look the same.")
	}
	pod := s.listed(key, s.header(metricsTable))
	pod.AddUsage(usage)
	pod.Window = snapshot.Seconds(window.Seconds())
	s.Recognise(metricsTable)
	return 3
}

func (s *scanner) addNodeUse(name string, use snapshot.ContainerUsage, window snapshot.Seconds) {
	nanocores := ptr.Deref(use.Nanocores, snapshot.MaxFigure)
	s.Nodes.Get(snapshot.Key{Name: name}).Usage = []snapshot.NodeSample{{Nanocores: nanocores, Window: window}}
}

// explainNanocores does so for the first such figure.
func (s *scanner) explainNanocores(word string) {
	const unit = " is in billionths of a core"
	isTold := func(legend string) bool { return strings.Contains(legend, unit) }
	read, _ := useOf(word)
	if use := read.Nanocores; ptr.Deref(use, -1) >= 0 && strings.HasSuffix(word, "n") &&
		!slices.ContainsFunc(s.Pasted.Legends, isTold) {
		s.Legend(fmt.Sprintf("%s%s: %.1fm, which kubectl top rounds up to %s.",
			word, unit, float64(*use)/1e6, cpu.Format(cpu.Millicores(*use))))
	}
}

// looseUsage is the usage keys of a PodMetrics or NodeMetrics that is not whole.
type looseUsage struct {
	uses   []snapshot.ContainerUsage
	window snapshot.Seconds
}

func (s *scanner) readLooseUsageKey(key, value string) bool {
	o := &s.loose
	u := &o.usage
	switch {
	case key == "window":
		window, _ := time.ParseDuration(value)
		u.window = snapshot.Seconds(max(window, 0).Seconds())
	case key == "usage" && len(u.uses) <= found.MaxContainers:
		var use snapshot.ContainerUsage
		if c := o.spec.current; c != nil && c.Name != snapshot.Unnamed {
			use.Name = c.Name
		} else if s.keyAt(-2) == "name" && o.section == "" && isName(s.value(-1)) {
			use.Name = s.value(-1)
		}
		o.section, u.uses = key, append(u.uses, use)
	case o.section != "usage":
		return false
	case key == "cpu" && usePattern().MatchString(value):
		last := &u.uses[len(u.uses)-1]
		read, _ := useOf(value)
		last.Nanocores, last.Millicores, s.line.used = read.Nanocores, read.Millicores, true
		s.explainNanocores(value)
	case key == "memory":
		u.uses[len(u.uses)-1].MemoryBytes = bytesOf(value)
	default:
		return false
	}
	return true
}

func (u *looseUsage) measured() bool { return len(u.uses) > 0 && cpu.AsReported(u.uses[0]) != nil }

// addLooseUsage takes the uses for a pod's, unless the object says that it is a node's.
func (s *scanner) addLooseUsage(o *looseObject) {
	if strings.HasPrefix(o.kind, "NodeMetrics") || strings.HasPrefix(s.command.resource, "nodemetrics") {
		s.addNodeUse(o.key.Name, o.usage.uses[0], o.usage.window)
		return
	}
	if o.key.Name == "" && strings.HasPrefix(s.command.Kind, "podmetrics") {
		o.key.Name = s.command.Name
	}
	pod := s.Pods.Get(o.key)
	for _, use := range o.usage.uses {
		if cpu.AsReported(use) != nil && use.Name != "POD" {
			pod.AddUsage(use)
		}
	}
	pod.Window = o.usage.window
}
