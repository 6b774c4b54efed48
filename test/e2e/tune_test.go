//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// A test cannot wait for days of history. It therefore tunes the demo's copy of the scenario, and runs the resulting
// commands on the real scenario.
func TestTheCommandsOfTuneGiveItsSettings(t *testing.T) {
	t.Parallel()
	needVersion(t, 23) // The demo's commands use autoscaling/v2.
	tuned := plugintest.JSON[report](t, plugin, "hpa", "--demo", "steady", "--since=7d", "--tune")
	candidates := tuned.Backtests[0].Candidates
	if len(candidates) < 2 {
		t.Fatalf("got %+v", candidates)
	}
	for _, c := range candidates {
		namespace := newNamespace(t, "tune", scenario(t, "steady", edit{"--millicores=40", "--millicores=0"}))
		for _, step := range c.Advice {
			step.Command = strings.Replace(step.Command, "--context=lab -n shop", "-n "+namespace, 1)
			runCommand(t, step)
		}
		got := kubectl.Text(t, "-n", namespace, "get", "deploy/steady", "hpa.v2.autoscaling/steady", "-o",
			"jsonpath={..requests.cpu} {..target.averageUtilization} {..minReplicas}-{..maxReplicas} "+
				"{..scaleUp.stabilizationWindowSeconds}")
		with := c.With
		want := fmt.Sprintf("%dm %d %d-%d ", with.RequestMillicores, with.Target, with.MinReplicas, with.MaxReplicas)
		if strings.Contains(c.Settings, "window") {
			want += fmt.Sprint(with.UpWindowSeconds)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", c.Settings, got, want)
		}
	}
}
