//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// calmUntilSignal is far below its limit, and after SIGUSR1 wants three times that.
const calmUntilSignal = `args: [--startup=1h, --startup-millicores=5, --millicores=300, --period=100ms],
	resources: {requests: {cpu: 100m}, limits: {cpu: 100m}}`

// calmFor is long enough that a minute of throttling makes no warning as a share of the pod's whole life.
const calmFor = 4 * time.Minute

func TestTheDefaultViewFollowsAChangeOfLoad(t *testing.T) {
	t.Parallel()
	followChangeOfLoad(t, podWith(calmUntilSignal))
}

// followChangeOfLoad fails on a wrong answer, not on a late one: a run that says what it could not read is repeated.
func followChangeOfLoad(t *testing.T, podSpec string) {
	namespace := newNamespace(t, "load", web(1, podSpec))
	args := []string{"pod", "deploy/web", "-n", namespace}
	awaitKubectl(t, "-n", namespace, "rollout", "status", "deploy/web", "--timeout=1m")
	time.Sleep(calmFor)
	await(t, "pod deploy/web -n "+namespace, func(r report) bool {
		return r.Finding("throttled") == nil && !r.Pods[0].Throttling.SinceStart
	})

	awaitKubectl(t, "-n", namespace, "exec", "deploy/web", "--", "sh", "-c", "kill -USR1 1")
	changed := time.Now()
	eventually(t, func() error {
		asked := time.Since(changed)
		r := plugintest.JSON[report](t, plugin, args...)
		if slices.Contains(r.Alarms(), "throttled") {
			t.Logf("it warned %.0fs after the change: %+v", time.Since(changed).Seconds(), r.Pods[0].Throttling)
			return nil
		}
		if asked > time.Minute && len(r.Gaps) == 0 {
			t.Fatalf("%s after the change, it says %q", asked, r.Answer)
		}
		return fmt.Errorf("no warning in %+v", r.Verdict)
	})
}
