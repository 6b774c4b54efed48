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
	// ulimit allows only one block to be written to a file, and the demo takes many blocks even when gzipped.
	saveOneBlock := func(path string) {
		script := `ulimit -f 1 && exec "$0" pod --demo --save "$1"`
		shell := plugintest.Program{Path: "sh"}
		result := shell.Run(t, "-c", script, plugin.Path, path)
		plugintest.Contains(t, result.Stderr, "cannot save "+path, "file too large")
		plugintest.Contains(t, result.Stdout, "workloads need attention")
		if result.Code != 1 {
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
	dir := filepath.Dir(input)
	link := filepath.Join(t.TempDir(), "link.yaml")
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
