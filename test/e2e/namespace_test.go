//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// newNamespace creates a uniquely named namespace with the manifests in it, and returns its name. The namespace is
// deleted when the test ends.
func newNamespace(t *testing.T, purpose string, manifests ...string) string {
	t.Helper()
	manifest := fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {generateName: e2e-%s-}}", purpose)
	name := kubectl.WithStdin(manifest).Text(t, "create", "--validate=false", "-f-", "-o=jsonpath={.metadata.name}")
	t.Cleanup(func() { kubectl.Text(t, "delete", "namespace", name, "--wait=false") })
	// The API server rejects bare pods until the namespace has its default service account.
	retryKubectl(t, "-n", name, "get", "serviceaccount", "default")
	if len(manifests) > 0 {
		create(t, name, manifests...)
	}
	return name
}

var hpaVersion = regexp.MustCompile(`autoscaling/v2\b`)

// create creates the objects in manifests that are written for the newest Kubernetes version. For an older cluster, it
// switches to an HPA version that the cluster serves, and lets the cluster drop unknown fields.
func create(t *testing.T, namespace string, manifests ...string) {
	t.Helper()
	// The leading separator is needed, because an older kubectl parses any input that starts with a brace as JSON.
	documents := "---\n" + strings.Join(manifests, "\n---\n")
	if serverMinor < 23 {
		documents = hpaVersion.ReplaceAllString(documents, "autoscaling/v2beta2")
	}
	kubectl.WithStdin(documents).Text(t, "-n", namespace, "create", fmt.Sprint("--validate=", serverMinor >= 34), "-f-")
}

// edit is a text replacement in a manifest.
type edit struct{ from, to string }

// scenario returns the objects with this name from test/lab/scenarios.yaml, with the edits applied and the namespace
// removed.
func scenario(t *testing.T, name string, edits ...edit) string {
	t.Helper()
	return objectsNamed(t, "test/lab/scenarios.yaml", name, slices.Concat(edits, []edit{{", namespace: shop", ""}}))
}

// workerScenario is like scenario, but reads the scenarios for the node with cgroup v2.
func workerScenario(t *testing.T, name string) string {
	t.Helper()
	return objectsNamed(t, "test/lab/worker-scenarios.yaml", name, []edit{{", namespace: v2", ""}})
}

func objectsNamed(t *testing.T, file, name string, edits []edit) string {
	t.Helper()
	documents := strings.Split(projectFile(t, file), "\n---\n")
	isOther := func(document string) bool { return !strings.Contains(document, "metadata: {name: "+name+", ") }
	manifest := strings.Join(slices.DeleteFunc(documents, isOther), "\n---\n")
	for _, e := range edits {
		if !strings.Contains(manifest, e.from) {
			t.Fatalf("scenario %s has no %q", name, e.from)
		}
		manifest = strings.ReplaceAll(manifest, e.from, e.to)
	}
	return manifest
}

func projectFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(plugintest.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
