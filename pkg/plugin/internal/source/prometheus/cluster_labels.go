package prometheus

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// nonClusterLabel matches the labels that describe a container, a pod, a workload, a node or a scrape. They must not be
// used to identify the cluster: such a label may have one value for all current pods, and another for earlier pods.
var nonClusterLabel = lazyregexp.New(`(?i)^(__name__|id|name|job|cpu|endpoint|metrics_path)$|` + partLabel +
	`|container|image|pod|uid|replica|revision|version|namespace|deployment|statefulset|daemonset|job.name|workload` +
	`|owner|service|component|^app|node|instance|host|zone|address|shard|kubernetes.io`)

// clusterLabel is a label that distinguishes this cluster's series from those of other clusters.
type clusterLabel struct {
	name, value string
	// optional is true if some of this cluster's series may lack the label, so that the matcher must also accept an
	// empty value.
	optional bool
}

func (l clusterLabel) String() string { return Matcher{l.name, "=", l.value}.String() }

func (l clusterLabel) matcher() Matcher {
	if l.optional {
		return Matcher{l.name, "=~", regexp.QuoteMeta(l.value) + "|"}
	}
	return Matcher{l.name, "=", l.value}
}

// candidateLabels returns the sorted names of the labels that might identify a cluster.
func (cs clusterSeries) candidateLabels() (labels []model.LabelName) {
	for _, series := range slices.Concat(cs.usage, cs.otherPods) {
		for label := range series.Metric {
			if namesACluster(label) || !nonClusterLabel().MatchString(string(label)) {
				labels = append(labels, label)
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

func namesACluster(label model.LabelName) bool {
	name := strings.ToLower(string(label))
	return strings.Contains(name, "cluster") && !strings.Contains(name, "kubernetes_")
}

// valuesOf returns the distinct values of a label, sorted. They include "" if a series lacks the label.
func valuesOf(vector model.Vector, label model.LabelName) (values []model.LabelValue) {
	for _, series := range vector {
		values = append(values, series.Metric[label])
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// clusterLabels returns the labels that identify our cluster. Such a label has the same value on all of our pods'
// series, and one of these applies: its name contains "cluster", kube-state-metrics has the same value, or other pods
// with the workload's name have a different value.
func (cs clusterSeries) clusterLabels() (found []clusterLabel) {
	// If this label is present, the scraper copies node labels to its series, so any label may describe the node
	// instead of the cluster.
	hasNodeLabels := cs.usage[0].Metric["kubernetes_io_hostname"] != ""
	for _, label := range cs.candidateLabels() {
		ours := valuesOf(cs.usage, label)
		if len(ours) > 1 {
			continue
		}
		value, stateValues := ours[0], valuesOf(cs.state, label)
		stateAgrees := slices.Contains(stateValues, value)
		stateLacksIt := slices.Equal(stateValues, []model.LabelValue{""})
		othersDiffer := slices.ContainsFunc(valuesOf(cs.otherPods, label), func(v model.LabelValue) bool {
			return v != value
		})
		certain := namesACluster(label) || othersDiffer && !hasNodeLabels
		likely := stateAgrees && value != ""
		stateDiffers := len(stateValues) > 0 && !stateAgrees && !stateLacksIt
		if (certain || likely) && !stateDiffers {
			optional := value != "" && (!certain || stateLacksIt)
			found = append(found, clusterLabel{string(label), string(value), optional})
		}
	}
	return found
}

// checkAmbiguity returns an error if two clusters have a pod with the same name as one of ours, and nothing shows which
// is ours.
func (cs clusterSeries) checkAmbiguity() error {
	byContainer := map[containerKey]model.Vector{}
	for _, series := range cs.usage {
		key := containerOf(series.Metric)
		byContainer[key] = append(byContainer[key], series)
	}
	for _, label := range cs.candidateLabels() {
		for _, series := range cs.usage {
			sameName := byContainer[containerOf(series.Metric)]
			for _, other := range valuesOf(sameName, label) {
				own := series.Metric[label]
				if other != own && !shareAContainer(sameName, label, own, other) {
					return severalClustersError(label, own, other)
				}
			}
		}
	}
	return nil
}

// shareAContainer reports whether the same container appears under both values of a label, as it does when two
// Prometheus replicas scrape it.
func shareAContainer(vector model.Vector, label model.LabelName, one, other model.LabelValue) bool {
	return slices.ContainsFunc(vector, func(x *model.Sample) bool {
		return x.Metric[label] == one && slices.ContainsFunc(vector, func(y *model.Sample) bool {
			return y.Metric[label] == other && sameContainer(x, y)
		})
	})
}

// sameContainer reports whether two samples of the usage counter can come from the same container. Their values may
// differ by the CPU time that a container can use between two scrapes.
func sameContainer(x, y *model.Sample) bool {
	const toleranceSeconds, toleranceRatio = 300, 0.05
	if x.Metric["id"] != "" && y.Metric["id"] != "" && x.Metric["id"] != y.Metric["id"] {
		return false
	}
	return math.Abs(float64(x.Value-y.Value)) <= toleranceSeconds+toleranceRatio*float64(max(x.Value, y.Value))
}
