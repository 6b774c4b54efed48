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
		return fmt.Errorf("-k needs a directory with a kustomization.yaml, and %s is none; -f reads manifests", dir)
	}
	resources, err := r.runKustomize(root)
	if err != nil && strings.Contains(err.Error(), "--enable-helm") {
		return fmt.Errorf("cannot build %s: it has a chart, for which the plugin runs no helm; use: "+
			"kubectl kustomize --enable-helm %s | kubectl cpuwhy pod -f -", dir, shellquote.Join(dir))
	} else if err != nil {
		return fmt.Errorf("cannot build %s: %s", dir, withoutQuotedInput(err.Error()))
	}
	bases := origins{snapshot.Place{File: root, Line: 1}, map[string][]document{}}
	for _, built := range resources {
		d := document{written: bases.of(built)}
		if d.data, err = built.MarshalJSON(); err == nil {
			d.Place = d.written.Place
			err = r.addDocument(d)
		}
		if err != nil {
			return fmt.Errorf("cannot read what %s makes of %s: %w", dir, d.File, err)
		}
	}
	r.account.Files = max(len(bases.documents), 1)
	return nil
}

// quotedInput is where an error of kustomize begins to repeat a file's content, which may be a Secret's.
var quotedInput = lazyregexp.New(`(?s)(literal sources|line \[\d| with config:|node contents:|\[patch:|map\[\w|\n).*`)

func withoutQuotedInput(message string) string {
	kept := strings.TrimRight(quotedInput().ReplaceAllString(message, ""), ": ")
	switch {
	case strings.Contains(message, "invalid literal source"):
		kept += ": a generator has a literal that is not of the form key=value"
	case len(kept) < len(strings.TrimSpace(message)):
		kept += `; "kubectl kustomize" prints the rest, which quotes the files`
	}
	return redact.Text(kept)
}

// runKustomize gives up on a remote base that does not answer. Kustomize takes no deadline, so it is left running.
func (r *reader) runKustomize(root string) ([]*resource.Resource, error) {
	deadline := time.NewTimer(r.Timeout)
	deadline.Stop()
	disk := &tracingDisk{FileSystem: filesys.MakeFsOnDisk(), root: root, input: r.Input, deadline: deadline}
	var resources []*resource.Resource
	done := make(chan error, 1)
	go func() {
		var err error
		resources, err = kustomize(disk)
		done <- err
	}()
	select {
	case err := <-done:
		return resources, err
	case <-deadline.C:
		return nil, fmt.Errorf("a remote base gave no answer within %s; --request-timeout sets that", r.Timeout)
	}
}

func kustomize(disk *tracingDisk) (_ []*resource.Resource, err error) {
	defer func() {
		if failure := recover(); failure != nil { // it trusts the shape of what it patches
			err = fmt.Errorf("kustomize failed: %v", failure)
		}
	}()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, filepath.Dir(disk.root))
	if err != nil {
		return nil, cmp.Or(disk.refusal, err)
	}
	return built.Resources(), nil
}

// origins find where built objects are written.
type origins struct {
	// root stands for whatever a patch, a generator or a remote base has made.
	root      snapshot.Place
	documents map[string][]document
}

func (o origins) of(built *resource.Resource) *snapshot.Written {
	base := o.baseOf(built)
	written, before := base.writtenAt(nil), containersIn(base.node)
	for name, container := range containersIn(built.YNode()) {
		if was := before[name]; was == nil || !reflect.DeepEqual(resourcesOf(was), resourcesOf(container)) {
			written.Containers[name] = snapshot.WrittenResources{Place: o.root}
		}
	}
	return &written
}

func resourcesOf(container *goyaml.Node) (resources map[string]map[string]string) {
	if node := child(container, "resources"); node != nil {
		_ = node.Decode(&resources) // a field of another shape, such as claims, is left out
	}
	return resources
}

// baseOf is the document of the same kind with the longest name that is part of the built one, which may have a
// prefix and a suffix.
func (o origins) baseOf(built *resource.Resource) document {
	origin, _ := built.GetOrigin()
	if origin == nil || origin.Repo != "" || origin.Path == "" {
		return document{Place: o.root}
	}
	name := func(d document) string { return textOf(child(child(d.node, "metadata"), "name")) }
	candidates := slices.DeleteFunc(slices.Clone(o.in(filepath.Join(filepath.Dir(o.root.File), origin.Path))),
		func(d document) bool {
			return textOf(child(d.node, "kind")) != built.GetKind() || !strings.Contains(built.GetName(), name(d))
		})
	if len(candidates) == 0 {
		return document{Place: o.root}
	}
	return slices.MaxFunc(candidates, func(x, y document) int { return len(name(x)) - len(name(y)) })
}

func (o origins) in(path string) []document {
	if _, known := o.documents[path]; !known {
		o.documents[path] = nil
		text, _ := readText(path, nil, maxYAMLBytes) // without it the root stands in
		for d, err := range splitYAML(path, text, new(aliasBudget)) {
			if err == nil {
				o.documents[path] = append(o.documents[path], d)
			}
		}
	}
	return o.documents[path]
}
