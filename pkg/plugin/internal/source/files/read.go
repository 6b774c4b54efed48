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

// maxFileBytes limits the size of one file. It is well above the size of a snapshot of the largest supported cluster.
const maxFileBytes = 1 << 30

// Input specifies what Read reads.
type Input struct {
	// Paths are the files, directories and Stdin that the user named. Globbed are paths that came from a shell glob, so
	// they may include files that are not manifests.
	Paths, Globbed []string
	Recursive      bool
	// Kustomization is a directory to build with kustomize. If it is set, the paths are not read.
	Kustomization string
	// Timeout limits the wait for each remote base of the kustomization.
	Timeout time.Duration
	Stdin   io.Reader
	// Namespace is the default for objects that do not specify one.
	Namespace string
	Given     snapshot.Given
	// SavePath is the file that --save will write, if any. Reading that file is an error, because it would be
	// overwritten.
	SavePath string
	// ToApply is true if the files are about to be applied. Each object is then a manifest, even if it was exported
	// with its status, and the line of each of its fields can be looked up.
	ToApply bool
}

// reader holds the state of one call to Read.
type reader struct {
	Input
	*Collector
	// kustomizations caches the kustomization of each directory by absolute path. The value is nil for a directory
	// without one.
	kustomizations map[string]*kustomization
}

// Read reads the input into one snapshot.
func Read(in Input) (*snapshot.Snapshot, error) {
	r := &reader{in, NewCollector(in.Namespace, in.Given), map[string]*kustomization{}}
	r.toApply = in.ToApply
	if err := r.addAll(); err != nil {
		return nil, err
	}
	s, err := r.Snapshot()
	if err != nil || r.saved != nil {
		return s, err
	}
	s.Gaps = r.gaps
	s.Input = &r.summary
	if !r.Empty() || in.ToApply && r.UsedAny() {
		return s, nil
	}
	names := DisplayName(strings.Join(slices.Concat(in.Paths, in.Globbed), ", ") + in.Kustomization)
	if unchecked := Unchecked(s); unchecked != "" {
		return nil, fmt.Errorf("nothing in %s could be checked. %s", names, unchecked)
	}
	if in.ToApply {
		return nil, fmt.Errorf("%s holds no workload, autoscaler, quota or LimitRange to compare", names)
	}
	return nil, fmt.Errorf("%s holds no snapshot, pod, workload, HPA, node or metrics", names)
}

// Unchecked returns a few sentences, for use in an error, about the parts of the input that were not checked. It
// returns "" if everything was checked.
func Unchecked(s *snapshot.Snapshot) string {
	const maxSentences = 4
	var sentences []string
	for _, gap := range s.Unchecked(words.List) {
		sentences = append(sentences, words.Unknown(gap.What, gap.Why, gap.Next))
	}
	return strings.Join(sentences[:min(len(sentences), maxSentences)], " ")
}

func (r *reader) addAll() error {
	if r.Kustomization != "" {
		return r.build(r.Kustomization)
	}
	for i, path := range slices.Concat(r.Paths, r.Globbed) {
		var err error
		named := i < len(r.Paths)
		switch {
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

// objectHeader matches an apiVersion or a kind. It distinguishes a broken manifest from an unrelated file that does not
// parse.
var objectHeader = lazyregexp.New(`\b(apiVersion["']?\s*:|kind["']?\s*:\s*["']?[A-Z])`)

// addFile reads one file. A file that holds no Kubernetes objects, such as a chart's values, is skipped, unless named
// is true because the user asked for that file explicitly.
func (r *reader) addFile(path string, named bool) error {
	r.summary.Files++
	if err := r.checkNotSaveTarget(path); err != nil {
		return readError(path, err)
	}
	if skipped, err := r.skipKustomizeFile(path); skipped || err != nil {
		return err
	}
	text, err := readText(path, r.Stdin, maxFileBytes)
	if err != nil {
		return readError(path, err)
	}
	if len(bytes.TrimSpace(text)) == 0 && path != Stdin {
		r.addGap("the file "+path, "it is empty", "If a command should have written it, check whether that failed.")
	} else if inChart(path) && templateAction().Match(text) {
		return readError(path, errors.New("it is a chart's template, not a manifest; "+renderHint(path)))
	}
	err = r.addText(path, text)
	switch {
	case err == nil:
	case errors.Is(err, errAliases):
	case errors.Is(err, errNotObjects) && !named:
		err = nil
	case !named && !objectHeader().Match(text):
		r.summary.Unrelated++
		err = nil
	case templateAction().Match(text):
		err = fmt.Errorf("%w. If it is a chart's template, %s", err, renderHint(path))
	}
	return readError(path, err)
}

// DisplayName returns the name to use for a path in a message.
func DisplayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// readError adds the file's name to an error. It returns nil if err is nil.
func readError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", DisplayName(path), err)
}
