package read

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/exposition"
)

// seriesLine matches a series with its value and optional timestamp. Other text may follow it where lines are joined.
var seriesLine = lazyregexp.New(`^(container_\w+(?:\{[^\n}]*\})?)\s+` +
	`(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)( +\d{13})?(?:[\s\x60]|$)`)

const (
	// longestSeries is the most bytes of a series that are read.
	longestSeries = 4096
	// maxQuotaMicros keeps the conversion of a quota to millicores from overflowing.
	maxQuotaMicros = 1e12
)

// readCAdvisor reads a line of a kubelet's /metrics/cadvisor, or of a table in Prometheus.
func (s *scanner) readCAdvisor() int {
	if !strings.HasPrefix(s.at(0), "container_") {
		return 0
	}
	start := int(s.bounds[s.cursor][0])
	match := seriesLine().FindStringSubmatch(s.text[start:min(len(s.text), start+longestSeries)])
	if match == nil {
		return 0
	}
	line := strings.Join(strings.Fields(match[1]+" "+strings.Replace(match[2], ",", ".", 1)+match[3]), " ") + "\n"
	parsed, err := exposition.Parse(strings.NewReader(line))
	if err != nil || len(parsed) != 1 {
		return 0
	}
	s.addSeries(parsed[0])
	return s.wordsUpTo(start + len(match[0]))
}

// addSeries adds the value of a series to the cgroup that its labels name.
func (s *scanner) addSeries(series exposition.Series) {
	container := series.Label("container", "container_name")
	name := path.Join(series.Label("namespace"), series.Label("pod", "pod_name"), container)
	if container == "POD" || cmp.Or(series.Label("cpu"), "total") != "total" {
		return // The series is about the pod's sandbox, or about a single CPU.
	}
	name = cmp.Or(name, series.Label("name", "id"), snapshot.Unnamed)
	g := cmp.Or(s.counters[name], &found.Cgroup{Path: name})
	// A second value for a counter starts a new reading. Only the first and the latest reading are kept.
	set := func(field func(*snapshot.Counters) **float64) {
		if n := len(g.Counters); n == 0 || *field(&g.Counters[n-1]) != nil {
			g.Counters = append(g.Counters[:min(n, 1)], snapshot.Counters{Time: series.Time})
		}
		*field(&g.Counters[len(g.Counters)-1]) = &series.Value
	}
	switch series.Family {
	case "container_cpu_usage_seconds_total":
		set(func(c *snapshot.Counters) **float64 { return &c.UsageSeconds })
	case "container_cpu_cfs_periods_total":
		set(func(c *snapshot.Counters) **float64 { return &c.Periods })
	case "container_cpu_cfs_throttled_periods_total":
		set(func(c *snapshot.Counters) **float64 { return &c.ThrottledPeriods })
	case "container_cpu_cfs_throttled_seconds_total":
		set(func(c *snapshot.Counters) **float64 { return &c.ThrottledSeconds })
	case "container_pressure_cpu_waiting_seconds_total":
		set(func(c *snapshot.Counters) **float64 { return &c.WaitingSeconds })
	case "container_spec_cpu_quota":
		g.QuotaMicros = aboveZero(new(int64(min(series.Value, maxQuotaMicros))))
	case "container_spec_cpu_period":
		g.PeriodMicros = aboveZero(new(int64(series.Value)))
	default:
		return
	}
	s.counters[name] = g
}

// endCAdvisor adds the cgroups that cAdvisor's series describe. It skips a pod's cgroup if the text also has cgroups of
// the pod's containers.
func (s *scanner) endCAdvisor() {
	names := slices.Sorted(maps.Keys(s.counters))
	hasContainers := map[string]bool{}
	for _, name := range names {
		hasContainers[path.Dir(name)] = true
	}
	for _, name := range names {
		if !hasContainers[name] {
			s.Recognise("cAdvisor's counters")
			s.addCgroup(*s.counters[name])
		}
	}
}
