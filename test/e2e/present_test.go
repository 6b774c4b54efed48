//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// idleUntilSignal configures a container that stays far below its limit until it gets SIGUSR1, and then wants three
// times its limit.
const idleUntilSignal = `args: [--startup=1h, --startup-millicores=5, --millicores=300, --period=100ms],
	resources: {requests: {cpu: 100m}, limits: {cpu: 100m}}`

// idleDuration is long enough that one minute of throttling, as a percentage of the pod's whole life, stays below the
// threshold for a warning.
const idleDuration = 4 * time.Minute

func TestTheDefaultViewFollowsAChangeOfLoad(t *testing.T) {
	t.Parallel()
	followChangeOfLoad(t, podWith(idleUntilSignal))
}

// followChangeOfLoad raises the load of an idle pod, and checks that the plugin warns of throttling within a minute. A
// run that reports a gap does not fail the test, and is repeated.
func followChangeOfLoad(t *testing.T, podSpec string) {
	namespace := newNamespace(t, "load", web(1, podSpec))
	args := []string{"pod", "deploy/web", "-n", namespace}
	retryKubectl(t, "-n", namespace, "rollout", "status", "deploy/web", "--timeout=1m")
	time.Sleep(idleDuration)
	waitForReport(t, "pod deploy/web -n "+namespace, func(r report) bool {
		return r.Finding("throttled") == nil && !r.Pods[0].Throttling.SinceStart
	})

	retryKubectl(t, "-n", namespace, "exec", "deploy/web", "--", "sh", "-c", "kill -USR1 1")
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
