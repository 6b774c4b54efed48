//go:build e2e

package e2e

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// controllerConverged reports whether the plugin's calculation matches what the real HPA controller did, and the
// current replica count has reached the desired count.
func controllerConverged(r report) bool {
	hpa := r.HPAs[0]
	return hpa.Agreement == "exact" && plugintest.Is(hpa.DesiredReplicas, *hpa.CurrentReplicas)
}

// The scenarios whose findings have advice are not listed here. advice_test.go checks them before it applies the
// advice.
func TestTheControllerAgreesWithEachFinding(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		finding, hpa, manifests string
	}{
		{"hpa-at-min", "steady", quietWorkload(t)},
		{"hpa-other-metric", "memory-bound", scenario(t, "memory-bound")},
		{"hpa-foreign-pods", "shared", scenario(t, "shared") + "\n---\n" + scenario(t, "shared-report")},
		{"hpa-no-ready-pods", "unready", scenario(t, "unready")},
	} {
		t.Run(c.finding, func(t *testing.T) {
			t.Parallel()
			waitForReport(t, "hpa -n "+newNamespace(t, c.hpa, c.manifests), func(r report) bool {
				return r.Finding(c.finding) != nil && controllerConverged(r)
			})
		})
	}
}

// quietWorkload returns the Deployment and the HPA of scenario "steady", scaled down so that many tests can each run a
// copy.
func quietWorkload(t *testing.T) string {
	t.Helper()
	return scenario(t, "steady",
		edit{"--millicores=40", "--millicores=2"},
		edit{"cpu: 100m", "cpu: 20m"},
		edit{"replicas: 2", "replicas: 1"},
		edit{"minReplicas: 2", "minReplicas: 1"})
}
