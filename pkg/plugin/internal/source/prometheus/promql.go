package prometheus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// Every monitoring stack keeps these three cAdvisor metrics. All other metrics are optional.
const (
	usageMetric     = "container_cpu_usage_seconds_total"
	periodsMetric   = "container_cpu_cfs_periods_total"
	throttledMetric = "container_cpu_cfs_throttled_periods_total"
)

// The difference between these two metrics is how long a container waited for a CPU for reasons other than throttling.
const (
	throttledSecondsMetric = "container_cpu_cfs_throttled_seconds_total"
	pressureMetric         = "container_pressure_cpu_waiting_seconds_total"
)

// maxQueryBytes is the length that an encoded query should stay within. Many proxies refuse a URL of over 8 KiB.
const maxQueryBytes = 7000

// selector is a list of label matchers.
type selector []string

func (s selector) and(matchers ...string) selector { return slices.Concat(s, matchers) }

func (s selector) of(metric string) string { return metric + "{" + strings.Join(s, ",") + "}" }

// ofContainers selects a cAdvisor metric for containers only. It excludes the series of the pod's cgroup, which would
// count the containers twice, and that of the sandbox.
func (s selector) ofContainers(metric string) string {
	return s.and(`container!=""`, `container!="POD"`).of(metric)
}

func equals(label, value string) string { return label + "=" + strconv.Quote(value) }

func matches(label string, patterns []string) string {
	return label + "=~" + strconv.Quote(strings.Join(patterns, "|"))
}

func matchesNone(label string, patterns []string) string {
	return label + "!~" + strconv.Quote(strings.Join(patterns, "|"))
}

// part is one named expression in a combined query. Expressions are sent in one query so that they all see the same
// data.
type part struct {
	name, expression string
}

const partLabel = "cpuwhy_part"

// joinParts combines expressions into one query, and labels each resulting series with the name of its part.
func joinParts(parts ...part) string {
	labelled := make([]string, len(parts))
	for i, p := range parts {
		labelled[i] = fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, p.expression, partLabel, p.name)
	}
	return strings.Join(labelled, " or ")
}

func partOf(metric model.Metric) string { return string(metric[partLabel]) }

// clusterGuard detects series from more than one cluster in a result. That can happen if no running pod was available
// to identify the right cluster.
type clusterGuard struct{ name model.LabelValue }

// check returns an error if a series has a different cluster label than the earlier ones.
func (c *clusterGuard) check(metric model.Metric) error {
	name := metric["cluster"]
	switch {
	case c.name == "":
		c.name = name
	case name != "" && name != c.name:
		return severalClustersError("cluster", name, c.name)
	}
	return nil
}

func severalClustersError(label model.LabelName, one, other model.LabelValue) error {
	one, other = cmp.Or(one, `""`), cmp.Or(other, `""`)
	return fmt.Errorf("it has these pods in several clusters, such as %s and %s; "+
		"choose one with --prometheus-match %s=NAME", min(one, other), max(one, other), label)
}
