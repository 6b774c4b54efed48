// Package files reads snapshots and Kubernetes objects from files, and saves snapshots.
package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
		return nil, fmt.Errorf("%s holds no snapshot, pod, workload, HPA, node or metrics", displayName(strings.Join(paths, ", ")))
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
		return inFile(path, c.addStream(stdin))
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return c.addFile(path)
	}
	for _, entry := range entries {
		extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz"))
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !slices.Contains([]string{".json", ".yaml", ".yml"}, extension) {
			continue
		}
		// Directories of manifests also hold other YAML, such as a chart's values.
		if err := c.addFile(filepath.Join(path, entry.Name())); err != nil && !errors.Is(err, errNotObjects) {
			return err
		}
	}
	return nil
}

func (c *Collector) addFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return inFile(path, err)
	}
	defer file.Close()
	return inFile(path, c.addStream(file))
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

func (c *Collector) addStream(r io.Reader) error {
	text, err := Text(r, maxFileBytes)
	if err != nil {
		return err
	}
	return c.AddDocuments(text)
}

// maxFileBytes is well above a snapshot of the largest supported cluster.
const maxFileBytes = 1 << 30

// Text reads up to limit bytes of UTF-8, undoing gzip, a byte order mark and UTF-16.
func Text(r io.Reader, limit int64) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("gzip: %w", err)
		}
		r = unzipped
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is cut off")
	case err != nil:
		return nil, err
	case int64(len(text)) > limit:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return text, nil
}
