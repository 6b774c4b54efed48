package convert_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

func podFrom(t *testing.T, manifest string) *snapshot.Pod {
	t.Helper()
	var pod corev1.Pod
	if err := yaml.Unmarshal([]byte(manifest), &pod); err != nil {
		t.Fatal(err)
	}
	return convert.Pod(&pod)
}

func TestContainerResources(t *testing.T) {
	const manifest = `
spec: {containers: [{name: app, resources: %s}]}
status: {containerStatuses: [{name: app, resources: %s }]}`
	m := func(millicores int64) *int64 { return &millicores }
	for name, c := range map[string]struct {
		spec, status string
		want         snapshot.Resources
		inForce      *snapshot.Resources
	}{
		"none": {spec: "{}"},
		"cores as a number": {
			spec: "{requests: {cpu: 0.5}, limits: {cpu: 2}}",
			want: snapshot.Resources{Request: m(500), Limit: m(2000)},
		},
		"a limit sets the request": {
			spec: "{limits: {cpu: 300m}}",
			want: snapshot.Resources{Request: m(300), Limit: m(300), RequestImplicit: true},
		},
		"below a millicore rounds up": {spec: "{requests: {cpu: 100u}}", want: snapshot.Resources{Request: m(1)}},
		"too large saturates": {
			spec: "{requests: {cpu: 9E}}",
			want: snapshot.Resources{Request: m(snapshot.MaxFigure)},
		},
		"the kernel's floors are no resize": {
			spec:   "{requests: {cpu: 1m}, limits: {cpu: 5m}}",
			status: "{requests: {cpu: 2m}, limits: {cpu: 10m}}",
			want:   snapshot.Resources{Request: m(1), Limit: m(5)},
		},
		"a resize that is not in force": {
			spec:    "{requests: {cpu: 200m}}",
			status:  "{requests: {cpu: 100m}}",
			want:    snapshot.Resources{Request: m(200)},
			inForce: &snapshot.Resources{Request: m(100)},
		},
	} {
		got := podFrom(t, fmt.Sprintf(manifest, c.spec, c.status)).Containers[0]
		if diff := cmp.Diff(c.want, got.Resources) + cmp.Diff(c.inForce, got.InForce); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestRolesAndLimitRangeMarks(t *testing.T) {
	got := podFrom(t, `
metadata:
  annotations:
    kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu, memory request for container app;
      memory limit for container app; cpu limit for init container proxy"
spec: {initContainers: [{name: migrate}, {name: proxy, restartPolicy: Always}], containers: [{name: app}]}`).Containers
	want := []snapshot.Container{
		{Name: "migrate", Role: snapshot.Init},
		{Name: "proxy", Role: snapshot.Sidecar, LimitDefaulted: true},
		{Name: "app", Role: snapshot.App, RequestDefaulted: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStaticPodHasTheKubeletsUID(t *testing.T) {
	pod := podFrom(t, `
metadata:
  uid: mirror
  annotations: {kubernetes.io/config.mirror: abc, kubernetes.io/config.hash: abc}`)
	if !pod.Static || pod.UID != "abc" {
		t.Errorf("got %+v", pod)
	}
}
