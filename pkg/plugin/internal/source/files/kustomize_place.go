package files

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// sourceLocator maps the objects that kustomize built back to their positions in the source files.
type sourceLocator struct {
	// root is the position of the root kustomization. It is used for anything that comes from a patch, a generator or a
	// remote base.
	root      snapshot.Place
	documents map[string][]document
	// read are the absolute paths of the files that the build read, in order. The first is the root kustomization.
	read []string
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

// locateField returns the line that gives a field of a built object its value. That is in the last file to be read that
// has the object with that value, which is a patch if there is one. It is the root kustomization if no file has.
func (l sourceLocator) locateField(built *resource.Resource, field snapshot.Field) snapshot.Place {
	base := l.baseOf(built)
	_, value := document{node: built.YNode()}.find(field)
	if place, inBase := base.find(field); value == nil && inBase == nil {
		return place
	}
	for _, path := range slices.Backward(l.read) {
		relative, err := filepath.Rel(filepath.Dir(l.read[0]), path)
		if err != nil || !HasManifestName(path) {
			continue
		}
		for _, d := range l.documentsIn(filepath.Join(filepath.Dir(l.root.File), relative)) {
			sameName := d.objectName() == built.GetName() || d.objectName() == base.objectName()
			if !sameName || d.kind() != built.GetKind() {
				continue
			}
			if place, written := d.find(field); written != nil && value != nil && written.Value == value.Value {
				return place
			}
		}
	}
	return l.root
}

func (d document) kind() string { return textOf(child(d.node, "kind")) }

func (d document) objectName() string { return textOf(child(child(d.node, "metadata"), "name")) }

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
	path := filepath.Join(filepath.Dir(l.root.File), origin.Path)
	candidates := slices.DeleteFunc(slices.Clone(l.documentsIn(path)), func(d document) bool {
		return d.kind() != built.GetKind() || !strings.Contains(built.GetName(), d.objectName())
	})
	if len(candidates) == 0 {
		return document{Place: l.root}
	}
	return slices.MaxFunc(candidates, func(x, y document) int { return len(x.objectName()) - len(y.objectName()) })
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
