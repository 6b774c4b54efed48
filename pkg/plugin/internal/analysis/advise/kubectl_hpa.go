package advise

import (
	"encoding/json"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// sinceHPAv2 is the first Kubernetes 1.N that serves autoscaling/v2.
const sinceHPAv2 = 23

// operation is one step of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// metricSpec is an entry of spec.metrics for CPU.
type metricSpec struct {
	Type              snapshot.MetricType `json:"type"`
	Resource          *metricSource       `json:"resource,omitempty"`
	ContainerResource *metricSource       `json:"containerResource,omitempty"`
}

type metricSource struct {
	Name      string `json:"name"`
	Container string `json:"container,omitempty"`
	Target    struct {
		Type               string `json:"type"`
		AverageUtilization *int64 `json:"averageUtilization,omitempty"`
		AverageValue       string `json:"averageValue,omitempty"`
	} `json:"target"`
}

func metricSpecOf(m snapshot.Metric) metricSpec {
	source := &metricSource{Name: snapshot.CPU, Container: m.Container}
	if m.IsUtilization() {
		source.Target.Type, source.Target.AverageUtilization = "Utilization", m.Target.Utilization
	} else {
		source.Target.Type, source.Target.AverageValue = "AverageValue", quantity(*m.Target.AverageMilli)
	}
	if m.Container != "" {
		return metricSpec{Type: m.Type, ContainerResource: source}
	}
	return metricSpec{Type: m.Type, Resource: source}
}

// editHPA names the API version, because a patch is read in kubectl's preferred one, which may be v1. It changes a
// metric or else the rest, since those take different kinds of patch.
func (k kubectl) editHPA(hpa *snapshot.HPA, change setting.Change) string {
	if !validNames(hpa.Namespace, hpa.Name) {
		return ""
	}
	object := "hpa.v2.autoscaling/" + hpa.Name
	if k.minor < sinceHPAv2 {
		object = "hpa.v2beta2.autoscaling/" + hpa.Name
	}
	if change.Metric != nil {
		return k.replaceMetric(hpa, object, change.Metric)
	} else if change.Target != nil {
		path, source := metricPaths(hpa, change.TargetIn(hpa))
		percent := json.RawMessage(fmt.Sprint(*change.Target))
		patch := []operation{isCPU(path + source), {"replace", path + source + "/target/averageUtilization", percent}}
		return patchLine(k, hpa.Namespace, patch, object, "--type=json")
	}
	return patchLine(k, hpa.Namespace, change.HPAPatch(), object, "--type=merge")
}

// replaceMetric changes one entry of spec.metrics, where a merge patch would drop the others.
func (k kubectl) replaceMetric(hpa *snapshot.HPA, object string, change *setting.MetricChange) string {
	entry, err := json.Marshal(metricSpecOf(change.With))
	if container := change.With.Container; err != nil || container != "" && !validNames(container) {
		return ""
	}
	path, source := metricPaths(hpa, change.Index)
	patch := []operation{isCPU(path + source), {"replace", path, entry}}
	return patchLine(k, hpa.Namespace, patch, object, "--type=json")
}

// metricPaths are that of an entry, and within it that of its source.
func metricPaths(hpa *snapshot.HPA, index int) (entry, source string) {
	if entry = fmt.Sprintf("/spec/metrics/%d", index); hpa.Metrics[index].Container != "" {
		return entry, "/containerResource"
	}
	return entry, "/resource"
}

// isCPU makes a patch fail if the entry has moved.
func isCPU(source string) operation {
	return operation{"test", source + "/name", json.RawMessage(`"cpu"`)}
}
