package files

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	goyaml "go.yaml.in/yaml/v3"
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
	resources, err := r.runKustomize(root)
	if err != nil && strings.Contains(err.Error(), "--enable-helm") {
		return fmt.Errorf("cannot build %s: it has a chart, and the plugin does not run helm; use: "+
			"kubectl kustomize --enable-helm %s | kubectl cpuwhy pod -f -", dir, shellquote.Join(dir))
	}
	if err != nil {
		return fmt.Errorf("cannot build %s: %s", dir, withoutQuotedInput(err.Error()))
	}
	locator := sourceLocator{snapshot.Place{File: root, Line: 1}, map[string][]document{}}
	for _, built := range resources {
		d := document{written: locator.locate(built)}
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
func (r *reader) runKustomize(root string) ([]*resource.Resource, error) {
	deadline := time.NewTimer(r.Timeout)
	deadline.Stop()
	fileSystem := &kustomizeFS{FileSystem: filesys.MakeFsOnDisk(), root: root, input: r.Input, deadline: deadline}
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

// sourceLocator maps the objects that kustomize built back to their positions in the source files.
type sourceLocator struct {
	// root is the position of the root kustomization. It is used for anything that comes from a patch, a generator or a
	// remote base.
	root      snapshot.Place
	documents map[string][]document
}

// locate returns the position of a built object and of its containers' resources. Resources that differ from those in
// the base are attributed to the root kustomization.
func (l sourceLocator) locate(built *resource.Resource) *snapshot.Written {
	base := l.baseOf(built)
	written := base.writtenAt(nil)
	before := containersIn(base.node)
	for name, container := range containersIn(built.YNode()) {
		original := before[name]
		if original == nil || !reflect.DeepEqual(resourcesOf(original), resourcesOf(container)) {
			written.Containers[name] = snapshot.WrittenResources{Place: l.root}
		}
	}
	return &written
}

func resourcesOf(container *goyaml.Node) (resources map[string]map[string]string) {
	if node := child(container, "resources"); node != nil {
		_ = node.Decode(&resources) // A field with a different shape, such as claims, is skipped.
	}
	return resources
}

// baseOf returns the source document of a built object. Kustomize may have added a prefix and a suffix to the name, so
// this is the document of the same kind with the longest name that is a substring of the built name.
func (l sourceLocator) baseOf(built *resource.Resource) document {
	origin, _ := built.GetOrigin()
	if origin == nil || origin.Repo != "" || origin.Path == "" {
		return document{Place: l.root}
	}
	name := func(d document) string { return textOf(child(child(d.node, "metadata"), "name")) }
	path := filepath.Join(filepath.Dir(l.root.File), origin.Path)
	candidates := slices.DeleteFunc(slices.Clone(l.documentsIn(path)), func(d document) bool {
		return textOf(child(d.node, "kind")) != built.GetKind() || !strings.Contains(built.GetName(), name(d))
	})
	if len(candidates) == 0 {
		return document{Place: l.root}
	}
	return slices.MaxFunc(candidates, func(x, y document) int { return len(name(x)) - len(name(y)) })
}

func (l sourceLocator) documentsIn(path string) []document {
	if _, known := l.documents[path]; !known {
		l.documents[path] = nil
		text, _ := readText(path, nil, maxYAMLBytes) // If the file cannot be read, baseOf falls back to the root.
		for d, err := range splitYAML(path, text, new(aliasBudget)) {
			if err == nil {
				l.documents[path] = append(l.documents[path], d)
			}
		}
	}
	return l.documents[path]
}
