// Package cli tests the commands through the real binary, on files and on a server on loopback.
package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// plugin has no cluster until a test gives it one.
var plugin plugintest.Program

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cpuwhy-cli")
	if err == nil {
		defer os.RemoveAll(dir)
		plugin.Path, err = plugintest.Build(dir)
	}
	if err != nil {
		panic(fmt.Errorf("cannot build the plugin: %w", err))
	}
	m.Run()
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tempFile writes content to a new file and returns its path.
func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// dependOnSources shows the plugin's files to the cache of "go test", which cannot see what TestMain builds.
func dependOnSources(t *testing.T) {
	t.Helper()
	onlyVisit := func(_ string, _ fs.FileInfo, err error) error { return err }
	for _, dir := range []string{"cmd", "pkg"} {
		if err := filepath.Walk(filepath.Join(plugintest.Root(), dir), onlyVisit); err != nil {
			t.Fatal(err)
		}
	}
}
