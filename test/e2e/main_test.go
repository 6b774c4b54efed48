//go:build e2e

// Package e2e tests the built plugin against a real cluster. "make e2e" runs it on the lab.
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

var (
	plugin, kubectl plugintest.Program
	// kubeconfig names the cluster under test, and no other.
	kubeconfig = os.Getenv("CPUWHY_E2E_KUBECONFIG")
	// onLab says that the tests share the lab's network, and so can reach its node.
	onLab = os.Getenv("CPUWHY_E2E_LAB") != ""
)

func TestMain(m *testing.M) {
	binary := os.Getenv("CPUWHY_E2E_BINARY")
	if kubeconfig == "" || binary == "" {
		fmt.Fprintln(os.Stderr, "These tests create and delete workloads, so they never use your current context. Run \"make e2e\" or \"make e2e-kind KIND_CLUSTER=name\".")
		os.Exit(1)
	}
	plugin = plugintest.Program{Path: binary}.With("KUBECONFIG=" + kubeconfig)
	kubectl = plugintest.Program{Path: "kubectl"}.With("KUBECONFIG=" + kubeconfig)
	m.Run()
}

func labFile(name string) string { return filepath.Join(plugintest.Root(), "test", "lab", name) }

// serverMinor is the N of the cluster's Kubernetes 1.N.
func serverMinor(t *testing.T) int {
	t.Helper()
	var version struct{ Minor string }
	if err := json.Unmarshal([]byte(kubectl.Text(t, "get", "--raw", "/version")), &version); err != nil {
		t.Fatal(err)
	}
	minor, err := strconv.Atoi(strings.TrimSuffix(version.Minor, "+"))
	if err != nil {
		t.Fatal(err)
	}
	return minor
}

// needVersion skips a test of something that Kubernetes gained in 1.minor.
func needVersion(t *testing.T, minor int) {
	t.Helper()
	if serverMinor(t) < minor {
		t.Skipf("needs Kubernetes 1.%d", minor)
	}
}

// apply applies manifests that are written for the newest version. An older server gets the HPA version
// that it has, and drops the fields that it does not know.
func apply(t *testing.T, namespace, manifests string) error {
	t.Helper()
	minor := serverMinor(t)
	if minor < 23 {
		manifests = hpaVersion.ReplaceAllString(manifests, "autoscaling/v2beta2")
	}
	// An older kubectl takes whatever opens with a brace for JSON.
	return failure(kubectl.Reading("---\n"+manifests).Run(t, "-n", namespace, "apply", fmt.Sprint("--validate=", minor >= 34), "-f", "-"))
}

var (
	hpaVersion     = regexp.MustCompile(`autoscaling/v2\b`)
	applyScenarios sync.Once
)

// needScenarios applies the lab's scenarios to namespace shop, which tests share and must not change.
func needScenarios(t *testing.T) {
	t.Helper()
	applyScenarios.Do(func() {
		if kubectl.Run(t, "-n", "shop", "get", "rolebinding", "viewer").Code == 0 {
			return // applying again would reset the counts that the HPAs chose
		}
		scenarios, err := os.ReadFile(labFile("scenarios.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		// Bare pods are refused until the namespace has its service account.
		eventually(t, time.Minute, func() error { return apply(t, "shop", string(scenarios)) })
	})
}

func failure(result plugintest.Result) error {
	if result.Code != 0 {
		return fmt.Errorf("exit %d: %s", result.Code, result.Stderr)
	}
	return nil
}

// newNamespace creates a namespace with the manifests in it, and deletes it when the test ends.
func newNamespace(t *testing.T, name string, manifests ...string) string {
	t.Helper()
	name = fmt.Sprintf("e2e-%s-%d", name, time.Now().Unix()%100_000)
	kubectl.Text(t, "create", "namespace", name)
	t.Cleanup(func() { kubectl.Text(t, "delete", "namespace", name, "--wait=false") })
	eventually(t, time.Minute, func() error { return failure(kubectl.Run(t, "-n", name, "get", "serviceaccount", "default")) })
	if len(manifests) > 0 {
		if err := apply(t, name, strings.Join(manifests, "\n---\n")); err != nil {
			t.Fatal(err)
		}
	}
	return name
}
