// Package files reads snapshots and Kubernetes objects from files, and saves snapshots.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Stdin is the path that means standard input.
const Stdin = snapshot.Stdin

// Input is what to read.
type Input struct {
	// Paths are files, directories and Stdin. Globbed are those that a shell picked, and so may be anything.
	Paths, Globbed []string
	Recursive      bool
	// Kustomization is a directory to build, in place of the paths.
	Kustomization string
	// Timeout bounds the wait for each of its remote bases.
	Timeout time.Duration
	Stdin   io.Reader
	// Namespace is for the objects that name none.
	Namespace string
	Given     snapshot.Given
	// SavePath, unless empty, is a file that must not be among those read.
	SavePath string
}

// reader is one pass over an Input.
type reader struct {
	Input
	*Collector
	kustomizations map[string]*kustomization
}

// Read reads the input into one snapshot.
func Read(in Input) (*snapshot.Snapshot, error) {
	r := &reader{in, NewCollector(in.Namespace, in.Given), map[string]*kustomization{}}

	if err := r.addAll(); err != nil {
		return nil, err
	}
	s, err := r.Snapshot()
	if err != nil || r.saved != nil {
		return s, err
	}
	if s.Gaps, s.Input = r.gaps, &r.account; !r.Empty() {
		return s, nil
	}
	names := DisplayName(strings.Join(slices.Concat(in.Paths, in.Globbed), ", ") + in.Kustomization)
	if unchecked := Unchecked(s); unchecked != "" {
		return nil, fmt.Errorf("nothing in %s could be checked. %s", names, unchecked)
	}
	return nil, fmt.Errorf("%s holds no snapshot, pod, workload, HPA, node or metrics", names)
}

// Unchecked tells, for an error, what of the input was not checked. It is empty if all was.
func Unchecked(s *snapshot.Snapshot) string {
	const most = 4
	var sentences []string
	for _, gap := range s.Unchecked(words.List) {
		sentences = append(sentences, words.Unknown(gap.What, gap.Why, gap.Next))
	}
	return strings.Join(sentences[:min(len(sentences), most)], " ")
}

func (r *reader) addAll() error {
	if r.Kustomization != "" {
		return r.build(r.Kustomization)
	}
	for i, path := range slices.Concat(r.Paths, r.Globbed) {
		var err error
		switch named := i < len(r.Paths); {
		case path != Stdin && isDirectory(path):
			err = r.addDirectory(path)
		case named || HasManifestName(path):
			err = r.addFile(path, named)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// objectHeader tells a manifest that does not parse from any other file that does not.
var objectHeader = lazyregexp.New(`\b(apiVersion["']?\s*:|kind["']?\s*:\s*["']?[A-Z])`)

// addFile passes over a file that holds no objects, such as a chart's values, unless the user named it.
func (r *reader) addFile(path string, named bool) error {
	r.account.Files++
	if err := r.spare(path); err != nil {
		return inFile(path, err)
	}
	if setAside, err := r.setAsideForKustomize(path); setAside || err != nil {
		return err
	}
	text, err := readText(path, r.Stdin, maxFileBytes)
	if err != nil {
		return inFile(path, err)
	}
	if len(bytes.TrimSpace(text)) == 0 && path != Stdin {
		r.leaveOut("the file "+path, "it is empty", "If a command was to write it, see whether that failed.")
	} else if inChart(path) && templateAction().Match(text) {
		return inFile(path, errors.New("it is a chart's template, and no manifest yet; "+renderHint(path)))
	}
	switch err = r.addText(path, text); {
	case err == nil:
	case errors.Is(err, errAliases):
	case errors.Is(err, errNotObjects) && !named:
		err = nil
	case !named && !objectHeader().Match(text):
		r.account.Unrelated++
		err = nil
	case templateAction().Match(text):
		err = fmt.Errorf("%w. If it is a chart's template, %s", err, renderHint(path))
	}
	return inFile(path, err)
}

// DisplayName is how a path reads in a message.
func DisplayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", DisplayName(path), err)
}

// maxFileBytes is well above a snapshot of the largest supported cluster.
const maxFileBytes = 1 << 30
