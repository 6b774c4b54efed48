//go:build e2e

package e2e

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestEachScenarioHasItsFindingAndTheControllerAgrees(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	for name, id := range map[string]string{
		"steady": "hpa-at-min", "blind": "hpa-missing-request", "capped": "hpa-at-max", "memory-bound": "hpa-other-metric",
		"shared": "hpa-foreign-pods", "unready": "hpa-no-ready-pods",
	} {
		t.Run(name, func(t *testing.T) {
			await(t, "hpa -n shop "+name, func(r report) bool {
				hpa := r.HPAs[0]
				return r.Finding(id) != nil && hpa.Agreement == "exact" && plugintest.Is(hpa.DesiredReplicas, *hpa.CurrentReplicas)
			})
		})
	}
}
