//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
)

// changedWorkloads is the number of workloads in the manifests that diff is timed on.
const changedWorkloads = 200

// timeDiff times diff on manifests that halve a request of many simulated workloads.
func timeDiff(cluster, dir string) error {
	const halveFilter = `.items |= (map(select(.metadata.namespace | startswith("team-")))[:$count]
  | map(.spec.template.spec.containers[0].resources.requests.cpu = "100m"))`
	const script = `kubectl get deployments -A -o json | jq --argjson count "$1" "$2" >"$3"`
	manifests := filepath.Join(dir, "manifests.json")
	export := exec.Command("sh", "-c", script, "sh", fmt.Sprint(changedWorkloads), halveFilter, manifests)
	if output, err := export.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot export the Deployments: %w: %s", err, output)
	}
	answer, err := exec.Command(plugin, "diff", "-f", manifests).Output()
	if want := fmt.Sprint(changedWorkloads, " workloads change"); !bytes.Contains(answer, []byte(want)) {
		return errors.Join(fmt.Errorf("diff does not say %q", want), err)
	}
	return compare(fmt.Sprintf("%s, %d changed workloads", cluster, changedWorkloads), 7, plugin+" diff -f "+manifests)
}
