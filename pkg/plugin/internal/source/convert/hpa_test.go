package convert_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

func hpaFrom(t *testing.T, version, manifest string) *snapshot.HPA {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	hpa, err := convert.HPA("autoscaling/"+version, func(into metav1.Object) error {
		return json.Unmarshal(data, into)
	})
	if err != nil {
		t.Fatal(err)
	}
	return hpa
}

func TestEveryHPAVersionGivesTheSameMetrics(t *testing.T) {
	const v2 = `
spec:
  metrics:
    - {type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: "10"}}}
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 75}}}
status:
  currentMetrics:
    - {type: Resource, resource: {name: cpu, current: {averageUtilization: 5, averageValue: 17m}}}
    - {type: Pods, pods: {metric: {name: rps}, current: {averageValue: 2500m}}}`
	want := []snapshot.Metric{
		{
			Type:     "Pods",
			Name:     "rps",
			Target:   snapshot.MetricValue{AverageMilli: new(int64(10_000))},
			Reported: snapshot.MetricValue{AverageMilli: new(int64(2500))},
		},
		{
			Type:     "Resource",
			Name:     "cpu",
			Target:   snapshot.MetricValue{Utilization: new(int64(75))},
			Reported: snapshot.MetricValue{Utilization: new(int64(5)), AverageMilli: new(int64(17))},
		},
	}
	for version, manifest := range map[string]string{
		"v2": v2, "v2beta2": v2,
		"v2beta1": `
spec:
  metrics:
    - {type: Pods, pods: {metricName: rps, targetAverageValue: "10"}}
    - {type: Resource, resource: {name: cpu, targetAverageUtilization: 75}}
status:
  currentMetrics:
    - {type: Pods, pods: {metricName: rps, currentAverageValue: 2500m}}
    - {type: Resource, resource: {name: cpu, currentAverageUtilization: 5, currentAverageValue: 17m}}`,
		"v1": `
metadata:
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type":"Pods","pods":{"metricName":"rps","targetAverageValue":"10"}}]'
    autoscaling.alpha.kubernetes.io/current-metrics: '[
      {"type":"Pods","pods":{"metricName":"rps","currentAverageValue":"2500m"}},
      {"type":"Resource","resource":{"name":"cpu","currentAverageUtilization":5,"currentAverageValue":"17m"}}]'
spec: {targetCPUUtilizationPercentage: 75}
status: {currentCPUUtilizationPercentage: 5}`,
	} {
		if diff := cmp.Diff(want, hpaFrom(t, version, manifest).Metrics); diff != "" {
			t.Errorf("%s:\n%s", version, diff)
		}
	}
}

func TestHPAManifestGetsTheAPIDefaults(t *testing.T) {
	hpa := hpaFrom(t, "v2", "spec: {maxReplicas: 3}")
	metric := hpa.Metrics[0]
	targets80 := metric.IsCPU() && *metric.Target.Utilization == 80
	if hpa.Min != 1 || hpa.Status != nil || hpa.Behavior != nil || !targets80 {
		t.Errorf("got %+v", hpa)
	}
}

func TestHPAV1KeepsBehaviorInAnAnnotation(t *testing.T) {
	hpa := hpaFrom(t, "v1", `metadata: {annotations: {autoscaling.alpha.kubernetes.io/behavior:
  '{"ScaleUp":{"StabilizationWindowSeconds":60,"SelectPolicy":"Min",
    "Policies":[{"Type":"Percent","Value":10,"PeriodSeconds":30}]}}'}}`)
	want := &snapshot.Behavior{Up: snapshot.ScalingRules{
		Window:   new(snapshot.Seconds(60)),
		Select:   "Min",
		Policies: []snapshot.Policy{{Percent: true, Value: 10, Period: 30}},
	}}
	if diff := cmp.Diff(want, hpa.Behavior); diff != "" {
		t.Error(diff)
	}
}

func TestControllerFlags(t *testing.T) {
	const prefix = "--horizontal-pod-autoscaler-"
	const shellFlags = prefix + `tolerance="0.05" ` + prefix + "downscale-stabilization=90s"
	want := &snapshot.ControllerFlags{
		Pod:             snapshot.Key{Namespace: "kube-system"},
		Tolerance:       new(0.05),
		DownscaleWindow: new(snapshot.Seconds(90)),
	}
	for _, command := range [][]string{
		{"kube-controller-manager", prefix + "tolerance=0.05", prefix + "downscale-stabilization=1m30s"},
		{"kube-controller-manager", prefix + "tolerance", "0.05", prefix + "downscale-stabilization", "90s"},
		{"sh", "-c", "exec kube-controller-manager " + shellFlags + " >>log"},
	} {
		container := corev1.Container{Name: "kube-controller-manager", Command: command}
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{container}},
		}
		if diff := cmp.Diff(want, convert.ControllerFlags(pod)); diff != "" {
			t.Errorf("%q:\n%s", command, diff)
		}
	}
}
