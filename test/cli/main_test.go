// Package cli tests the commands by running the real binary against files and a fake API server.
package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// plugin is the binary under test. It has no cluster until a test gives it one.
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

// edited applies pairs of old and new text to a manifest, in order. It fails the test if an old text is not found.
func edited(t *testing.T, manifest string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(manifest, pairs[i]) {
			t.Fatalf("no %q in:\n%s", pairs[i], manifest)
		}
		manifest = strings.ReplaceAll(manifest, pairs[i], pairs[i+1])
	}
	return manifest
}

// dependOnSources walks the plugin's source files, so that the "go test" cache depends on them. The cache cannot see
// that TestMain builds the plugin from those files.
func dependOnSources(t *testing.T) {
	t.Helper()
	onlyVisit := func(_ string, _ fs.FileInfo, err error) error { return err }
	for _, dir := range []string{"cmd", "pkg"} {
		if err := filepath.Walk(filepath.Join(plugintest.Root(), dir), onlyVisit); err != nil {
			t.Fatal(err)
		}
	}
}
