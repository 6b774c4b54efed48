package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

// podManifest returns a pod manifest in JSON, which is also valid YAML.
func podManifest(name string) *fstest.MapFile {
	const format = `{"kind": "Pod", "metadata": {"name": %q}, "spec": {"containers": [{"name": "app"}]}}`
	return &fstest.MapFile{Data: fmt.Appendf(nil, format, name)}
}

func gzipped(t *testing.T, file *fstest.MapFile) *fstest.MapFile {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(file.Data)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return &fstest.MapFile{Data: packed.Bytes()}
}

func tempDirWith(t *testing.T, files fstest.MapFS) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestADirectoryGivesItsOwnManifests(t *testing.T) {
	t.Parallel()
	dir := tempDirWith(t, fstest.MapFS{
		"a.yaml":    podManifest("in-yaml"),
		"b.yml":     podManifest("in-yml"),
		"c.json":    podManifest("in-json"),
		"D.YAML":    podManifest("in-capitals"),
		"e.json.gz": gzipped(t, podManifest("in-gzip")),

		"values.yaml":       {Data: []byte("replicaCount: 2\n")},
		".hidden.yaml":      podManifest("hidden"),
		"a.yaml.orig":       podManifest("backup"),
		"below.yaml/f.yaml": podManifest("below"),
	})
	got := podNames(reportOf(t, plugin, "pod", "--sort-by=name", "-f", dir, "-f", shopFile))
	want := []string{"hidden", "in-capitals", "in-gzip", "in-json", "in-yaml", "in-yml", "api-7f-a", "api-7f-b"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMistakesInADirectory(t *testing.T) {
	t.Parallel()
	broken := tempDirWith(t, fstest.MapFS{"a.yaml": podManifest("whole"), "b.yaml": {Data: []byte("kind: Pod\na: [")}})
	plugin.Fails(t, []string{"pod", "-f", broken}, "cannot read "+filepath.Join(broken, "b.yaml"))

	chart := tempDirWith(t, fstest.MapFS{"values.yaml": {Data: []byte("replicaCount: 2\n")}})
	plugin.Fails(t, []string{"pod", "-f", chart}, chart+" holds no snapshot")
}
