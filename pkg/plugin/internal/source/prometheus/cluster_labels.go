package prometheus

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// notOfACluster matches the labels that belong to a container, a pod, a workload, a node or a scrape. They may be the
// same for all pods that run now, and another for those of the past.
var notOfACluster = lazyregexp.New(`(?i)^(__name__|id|name|job|cpu|endpoint|metrics_path)$|` + partLabel +
	`|container|image|pod|uid|replica|revision|version|namespace|deployment|statefulset|daemonset|job.name|workload` +
	`|owner|service|component|^app|node|instance|host|zone|address|shard|kubernetes.io`)

// clusterLabel is a label that tells this cluster's series from those of others.
type clusterLabel struct {
	name, value string
	// mayLack says that some of this cluster's series may not have it.
	mayLack bool
}

func (l clusterLabel) String() string { return Matcher{l.name, "=", l.value}.String() }

func (l clusterLabel) matcher() Matcher {
	if l.mayLack {
		return Matcher{l.name, "=~", regexp.QuoteMeta(l.value) + "|"}
	}
	return Matcher{l.name, "=", l.value}
}

// labels are those that could tell clusters apart, in order.
func (w witnesses) labels() (labels []model.LabelName) {
	for _, series := range slices.Concat(w.usage, w.strangers) {
		for label := range series.Metric {
			if namesACluster(label) || !notOfACluster().MatchString(string(label)) {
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

// valuesOf has an empty value for the series that lack the label.
func valuesOf(vector model.Vector, label model.LabelName) (values []model.LabelValue) {
	for _, series := range vector {
		values = append(values, series.Metric[label])
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// clusterLabels has each label on which our pods' series agree, and which is known to be the cluster's: by its name,
// because kube-state-metrics has it too, or because other pods under the workload's name have another value.
func (w witnesses) clusterLabels() (found []clusterLabel) {
	// A scraper that copies a node's labels to its series copies this one too. Any label may then be the node's.
	hasNodeLabels := w.usage[0].Metric["kubernetes_io_hostname"] != ""
	for _, label := range w.labels() {
		ours := valuesOf(w.usage, label)
		if len(ours) > 1 {
			continue
		}
		value, ofState := ours[0], valuesOf(w.state, label)
		stateAgrees := slices.Contains(ofState, value)
		stateLacksIt := slices.Equal(ofState, []model.LabelValue{""})
		othersDiffer := slices.ContainsFunc(valuesOf(w.strangers, label), func(v model.LabelValue) bool {
			return v != value
		})
		certain := namesACluster(label) || othersDiffer && !hasNodeLabels
		likely := stateAgrees && value != ""
		stateDiffers := len(ofState) > 0 && !stateAgrees && !stateLacksIt
		if (certain || likely) && !stateDiffers {
			mayLack := value != "" && (!certain || stateLacksIt)
			found = append(found, clusterLabel{string(label), string(value), mayLack})
		}
	}
	return found
}

// ambiguity is an error if two clusters have a pod of one of our names, and nothing shows which is ours.
func (w witnesses) ambiguity() error {
	byContainer := map[containerKey]model.Vector{}
	for _, series := range w.usage {
		key := containerOf(series.Metric)
		byContainer[key] = append(byContainer[key], series)
	}
	for _, label := range w.labels() {
		for _, series := range w.usage {
			namesakes := byContainer[containerOf(series.Metric)]
			for _, other := range valuesOf(namesakes, label) {
				if own := series.Metric[label]; other != own && !shareAContainer(namesakes, label, own, other) {
					return severalClusters(label, own, other)
				}
			}
		}
	}
	return nil
}

// shareAContainer reports whether one container is scraped under both values of a label, as by two replicas.
func shareAContainer(vector model.Vector, label model.LabelName, one, other model.LabelValue) bool {
	return slices.ContainsFunc(vector, func(x *model.Sample) bool {
		return x.Metric[label] == one && slices.ContainsFunc(vector, func(y *model.Sample) bool {
			return y.Metric[label] == other && sameContainer(x, y)
		})
	})
}

// sameContainer allows for the CPU seconds that a container can use between two scrapes.
func sameContainer(x, y *model.Sample) bool {
	const seconds, share = 300, 0.05
	if x.Metric["id"] != "" && y.Metric["id"] != "" && x.Metric["id"] != y.Metric["id"] {
		return false
	}
	return math.Abs(float64(x.Value-y.Value)) <= seconds+share*float64(max(x.Value, y.Value))
}
