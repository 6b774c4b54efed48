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

// Save writes a snapshot that only its owner can read, gzipped if the name ends in .gz.
// An older file is replaced only once the new one is whole.
func Save(path string, s *snapshot.Snapshot) error { return cannotSave(path, save(path, s)) }

// CheckSave finds what would make Save fail, as far as that shows beforehand.
func CheckSave(path string) error {
	temporary, _, err := createBeside(path)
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
		err = pathErr.Err // its path is the temporary file's
	}
	return fmt.Errorf("cannot save %s: %w", path, err)
}

// createBeside makes a temporary file beside the one that the path leads to.
func createBeside(path string) (temporary *os.File, target string, err error) {
	// Renaming onto a device, a pipe or a link would replace it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, "", errors.New("it is not a regular file")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	if target, err = filepath.EvalSymlinks(path); err != nil {
		target = path
	}
	temporary, err = os.CreateTemp(filepath.Dir(target), ".cpuwhy-*")
	return temporary, target, err
}

var errSavedOver = errors.New("--save would overwrite it; give that another name")

// spare refuses an input that --save is to replace, under whichever name or link.
func (in Input) spare(path string) error {
	if in.SavePath == "" {
		return nil
	}
	read, _ := os.Stat(path) // what is absent is the same as nothing
	if file, is := in.Stdin.(*os.File); is && path == Stdin {
		read, _ = file.Stat()
	}
	if saved, _ := os.Stat(in.SavePath); os.SameFile(read, saved) {
		return errSavedOver
	}
	return nil
}

func save(path string, s *snapshot.Snapshot) error {
	compress := strings.HasSuffix(path, ".gz")
	temporary, path, err := createBeside(path)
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
		return errors.Join(json.NewEncoder(buffered).Encode(s), buffered.Flush())
	}
	zipped := gzip.NewWriter(buffered)
	return errors.Join(json.NewEncoder(zipped).Encode(s), zipped.Close(), buffered.Flush())
}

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
		return plainly(err)
	}
	if err := c.saved.Validate(); err != nil {
		return err
	}
	c.saved.Redact()
	if c.saved.Source == "" {
		addOrigins(c.saved)
	}
	for i := 1; i < len(c.saved.Pods); i++ {
		c.saved.Pods[i].ShareWith(c.saved.Pods[i-1])
	}
	return nil
}
