//go:build linux

// Command bench fills the lab with simulated pods by running test/lab/crowd, and times the plugin against comparable
// commands such as kubectl describe. hack/run-bench starts it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	plugin           = "kubectl-cpuwhy"
	podsPerNode      = 50
	largeClusterPods = 10_000
)

func main() {
	pods := flag.Int("pods", largeClusterPods, "simulated pods; with none, it times files of growing size")
	flag.Parse()
	if err := bench(*pods); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(pods int) error {
	dir, err := os.MkdirTemp("", "cpuwhy-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if pods == 0 {
		return timeGrowingInputs(dir)
	}
	saved := filepath.Join(dir, "saved.json")
	cluster := fmt.Sprint(pods, " pods")
	err = withCrowd(pods, pods/podsPerNode, func() error {
		fmt.Println("| Cluster | Command | Wall | CPU | Memory | Wall / peer | CPU / peer |")
		fmt.Println("|---|---|---|---|---|---|---|")
		if err := singleViews(cluster); err != nil || pods < largeClusterPods {
			return err
		}
		return errors.Join(
			timeDiff(cluster, dir), throttledView(cluster), wholeCluster(cluster),
			exec.Command(plugin, "pod", "-A", "--save", saved).Run(),
		)
	})
	switch {
	case err != nil:
		return err
	case pods < largeClusterPods:
		return timeProcesses()
	}
	return timeLargeFiles(saved)
}

// withCrowd starts the crowd simulator, and calls measure once the plugin shows the expected usage for every simulated
// pod.
func withCrowd(pods, nodes int, measure func() error) error {
	crowd := exec.Command("crowd", "-pods", strconv.Itoa(pods), "-nodes", strconv.Itoa(nodes), "-for", "2h")
	crowd.Stdout, crowd.Stderr = os.Stderr, os.Stderr
	if err := crowd.Start(); err != nil {
		return err
	}
	defer func() {
		_ = crowd.Process.Kill()
		_ = crowd.Wait()
	}()
	for deadline := time.Now().Add(20 * time.Minute); ; {
		time.Sleep(30 * time.Second)
		exact, err := countExactPods()
		fmt.Fprintf(os.Stderr, "bench: %d of %d pods have their exact use\n", exact, pods)
		if exact == pods {
			return measure()
		}
		if time.Now().After(deadline) {
			return errors.Join(errors.New("not every pod's usage is exact"), err)
		}
	}
}

// countExactPods returns how many pods show exactly the usage that test/lab/crowd derives from their names.
func countExactPods() (exact int, err error) {
	output, err := exec.Command(plugin, "pod", "-A", "--kubelet=never", "--no-headers").Output()
	for row := range strings.Lines(string(output)) {
		var team, workload, number, usage int
		_, err := fmt.Sscanf(row, "team-%d app-%d-7d4b9c8f6-%d %dm", &team, &workload, &number, &usage)
		if err == nil && usage == 10+number%197+workload%2*5+workload%4/2*30 {
			exact++
		}
	}
	return exact, err
}

func singleViews(cluster string) error {
	const (
		runs     = 21
		hpa      = " hpa -n team-00 app-0000"
		pod      = " -n team-00 app-0000-7d4b9c8f6-00000"
		node     = " node crowd-001"
		workload = " -n team-00 deployment/app-0000"
	)
	podCommands := []string{
		"kubectl describe pod" + pod,
		plugin + " pod --kubelet=never" + pod,
		plugin + " pod" + pod,
		"kubectl cpuwhy pod" + pod,
	}
	return errors.Join(
		compare(cluster, runs, "kubectl describe"+hpa,
			firstView+plugin+hpa, plugin+" --kubelet=never"+hpa, plugin+hpa, "kubectl cpuwhy"+hpa),
		compare(cluster, runs, "kubectl describe"+workload,
			firstView+plugin+workload, plugin+" --kubelet=never"+workload, plugin+workload, "kubectl cpuwhy"+workload),
		compare(cluster, runs, podCommands...),
		compare(cluster, runs, "kubectl describe"+node, plugin+node, "kubectl cpuwhy"+node),
	)
}

// throttledView times the view of a throttled workload. It makes few runs, because each run waits for the kubelet's
// second reading.
func throttledView(cluster string) error {
	const workload = " -n team-00 deployment/app-0001"
	return compare(cluster, 5, "kubectl describe"+workload, firstView+plugin+workload, plugin+workload)
}

func wholeCluster(cluster string) error {
	commands := []string{plugin + " pod -A --kubelet=never", plugin + " pod -A --wait=false", plugin + " pod -A"}
	if _, err := exec.LookPath("kube-capacity"); err == nil {
		commands = slices.Insert(commands, 0, "kube-capacity --pods --util")
	}
	return compare(cluster, 7, commands...)
}
