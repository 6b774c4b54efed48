//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strconv"
)

// timeLargeFiles times -f on large snapshots, which it builds by copying the saved cluster into more namespaces.
func timeLargeFiles(saved string) error {
	for _, size := range []int{15_000, 150_000} {
		path := fmt.Sprint(saved, size)
		// The large files are built by jq and not in this process, because a child process inherits its parent's peak
		// memory, which would distort the measurements.
		const script = `jq -c --argjson size "$1" "$2" "$3" >"$4"`
		jq := exec.Command("sh", "-c", script, "sh", strconv.Itoa(size), copyPodsFilter, saved, path)
		if output, err := jq.CombinedOutput(); err != nil {
			return fmt.Errorf("jq: %w: %s", err, output)
		}
		if err := compare(fmt.Sprintf("a file of %d,000 pods", size/1000), 3, plugin+" pod -A -f "+path); err != nil {
			return err
		}
	}
	return nil
}

// copyPodsFilter is a jq filter that copies the simulated namespaces of a snapshot until it has $size pods.
const copyPodsFilter = `
def copies(count): map(select(.namespace | startswith("team-"))) as $all
  | [range(15) as $copy | $all[] | .namespace += "-\($copy)"][:count];
.pods |= copies($size) | (.pods | map({(.namespace): true}) | add) as $kept
  | (.hpas, .workloads) |= (copies($size) | map(select($kept[.namespace])))`
