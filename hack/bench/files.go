//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strconv"
)

// files times -f on snapshots that repeat the saved cluster under other namespaces.
func files(saved string) error {
	for _, size := range []int{15_000, 150_000} {
		path := fmt.Sprint(saved, size)
		// A child's peak memory starts at its parent's, so the large files are not made in this process.
		const script = `jq -c --argjson size "$1" "$2" "$3" >"$4"`
		jq := exec.Command("sh", "-c", script, "sh", strconv.Itoa(size), repeat, saved, path)
		if output, err := jq.CombinedOutput(); err != nil {
			return fmt.Errorf("jq: %w: %s", err, output)
		}
		if err := compare(fmt.Sprintf("a file of %d,000 pods", size/1000), 3, plugin+" pod -A -f "+path); err != nil {
			return err
		}
	}
	return nil
}

const repeat = `
def copies(count): map(select(.namespace | startswith("team-"))) as $all
  | [range(15) as $copy | $all[] | .namespace += "-\($copy)"][:count];
.pods |= copies($size) | (.pods | map({(.namespace): true}) | add) as $kept
  | (.hpas, .workloads) |= (copies($size) | map(select($kept[.namespace])))`
