//go:build unix

package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestASaveThatFailsMidwayLeavesTheAnswerAndNoTrace(t *testing.T) {
	t.Parallel()
	// One block of a file can be written, and the demo takes many, even in gzip.
	saveOneBlock := func(path string) {
		script := `ulimit -f 1 && exec "$0" pod --demo --save "$1"`
		shell := plugintest.Program{Path: "sh"}
		result := shell.Run(t, "-c", script, plugin.Path, path)
		plugintest.Contains(t, result.Stderr, "cannot save "+path, "file too large")
		if plugintest.Contains(t, result.Stdout, "workloads need attention"); result.Code != 1 {
			t.Errorf("it ended with %d", result.Code)
		}
	}
	for _, name := range []string{"saved.json", "saved.json.gz"} {
		old := tempFile(t, name, "old")
		saveOneBlock(old)
		checkAloneAndUnchanged(t, old, "old")

		empty := t.TempDir()
		saveOneBlock(filepath.Join(empty, name))
		if entries, err := os.ReadDir(empty); err != nil || len(entries) > 0 {
			t.Errorf("a first save left %v: %v", entries, err)
		}
	}
}

func TestASaveNeverOverwritesItsInput(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	input := tempFile(t, "api.yaml", deployment)
	dir, link := filepath.Dir(input), filepath.Join(t.TempDir(), "link.yaml")
	kustomization := tempFile(t, "kustomization.yaml", "resources: [api.yaml]\n")
	based := filepath.Join(filepath.Dir(kustomization), "api.yaml")
	if err := errors.Join(os.Symlink(input, link), os.Link(input, based)); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"-f", input, "--save", input},
		{"-f", input, "--save", link},
		{"-f", dir, "--save", input},
		{"-k", filepath.Dir(kustomization), "--save", based},
	} {
		plugin.Fails(t, append([]string{"pod"}, args...), "--save would overwrite it")
	}
	redirected := []string{"-c", `exec "$0" pod -f - --save "$1" <"$1"`, plugin.Path, input}
	plugintest.Program{Path: "sh"}.Fails(t, redirected, "--save would overwrite it")
	checkAloneAndUnchanged(t, input, deployment)
}
