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
	// patience only ends a test that has failed: it is many times what a state takes on a busy machine.
	patience = 8 * time.Minute
	// The pause between looks grows, since a look costs the node CPU and samples come only every 15s.
	firstPause, longestPause = time.Second, 5 * time.Second
)

// eventually polls until check returns nil. A busy machine bends any one sample, so tests wait for a state.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

// awaitKubectl returns the output of the first run that succeeds.
func awaitKubectl(t *testing.T, args ...string) (output string) {
	t.Helper()
	eventually(t, func() error {
		result := kubectl.Run(t, args...)
		output = result.Stdout
		return failure(result)
	})
	return output
}

// await returns the first report of which holds is true.
func await(t *testing.T, args string, holds func(report) bool) (r report) {
	t.Helper()
	eventually(t, func() error {
		result := plugin.Run(t, strings.Fields(args+" -o json")...)
		if err := failure(result); err != nil {
			return err // a new role takes a moment to apply
		}
		r = report{}
		if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		if !judge(r, holds) {
			return fmt.Errorf("%s is not the awaited report:\n%s", args, result.Stdout)
		}
		return nil
	})
	return r
}

// judge fails a report that still lacks a pod or a figure that holds reads, where a panic would end every test.
func judge(r report, holds func(report) bool) bool {
	defer func() {
		switch cause := recover().(type) {
		case nil, runtime.Error:
		default:
			panic(cause)
		}
	}()
	return holds(r)
}

// awaitText waits until the view for people contains part.
func awaitText(t *testing.T, args, part string) {
	t.Helper()
	eventually(t, func() error {
		result := plugin.Run(t, strings.Fields(args)...)
		if !strings.Contains(strings.Join(strings.Fields(result.Stdout), " "), part) {
			return fmt.Errorf("%s lacks %q:\n%s%s", args, part, result.Stdout, result.Stderr)
		}
		return failure(result)
	})
}
