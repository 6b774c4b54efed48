package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// componentFile lists the patches of a namespace, as a kustomize component.
const componentFile = "kustomization.yaml"

// patchDirectory is the directory of --patches, which has a directory for each namespace. Its methods do nothing if
// the path is empty.
type patchDirectory struct {
	path string
	// patched counts the workloads that got patches, and noted those that got a note instead.
	patched, noted int
	err            error
}

// checkFree returns an error if a file that the workloads may get exists already. It is called before the long work.
func (d *patchDirectory) checkFree(workloads []snapshot.Object) error {
	if d.path == "" {
		return nil
	}
	for _, w := range workloads {
		stem := fileStem(w.ID())
		if len(validation.IsDNS1123Label(w.Namespace)) > 0 || !isFileName(stem) {
			return fmt.Errorf("--patches: %q is not a valid name", w.ID().Title())
		}
		names := []string{
			componentFile, stem + templateSuffix, stem + hpaSuffix, stem + targetSuffix, stem + noteSuffix,
		}
		for _, name := range names {
			path := filepath.Join(d.path, w.Namespace, name)
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("--patches overwrites nothing, and %s exists; name a new directory", path)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("--patches: %w", err)
			}
		}
	}
	return nil
}

// isFileName reports whether a stem has only what a Kubernetes kind and name can have, and so is safe in a path.
func isFileName(stem string) bool {
	kind, name, _ := strings.Cut(stem, "_")
	return len(validation.IsDNS1123Label(kind)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
}

// write writes the files for each workload that has advice. It keeps any error for finish, so that the answer is
// printed all the same.
func (d *patchDirectory) write(facts *snapshot.Index, backtests []report.Backtest) {
	if d.path == "" {
		return
	}
	byNamespace := map[string][]file{}
	for i, b := range backtests {
		if b.Advised() == nil {
			continue
		}
		files := filesFor(facts, &backtests[i])
		byNamespace[b.Namespace] = append(byNamespace[b.Namespace], files...)
		if files[0].isPatch() {
			d.patched++
		} else {
			d.noted++
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		if d.err = writeComponent(filepath.Join(d.path, namespace), byNamespace[namespace]); d.err != nil {
			return
		}
	}
}

// writeComponent writes the files of one namespace. The kustomization comes last, so that a directory which is not
// complete cannot be built.
func writeComponent(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	slices.SortFunc(files, func(x, y file) int { return cmp.Compare(x.name, y.name) })
	var component types.Kustomization
	component.APIVersion, component.Kind = types.ComponentVersion, types.ComponentKind
	for _, f := range files {
		if err := writeNew(filepath.Join(dir, f.name), f.content); err != nil {
			return err
		}
		if f.isPatch() {
			component.Patches = append(component.Patches, types.Patch{Path: f.name, Target: f.target})
		}
	}
	if len(component.Patches) == 0 {
		return nil
	}
	content, err := yaml.Marshal(component)
	if err != nil {
		return err
	}
	return writeNew(filepath.Join(dir, componentFile), content)
}

// writeNew writes a file that must not exist yet.
func writeNew(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}

// finish tells the user what was written, given the error of the run. It returns the error to exit with.
func (d *patchDirectory) finish(runErr error, stderr io.Writer) error {
	say := func(text string) { _, _ = fmt.Fprintln(stderr, report.Printable(text)) }
	switch {
	case d.path == "":
	case errors.Is(runErr, context.Canceled):
		say("The patches were not written, or not all, because the run was interrupted.")
	case d.err != nil:
		return fmt.Errorf("--patches: %w", d.err)
	case d.patched+d.noted > 0:
		say(d.summary())
	case runErr == nil:
		say("No patch was written, because no change is advised.")
	}
	return runErr
}

func (d *patchDirectory) summary() string {
	patched := fmt.Sprintf("Wrote the patches for %s to %s.", words.Count(d.patched, "workload"), d.path)
	noted := fmt.Sprintf("For %s no patch can make the change; %s says where it goes.",
		words.Count(d.noted, "workload"), filepath.Join(d.path, "*", "*"+noteSuffix))
	return words.Sentences(words.If(d.patched > 0, patched), words.If(d.noted > 0, noted))
}
