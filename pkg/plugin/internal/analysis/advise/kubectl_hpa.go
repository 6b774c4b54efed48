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

// metricSpec is a CPU entry of an HPA's spec.metrics.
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
		source.Target.Type = "Utilization"
		source.Target.AverageUtilization = m.Target.Utilization
	} else {
		source.Target.Type = "AverageValue"
		source.Target.AverageValue = quantity(*m.Target.AverageMilli)
	}
	if m.Container != "" {
		return metricSpec{Type: m.Type, ContainerResource: source}
	}
	return metricSpec{Type: m.Type, Resource: source}
}

// editHPA returns the command that patches an HPA. The command names the API version, because kubectl would otherwise
// use the preferred one, which may be v1. It changes either a metric or the other settings, since a metric takes a JSON
// patch and the others take a merge patch.
func (k kubectl) editHPA(hpa *snapshot.HPA, change setting.Change) string {
	if !validNames(hpa.Namespace, hpa.Name) {
		return ""
	}
	object := "hpa." + HPAVersion(k.minor) + ".autoscaling/" + hpa.Name
	if change.Metric != nil {
		return k.replaceMetric(hpa, object, change.Metric)
	}
	if change.Target != nil {
		return patchLine(k, hpa.Namespace, TargetPatch(hpa, change), object, "--type=json")
	}
	return patchLine(k, hpa.Namespace, change.HPAPatch(), object, "--type=merge")
}

// HPAVersion returns the newest version of the autoscaling API that Kubernetes 1.N serves.
func HPAVersion(minor int) string {
	if minor < sinceHPAv2 {
		return "v2beta2"
	}
	return "v2"
}

// TargetPatch returns the JSON patch that sets the change's target utilization, and leaves the other metrics alone.
func TargetPatch(hpa *snapshot.HPA, change setting.Change) json.RawMessage {
	path, source := metricPaths(hpa, change.TargetIn(hpa))
	percent := json.RawMessage(fmt.Sprint(*change.Target))
	patch, _ := json.Marshal([]operation{ // These types cannot fail to encode.
		testIsCPU(path + source),
		{"replace", path + source + "/target/averageUtilization", percent},
	})
	return patch
}

// MetricsPatch returns the merge patch that makes a CPU metric the only metric of an HPA.
func MetricsPatch(only snapshot.Metric) json.RawMessage {
	entry, _ := json.Marshal(metricSpecOf(only)) // These types cannot fail to encode.
	return fmt.Appendf(nil, `{"spec":{"metrics":[%s]}}`, entry)
}

// replaceMetric returns the command that replaces one entry of spec.metrics. It uses a JSON patch, because a merge
// patch would drop the other entries.
func (k kubectl) replaceMetric(hpa *snapshot.HPA, object string, change *setting.MetricChange) string {
	entry, err := json.Marshal(metricSpecOf(change.With))
	container := change.With.Container
	if err != nil || container != "" && !validNames(container) {
		return ""
	}
	path, source := metricPaths(hpa, change.Index)
	patch := []operation{testIsCPU(path + source), {"replace", path, entry}}
	return patchLine(k, hpa.Namespace, patch, object, "--type=json")
}

// metricPaths returns the JSON path of an entry of spec.metrics, and the path of the metric source within that entry.
func metricPaths(hpa *snapshot.HPA, index int) (entry, source string) {
	entry = fmt.Sprintf("/spec/metrics/%d", index)
	if hpa.Metrics[index].Container != "" {
		return entry, "/containerResource"
	}
	return entry, "/resource"
}

// testIsCPU returns an operation that makes the patch fail if the entry is no longer a CPU metric, as when the metrics
// were reordered.
func testIsCPU(source string) operation {
	return operation{"test", source + "/name", json.RawMessage(`"cpu"`)}
}
