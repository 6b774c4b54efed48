//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// scalableInput is a kind of input that can be generated in any size, with the command to time on it.
type scalableInput struct {
	name     string
	baseSize int
	command  string
	objects  func(size int) []string
	// filePerObject is true if each object goes into a separate file.
	filePerObject bool
}

var scalableInputs = []scalableInput{
	{"HPAs with overlapping selectors", 30, "hpa -A", overlappingHPAs, false},
	{"The same, by pod", 30, "pod -A", overlappingHPAs, false},
	{"The same, as JSON", 30, "hpa -A -o json", overlappingHPAs, false},
	{"Busy containers in a pod, as JSON", 20, "pod -o json", busyContainers, false},
	{"Samples of one pod in a file", 1000, "pod", samplesOfOnePod, false},
	{"Replicas of one workload", 100, "pod -o json", replicasOfOneWorkload, false},
	{"Files, with HPAs whose targets they lack", 200, "pod", hpasWithoutTargets, true},
}

// timeGrowingInputs times each input at 1, 10 and 100 times its base size. The step from 1 to 10 alone would look too
// good, because much of the smallest run is start-up time.
func timeGrowingInputs(dir string) error {
	fmt.Println("| Input | Command | Size | CPU | At ten times | Factor | At a hundred times | Factor |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
	for _, input := range scalableInputs {
		var commands []string
		for _, size := range []int{input.baseSize, 10 * input.baseSize, 100 * input.baseSize} {
			path, err := input.write(dir, size)
			if err != nil {
				return err
			}
			commands = append(commands, plugin+" "+input.command+" -f "+path)
		}
		costs, err := runInterleaved(5, commands)
		if err != nil {
			return err
		}
		small, medium, large := median(costs[0], cpuSeconds), median(costs[1], cpuSeconds), median(costs[2], cpuSeconds)
		fmt.Printf("| %s | `%s` | %d | %.3f s | %.3f s | %.1f | %.2f s | %.1f |\n",
			input.name, input.command, input.baseSize, small, medium, medium/small, large, large/medium)
	}
	return nil
}

// write generates the input in the given size under dir, and returns the path of the file or directory.
func (input scalableInput) write(dir string, size int) (string, error) {
	path := filepath.Join(dir, fmt.Sprint(size))
	objects := input.objects(size)
	if !input.filePerObject {
		return path + ".json", os.WriteFile(path+".json", []byte(strings.Join(objects, "\n")), 0o600)
	}
	err := os.Mkdir(path, 0o700)
	for i := 0; err == nil && i < len(objects); i++ {
		err = os.WriteFile(filepath.Join(path, fmt.Sprint(i, ".json")), []byte(objects[i]), 0o600)
	}
	return path, err
}

func replicasOfOneWorkload(size int) []string { return workload("web", size, 1) }

// hpasWithoutTargets returns size objects. Half are Deployments, and half are HPAs whose targets are not in the input.
func hpasWithoutTargets(size int) (objects []string) {
	for i := range size / 2 {
		objects = append(objects, fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment",
			"metadata": {"name": "web-%d"}, "spec": {"selector": {"matchLabels": {"app": "web-%[1]d"}},
			"template": {"metadata": {"labels": {"app": "web-%[1]d"}},
			"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "10m"}}}]}}}}`, i),
			fmt.Sprintf(`{"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
			"metadata": {"name": "elsewhere-%d"}, "spec": {"maxReplicas": 5,
			"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "elsewhere-%[1]d"}}}`, i))
	}
	return objects
}

func overlappingHPAs(size int) (objects []string) {
	for i := range size {
		objects = append(objects, workload(fmt.Sprint("web", i), 3, 1)...)
	}
	return objects
}

func busyContainers(size int) []string { return workload("web", 1, size) }

func samplesOfOnePod(size int) []string {
	objects := workload("web", 1, 1)
	for i := range size {
		objects = append(objects, sample("web-7f-0", i+1, 1))
	}
	return objects
}

// workload returns a Deployment with its HPA, pods and pod metrics. The containers run near their limits. Every
// workload has the same selector.
func workload(name string, replicas, containers int) []string {
	spec := joinNumbered(containers,
		`{"name": "c%d", "resources": {"requests": {"cpu": "10m"}, "limits": {"cpu": "20m"}}}`)
	objects := []string{
		fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %q, "uid": "u"},
			"spec": {"replicas": %d, "selector": {"matchLabels": {"app": "web"}},
			"template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [%s]}}},
			"status": {"replicas": %[2]d}}`, name, replicas, spec),
		fmt.Sprintf(`{"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": %q},
			"spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": %[1]q},
			"maxReplicas": %d}}`, name, replicas),
	}
	for i := range replicas {
		pod := fmt.Sprint(name, "-7f-", i)
		objects = append(objects, sample(pod, 0, containers), fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod",
			"metadata": {"name": %q, "labels": {"app": "web", "pod-template-hash": "7f"}, "ownerReferences":
			[{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "%s-7f", "controller": true}]},
			"spec": {"containers": [%s]}, "status": {"phase": "Running", "startTime": "2026-01-01T00:00:00Z",
			"conditions": [{"type": "Ready", "status": "True"}]}}`, pod, name, spec))
	}
	return objects
}

func sample(pod string, number, containers int) string {
	at := time.Date(2026, time.March, 1, 0, 0, 15*number, 0, time.UTC)
	return fmt.Sprintf(`{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics",
		"metadata": {"name": %q, "labels": {"app": "web"}}, "timestamp": %q, "window": "15s", "containers": [%s]}`,
		pod, at.Format(time.RFC3339), joinNumbered(containers, `{"name": "c%d", "usage": {"cpu": "19m"}}`))
}

// joinNumbered formats each number from 0 to count-1, and joins the results with commas.
func joinNumbered(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}
