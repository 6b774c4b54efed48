// Package files reads snapshots and Kubernetes objects from files, and saves snapshots.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// Read reads files, directories and standard input into one snapshot.
// Objects that name no namespace are put in the given one.
func Read(paths []string, stdin io.Reader, namespace string) (*snapshot.Snapshot, error) {
	c := NewCollector(namespace)
	for _, path := range paths {
		if err := c.addPath(path, stdin); err != nil {
			return nil, err
		}
	}
	if c.Empty() {
		names := displayName(strings.Join(paths, ", "))
		return nil, fmt.Errorf("%s holds no snapshot, pod, workload, HPA, node or metrics", names)
	}
	return c.Snapshot()
}

func displayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func (c *Collector) addPath(path string, stdin io.Reader) error {
	if path == Stdin {
		return c.addFile(path, stdin)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return c.addFile(path, nil)
	}
	for _, entry := range entries {
		extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz"))
		mayHoldObjects := slices.Contains([]string{".json", ".yaml", ".yml"}, extension)
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !mayHoldObjects {
			continue
		}
		// Directories of manifests also hold other YAML, such as a chart's values.
		if err := c.addFile(filepath.Join(path, entry.Name()), nil); err != nil && !errors.Is(err, errNotObjects) {
			return err
		}
	}
	return nil
}

func (c *Collector) addFile(path string, stdin io.Reader) error {
	text, err := readText(path, stdin, maxFileBytes)
	if err == nil {
		err = c.AddDocuments(text)
	}
	return inFile(path, err)
}

func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", displayName(path), err)
}

// maxFileBytes is well above a snapshot of the largest supported cluster.
const maxFileBytes = 1 << 30
