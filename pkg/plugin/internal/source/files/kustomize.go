package files

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// build reads what "kubectl apply -k" would apply.
func (r *reader) build(dir string) error {
	root := kustomizationFile(dir)
	if root == "" {
		return fmt.Errorf("-k needs a directory with a kustomization.yaml, and %s is not one; -f reads manifests", dir)
	}
	fileSystem := &kustomizeFS{FileSystem: filesys.MakeFsOnDisk(), root: root, input: r.Input}
	resources, err := r.runKustomize(fileSystem)
	if err != nil && strings.Contains(err.Error(), "--enable-helm") {
		return fmt.Errorf("cannot build %s: it has a chart, and the plugin does not run helm; use: "+
			"kubectl kustomize --enable-helm %s | kubectl cpuwhy pod -f -", dir, shellquote.Join(dir))
	}
	if err != nil {
		return fmt.Errorf("cannot build %s: %s", dir, withoutQuotedInput(err.Error()))
	}
	locator := sourceLocator{snapshot.Place{File: root, Line: 1}, map[string][]document{}, fileSystem.paths}
	for _, built := range resources {
		d := document{written: locator.locate(built)}
		if r.ToApply {
			d.written.Locate = func(field snapshot.Field) snapshot.Place { return locator.locateField(built, field) }
		}
		d.data, err = built.MarshalJSON()
		if err == nil {
			d.Place = d.written.Place
			err = r.addDocument(d)
		}
		if err != nil {
			return fmt.Errorf("cannot read what %s builds from %s: %w", dir, d.File, err)
		}
	}
	r.summary.Files = max(len(locator.documents), 1)
	return nil
}

// quotedInput matches the part of a kustomize error that quotes a file's content, which may belong to a Secret.
var quotedInput = lazyregexp.New(`(?s)(literal sources|line \[\d| with config:|node contents:|\[patch:|map\[\w|\n).*`)

func withoutQuotedInput(message string) string {
	kept := strings.TrimRight(quotedInput().ReplaceAllString(message, ""), ": ")
	switch {
	case strings.Contains(message, "invalid literal source"):
		kept += ": a generator has a literal that is not of the form key=value"
	case len(kept) < len(strings.TrimSpace(message)):
		kept += `; "kubectl kustomize" prints the full error, which quotes the files`
	}
	return redact.Text(kept)
}

// runKustomize builds a kustomization, and gives up if a remote base does not answer in time. Kustomize cannot be
// canceled, so its goroutine is then left running.
func (r *reader) runKustomize(fileSystem *kustomizeFS) ([]*resource.Resource, error) {
	deadline := time.NewTimer(r.Timeout)
	deadline.Stop()
	fileSystem.deadline = deadline
	var resources []*resource.Resource
	done := make(chan error, 1)
	go func() {
		var err error
		resources, err = kustomize(fileSystem)
		done <- err
	}()
	select {
	case err := <-done:
		return resources, err
	case <-deadline.C:
		return nil, fmt.Errorf("a remote base gave no answer within %s; --request-timeout sets that", r.Timeout)
	}
}

func kustomize(fileSystem *kustomizeFS) (_ []*resource.Resource, err error) {
	defer func() {
		// Kustomize can panic if an object that it patches has an unexpected shape.
		if failure := recover(); failure != nil {
			err = fmt.Errorf("kustomize failed: %v", failure)
		}
	}()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(fileSystem, filepath.Dir(fileSystem.root))
	if err != nil {
		return nil, cmp.Or(fileSystem.readErr, err)
	}
	return built.Resources(), nil
}
