package prometheus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// Every monitoring stack keeps these three. Any other series only adds detail.
const (
	usageMetric     = "container_cpu_usage_seconds_total"
	periodsMetric   = "container_cpu_cfs_periods_total"
	throttledMetric = "container_cpu_cfs_throttled_periods_total"
)

// These two tell how long a container waits for a CPU apart from throttling.
const (
	throttledSecondsMetric = "container_cpu_cfs_throttled_seconds_total"
	pressureMetric         = "container_pressure_cpu_waiting_seconds_total"
)

// selector is a list of label matchers.
type selector []string

func (s selector) and(matchers ...string) selector { return slices.Concat(s, matchers) }

func (s selector) of(metric string) string { return metric + "{" + strings.Join(s, ",") + "}" }

// ofContainers leaves out the pod's own series and its sandbox's, which would count the containers twice.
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

// part is one expression of a query that has several. They travel together so that all see the same data.
type part struct {
	name, expression string
}

const partLabel = "cpuwhy_part"

func joined(parts ...part) string {
	labelled := make([]string, len(parts))
	for i, p := range parts {
		labelled[i] = fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, p.expression, partLabel, p.name)
	}
	return strings.Join(labelled, " or ")
}

func partOf(metric model.Metric) string { return string(metric[partLabel]) }

// oneCluster keeps the pods of other clusters out of the figures, where no running pod has shown which is ours.
type oneCluster struct{ name model.LabelValue }

func (c *oneCluster) check(metric model.Metric) error {
	switch name := metric["cluster"]; {
	case c.name == "":
		c.name = name
	case name != "" && name != c.name:
		return severalClusters("cluster", name, c.name)
	}
	return nil
}

func severalClusters(label model.LabelName, one, other model.LabelValue) error {
	one, other = cmp.Or(one, `""`), cmp.Or(other, `""`)
	return fmt.Errorf("it has these pods in several clusters, such as %s and %s; "+
		"choose one with --prometheus-match %s=NAME", min(one, other), max(one, other), label)
}
