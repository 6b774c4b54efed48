package cli

import (
	"net/http"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestHPAStepByStep(t *testing.T) {
	t.Parallel()
	_, live := newShop(t)
	for _, name := range []string{"api", "deploy/api", "hpa/api"} {
		hpa := reportOf(t, live, "hpa", name).HPAs[0]
		if !plugintest.Is(hpa.Metrics[0].Utilization, 80) || !plugintest.Is(hpa.DesiredReplicas, 4) || hpa.Agreement != "exact" {
			t.Errorf("%s: got %+v", name, hpa)
		}
	}
	plugintest.Contains(t, live.Text(t, "hpa", "api"),
		"640m used / 800m requested = 80%", "50% of the request (400m) is 200m a pod", "2 pods x 80% / 50% = 3.2, rounded up to 4",
		"one hot pod does not", "With CPU at 56% or more", "the defaults are assumed")
}

func TestHPAOfAServerWithOnlyV1(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: old, namespace: shop},
		spec: {maxReplicas: 3, targetCPUUtilizationPercentage: 40, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}}`)
	server.Handle("/autoscaling/v2", fakeapi.Status(http.StatusNotFound))
	r := reportOf(t, live, "hpa", "old")
	if !plugintest.Is(r.HPAs[0].ProposedReplicas, 4) || !plugintest.Is(r.HPAs[0].DesiredReplicas, 3) || r.Finding("hpa-at-max") == nil {
		t.Errorf("got %+v", r)
	}
}

func TestHPAFallsBackOnItsStatusWhenSamplesAreRefused(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	server.Handle("metrics.k8s.io", fakeapi.Status(http.StatusForbidden))
	plugintest.Contains(t, live.Text(t, "hpa", "api"), "The controller reports that CPU is at 80%", "you may not list pods.metrics.k8s.io")
}
