//go:build e2e

package e2e

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// controllerRests says that the plugin's arithmetic gives what the real controller did, and that it is done.
func controllerRests(r report) bool {
	hpa := r.HPAs[0]
	return hpa.Agreement == "exact" && plugintest.Is(hpa.DesiredReplicas, *hpa.CurrentReplicas)
}

// The scenarios that have advice are checked before it is followed, in advice_test.go.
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
			await(t, "hpa -n "+newNamespace(t, c.hpa, c.manifests), func(r report) bool {
				return r.Finding(c.finding) != nil && controllerRests(r)
			})
		})
	}
}

// quietWorkload is Deployment and HPA "steady", made small so that many tests can each have one.
func quietWorkload(t *testing.T) string {
	t.Helper()
	return scenario(t, "steady",
		edit{"--millicores=40", "--millicores=2"},
		edit{"cpu: 100m", "cpu: 20m"},
		edit{"replicas: 2", "replicas: 1"},
		edit{"minReplicas: 2", "minReplicas: 1"})
}
