//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// settling covers a pod's start, its first samples and the HPA's first decisions, on a busy machine.
const settling = 5 * time.Minute

// eventually polls until check returns nil. Samples come every 15s and a busy machine bends them, so tests wait for a state.
func eventually(t *testing.T, within time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(within)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", within, err)
		}
		time.Sleep(3 * time.Second)
	}
}

// await returns the first report of which holds is true.
func await(t *testing.T, args string, holds func(report) bool) (r report) {
	t.Helper()
	eventually(t, settling, func() error {
		// A new role takes a moment to apply.
		result := plugin.Run(t, strings.Fields(args+" -o json")...)
		r = report{}
		if err := errors.Join(failure(result), json.Unmarshal([]byte(result.Stdout), &r)); err != nil {
			return err
		}
		if err := judge(r, holds); err != nil {
			return fmt.Errorf("%s: %w:\n%s", args, err, plugin.Text(t, strings.Fields(args)...))
		}
		return nil
	})
	return r
}

// judge fails a report that still lacks a pod or a figure that holds reads, where a panic would end every test.
func judge(r report, holds func(report) bool) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	if !holds(r) {
		return errors.New("not the awaited report")
	}
	return nil
}

// awaitText waits until the view for people contains part.
func awaitText(t *testing.T, args, part string) {
	t.Helper()
	eventually(t, settling, func() error {
		result := plugin.Run(t, strings.Fields(args)...)
		if !strings.Contains(result.Stdout, part) {
			return fmt.Errorf("%s lacks %q:\n%s%s", args, part, result.Stdout, result.Stderr)
		}
		return failure(result)
	})
}
