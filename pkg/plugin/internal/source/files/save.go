package files

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Save writes a snapshot to a file that only its owner can read. The file is gzipped if its name ends in ".gz". An
// existing file is replaced only after the new one has been written completely.
func Save(path string, s *snapshot.Snapshot) error { return cannotSave(path, save(path, s)) }

// CheckSave returns an error if it is already clear that Save would fail for the path.
func CheckSave(path string) error {
	temporary, _, err := createTempFor(path)
	if err == nil {
		err = errors.Join(temporary.Close(), os.Remove(temporary.Name()))
	}
	return cannotSave(path, err)
}

func cannotSave(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The PathError would name the temporary file.
	}
	return fmt.Errorf("cannot save %s: %w", path, err)
}

// createTempFor resolves any symlinks in path to get the target, and creates a temporary file in the target's
// directory.
func createTempFor(path string) (temporary *os.File, target string, err error) {
	// Renaming onto a device, a pipe or a link would replace it.
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, "", errors.New("it is not a regular file")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	target, err = filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	temporary, err = os.CreateTemp(filepath.Dir(target), ".cpuwhy-*")
	return temporary, target, err
}

var errSavedOver = errors.New("--save would overwrite it; save under another name")

// checkNotSaveTarget returns an error if an input file is the file that --save would overwrite, even under another name
// or through a link.
func (in Input) checkNotSaveTarget(path string) error {
	if in.SavePath == "" {
		return nil
	}
	input, _ := os.Stat(path) // Errors are ignored because os.SameFile is false for a missing file.
	if file, ok := in.Stdin.(*os.File); ok && path == Stdin {
		input, _ = file.Stat()
	}
	if saved, _ := os.Stat(in.SavePath); os.SameFile(input, saved) {
		return errSavedOver
	}
	return nil
}

func save(path string, s *snapshot.Snapshot) error {
	compress := strings.HasSuffix(path, ".gz")
	temporary, path, err := createTempFor(path)
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if err := errors.Join(encode(temporary, s, compress), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}

func encode(w io.Writer, s *snapshot.Snapshot, compress bool) error {
	buffered := bufio.NewWriter(w)
	if !compress {
		return errors.Join(json.NewEncoder(&readable{buffered, maxFileBytes}).Encode(s), buffered.Flush())
	}
	zipped := gzip.NewWriter(buffered)
	return errors.Join(json.NewEncoder(&readable{zipped, maxFileBytes}).Encode(s), zipped.Close(), buffered.Flush())
}

// readable is a writer that fails before it has written more than -f would read.
type readable struct {
	io.Writer
	left int
}

func (r *readable) Write(data []byte) (int, error) {
	if r.left -= len(data); r.left < 0 {
		return 0, errors.New("it would be too large for -f to open; select less")
	}
	return r.Writer.Write(data)
}

// addSaved reads a snapshot that --save wrote.
func (c *Collector) addSaved(header metav1.TypeMeta, document json.RawMessage) error {
	switch {
	case header.Kind != snapshot.Kind:
		return fmt.Errorf("it is a %s, which is output; -f reads the file that --save writes", header.Kind)
	case header.APIVersion != snapshot.APIVersion:
		return fmt.Errorf("it is a snapshot of format %s and this release reads %s; upgrade the plugin",
			header.APIVersion, snapshot.APIVersion)
	case c.saved != nil:
		return errors.New("it is a second snapshot; give one at a time")
	}
	c.saved = &snapshot.Snapshot{}
	if err := json.Unmarshal(document, c.saved); err != nil {
		return rewordDecodeError(err)
	}
	if err := c.saved.Validate(); err != nil {
		return err
	}
	c.saved.Redact()
	if c.saved.Source == "" {
		addOrigins(c.saved)
	}
	for i := 1; i < len(c.saved.Pods); i++ {
		c.saved.Pods[i].DeduplicateWith(c.saved.Pods[i-1])
	}
	return nil
}

// addOrigins infers the source of a snapshot and the origins of its objects, for a file that was saved before those
// fields existed.
func addOrigins(s *snapshot.Snapshot) {
	if s.ServerVersion != "" || s.Context != "" {
		s.Source = snapshot.ClusterSource
		return
	}
	s.Source = snapshot.FileSource
	for _, pod := range s.Pods {
		pod.Origin = originOf(pod.Phase != "" || pod.Latest() != nil)
	}
	for _, w := range s.Workloads {
		w.Origin = originOf(w.StatusReplicas != nil || w.Rollout.Refused != nil)
	}
	for _, hpa := range s.HPAs {
		hpa.Origin = originOf(hpa.Status != nil)
	}
}
