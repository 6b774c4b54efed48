//go:build e2e

// Package e2e tests what only a real cluster can show: its controllers, kubelet, metrics and permissions.
// "make e2e" runs it on the lab. All other tests of commands belong in test/cli.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

type report = plugintest.Report

var (
	plugin, kubectl plugintest.Program
	// kubeconfig is the path of a kubeconfig that contains only the cluster under test.
	kubeconfig = os.Getenv("CPUWHY_E2E_KUBECONFIG")
	// onLab is true if the tests run in the lab's network namespace, and can therefore reach its node.
	onLab = os.Getenv("CPUWHY_E2E_LAB") != ""
	// hasWorker is true if the lab has its second node, which uses cgroup v2.
	hasWorker = os.Getenv("CPUWHY_E2E_WORKER") != ""
	// serverMinor is the cluster's minor version, such as 34 for Kubernetes 1.34.
	serverMinor int
)

func TestMain(m *testing.M) {
	log.SetFlags(0)
	binary := os.Getenv("CPUWHY_E2E_BINARY")
	if kubeconfig == "" || binary == "" {
		log.Fatal(`These tests create and delete workloads, so they never use your current context.
Run "make e2e" or "make e2e-kind KIND_CLUSTER=name".`)
	}
	plugin = plugintest.Program{Path: binary}.With("KUBECONFIG=" + kubeconfig)
	kubectl = plugintest.Program{Path: "kubectl"}.With("KUBECONFIG=" + kubeconfig)
	var err error
	serverMinor, err = readServerMinor()
	if err != nil {
		log.Fatal("cannot read the cluster's version: ", err)
	}
	m.Run()
}

func readServerMinor() (int, error) {
	ask := kubectl.Command(context.Background(), "get", "--raw", "/version")
	ask.Stderr = os.Stderr
	answer, err := ask.Output()
	if err != nil {
		return 0, err
	}
	var version struct{ Minor string }
	if err := json.Unmarshal(answer, &version); err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSuffix(version.Minor, "+"))
}

// needVersion skips the test if the cluster is older than Kubernetes 1.minor.
func needVersion(t *testing.T, minor int) {
	t.Helper()
	if serverMinor < minor {
		t.Skipf("needs Kubernetes 1.%d", minor)
	}
}

func exitError(result plugintest.Result) error {
	if result.Code != 0 {
		return fmt.Errorf("exit %d: %s", result.Code, result.Stderr)
	}
	return nil
}

func between[N int | int64 | float64](figure *N, low, high N) bool {
	return figure != nil && low <= *figure && *figure <= high
}
