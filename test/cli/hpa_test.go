package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestHPAStepByStep(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		for _, name := range []string{"api", "deploy/api", "hpa/api"} {
			hpa := reportOf(t, live, "hpa", name).HPAs[0]
			plugintest.Figure(t, name+": utilization", hpa.Metrics[0].Utilization, 80)
			plugintest.Figure(t, name+": desired replicas", hpa.DesiredReplicas, 4)
			plugintest.Figure(t, name+": agreement", &hpa.Agreement, "exact")
		}
		plugintest.Contains(t, live.Text(t, "hpa", "api"),
			"640m used / 800m requested = 80%",
			"50% of the request (400m) is 200m a pod",
			"2 pods x 80% / 50% = 3.2, rounded up to 4",
			"not by one hot pod",
			"With CPU at 56% or more",
			"2 pods use 320m each",
			"top (Solaris mode")
		plugintest.Contains(t, live.Text(t, "hpa", "api", "-o", "wide"), "defaults are assumed")
		if text := live.Text(t, "hpa", "api"); strings.Contains(text, "Settings") {
			t.Errorf("the settings play no part in this answer:\n%s", text)
		}
	})
}

const hpaInV1 = `
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  maxReplicas: 3
  targetCPUUtilizationPercentage: 40`

func TestHPAOfAServerWithOnlyV1(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding, hpaInV1)
		server.Handle("/autoscaling/v2", fakeapi.Status(http.StatusNotFound))
		r := reportOf(t, live, "hpa", "old")
		plugintest.Figure(t, "proposed replicas", r.HPAs[0].ProposedReplicas, 4)
		plugintest.Figure(t, "desired replicas", r.HPAs[0].DesiredReplicas, 3)
		if r.Finding("hpa-at-max") == nil {
			t.Errorf("got %+v", r.Findings)
		}
	})
}

func TestHPAFallsBackOnItsStatusWhenSamplesAreRefused(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding)
		server.Handle("metrics.k8s.io", fakeapi.Status(http.StatusForbidden))
		plugintest.Contains(t, live.Text(t, "hpa", "api"),
			"The controller reports that CPU is at 80%",
			"you may not list pods.metrics.k8s.io")
	})
}

func TestTheCurrentTimeComesFromTheAPIServer(t *testing.T) {
	t.Parallel()
	// Pod api-7f-b is edited so that it started 20 seconds before the sample, and was Ready for only the last 5 of
	// those seconds.
	shop := readFile(t, shopFile)
	before, podB, _ := strings.Cut(shop, "name: api-7f-b\n")
	young := strings.NewReplacer(
		"2026-02-01T00:00:05Z", "2026-03-01T11:59:55Z", "2026-02-01T00:00:0", "2026-03-01T11:59:4")
	server := fakeapi.New(t, before+"name: api-7f-b\n"+young.Replace(podB))
	now := time.Unix(shopSampledAt+5, 0)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
		date := now
		if strings.Contains(r.URL.Path, "/proxy/") || strings.Contains(r.URL.Path, "metrics.k8s.io") {
			date = now.Add(24 * time.Hour) // Kubelets and the metrics API have their own clocks.
		}
		w.Header().Set("Date", date.UTC().Format(http.TimeFormat))
		server(w, r)
	})
	live := pluginFor(t, server)
	for _, command := range []string{"hpa", "pod"} {
		hpa := reportOf(t, live, command, "deploy/api").HPAs[0]
		plugintest.Figure(t, "utilization", hpa.Metrics[0].Utilization, 75)
		plugintest.Figure(t, "proposedReplicas", hpa.ProposedReplicas, 2)
	}
}
