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
	// base, unless nil, returns the objects of a file for --base.
	base func(size int) []string
}

var scalableInputs = []scalableInput{
	{name: "HPAs with overlapping selectors", baseSize: 30, command: "hpa -A", objects: overlappingHPAs},
	{name: "The same, by pod", baseSize: 30, command: "pod -A", objects: overlappingHPAs},
	{name: "The same, as JSON", baseSize: 30, command: "hpa -A -o json", objects: overlappingHPAs},
	{name: "Busy containers in a pod, as JSON", baseSize: 20, command: "pod -o json", objects: busyContainers},
	{name: "Samples of one pod in a file", baseSize: 1000, command: "pod", objects: samplesOfOnePod},
	{name: "Replicas of one workload", baseSize: 100, command: "pod -o json", objects: replicasOfOneWorkload},
	{
		name: "Files, with HPAs whose targets they lack", baseSize: 200, command: "pod", objects: hpasWithoutTargets,
		filePerObject: true,
	},
	{
		name: "Changed workloads, against a dump", baseSize: 20, command: "diff", objects: changedManifests,
		base: separateWorkloads,
	},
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
			command := plugin + " " + input.command + " -f " + path
			if input.base != nil {
				base := path + ".base"
				if err := os.WriteFile(base, []byte(strings.Join(input.base(size), "\n")), 0o600); err != nil {
					return err
				}
				command += " --base " + base
			}
			commands = append(commands, command)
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

// separateWorkloads returns size workloads that each have a selector of their own.
func separateWorkloads(size int) (objects []string) {
	for i := range size {
		name := fmt.Sprint("web", i)
		for _, object := range workload(name, 3, 1) {
			objects = append(objects, strings.ReplaceAll(object, `"app": "web"`, fmt.Sprintf(`"app": %q`, name)))
		}
	}
	return objects
}

// changedManifests returns the Deployments of separateWorkloads with a higher request.
func changedManifests(size int) (objects []string) {
	for _, object := range separateWorkloads(size) {
		if strings.Contains(object, `"kind": "Deployment", "metadata"`) {
			objects = append(objects, strings.Replace(object, `"10m"`, `"15m"`, 1))
		}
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
