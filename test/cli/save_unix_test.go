//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestASaveThatFailsMidwayLeavesNoTrace(t *testing.T) {
	t.Parallel()
	// One block of a file can be written, and the demo takes many, even in gzip.
	saveOneBlock := func(path string) {
		script := `ulimit -f 1 && exec "$0" pod --demo --save "$1"`
		shell := plugintest.Program{Path: "sh"}
		shell.Fails(t, []string{"-c", script, plugin.Path, path}, "cannot save "+path, "file too large")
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
