//go:build linux

package main

import (
	"errors"
	"fmt"
	"os/exec"
)

// timeProcesses times --processes on the lab's real node, for containers that use 100m.
func timeProcesses() error {
	const pod = `{"spec": {"containers": [{"name": "app", "image": "lab.test/burn:1", "resources": {"limits": {%s}},
		"args": ["--millicores=100", "--period=100ms", "--sleeping-threads=%d"]}], "nodeName": "lab"}}`
	for i, c := range []struct {
		name, limit string
		threads     int
	}{
		{"10 threads, no limit", "", 5},
		{"5,000 threads, no limit", "", 5000},
		{"5,000 threads, a limit of 500m", `"cpu": "500m"`, 5000},
		{"5,000 threads, a limit of 200m", `"cpu": "200m"`, 5000},
	} {
		name := fmt.Sprint("threads-", i)
		overrides := fmt.Sprintf("--overrides="+pod, c.limit, c.threads)
		err := kubectl("run", name, "--image=lab.test/burn:1", overrides)
		if err == nil {
			err = kubectl("wait", "--for=condition=Ready", "pod/"+name)
		}
		if err == nil {
			err = compare(c.name, 7, plugin+" --processes -n default pod/"+name)
		}
		if err := errors.Join(err, kubectl("delete", "pod", name, "--now")); err != nil {
			return err
		}
	}
	return nil
}

func kubectl(args ...string) error {
	if output, err := exec.Command("kubectl", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s: %w: %s", args[0], err, output)
	}
	return nil
}
