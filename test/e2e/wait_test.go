//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

const (
	// waitTimeout only ends a test that has already failed. It is many times longer than reaching any state takes on a
	// busy machine.
	waitTimeout = 8 * time.Minute
	// The pause between polls grows, because each poll costs CPU on the node and new samples arrive only every 15s.
	firstPause, longestPause = time.Second, 5 * time.Second
)

// eventually polls until check returns nil. A busy machine can distort any single sample, so the tests wait for a state
// instead of asserting it once.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", waitTimeout, err)
		}
		time.Sleep(pause)
	}
}

// retryKubectl runs kubectl until it succeeds, and returns the output of that run.
func retryKubectl(t *testing.T, args ...string) (output string) {
	t.Helper()
	eventually(t, func() error {
		result := kubectl.Run(t, args...)
		output = result.Stdout
		return exitError(result)
	})
	return output
}

// waitForReport runs the plugin until its report meets the condition, and returns that report.
func waitForReport(t *testing.T, args string, condition func(report) bool) (r report) {
	t.Helper()
	eventually(t, func() error {
		result := plugin.Run(t, strings.Fields(args+" -o json")...)
		if err := exitError(result); err != nil {
			return err // The run is retried, because a new role takes a moment to apply.
		}
		r = report{}
		if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		if !meets(r, condition) {
			return fmt.Errorf("%s is not the awaited report:\n%s", args, result.Stdout)
		}
		return nil
	})
	return r
}

// meets reports whether the report meets the condition. A condition may index a pod or dereference a figure that the
// report does not have yet. The resulting panic counts as false, because it would otherwise end every test.
func meets(r report, condition func(report) bool) bool {
	defer func() {
		switch cause := recover().(type) {
		case nil, runtime.Error:
		default:
			panic(cause)
		}
	}()
	return condition(r)
}

// waitForText runs the plugin until its text output contains part.
func waitForText(t *testing.T, args, part string) {
	t.Helper()
	eventually(t, func() error {
		result := plugin.Run(t, strings.Fields(args)...)
		if !strings.Contains(strings.Join(strings.Fields(result.Stdout), " "), part) {
			return fmt.Errorf("%s lacks %q:\n%s%s", args, part, result.Stdout, result.Stderr)
		}
		return exitError(result)
	})
}
