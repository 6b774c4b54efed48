package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"

	goyaml "go.yaml.in/yaml/v3"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// document is one value from a file, converted to JSON, together with its position in the file.
type document struct {
	data json.RawMessage
	snapshot.Place
	// node is the parsed YAML, or nil if the line numbers within the document are unknown. Adding linesBefore to a
	// node's line gives the line in the file.
	node        *goyaml.Node
	linesBefore int
	// written, if set, overrides the positions in node. It is used for the output of kustomize.
	written *snapshot.Written
	// keepsFields is true if the line of any field may be asked for later, which keeps node in memory.
	keepsFields bool
}

// maxLocatedJSON is the size of the largest JSON document that gets line numbers. The limit avoids parsing a large
// cluster dump twice.
const maxLocatedJSON = 1 << 20

// withLineNumbers finds the line numbers within a JSON document from a file, by parsing it as YAML.
func (d document) withLineNumbers() document {
	wanted := d.node == nil && d.written == nil && d.File != "" && len(d.data) <= maxLocatedJSON &&
		bytes.Contains(d.data, []byte(`"metadata"`)) // This excludes saved snapshots, which have no such key.
	var root goyaml.Node
	if wanted && goyaml.Unmarshal(d.data, &root) == nil {
		d.node = root.Content[0]
		d.linesBefore = d.Line - 1
	}
	return d
}

// below returns the position of the value at a path of keys and indexes. The result has no data.
func (d document) below(path ...string) document {
	for _, key := range path {
		d.node = child(d.node, key)
		if d.node != nil {
			d.Line = d.linesBefore + d.node.Line
		}
	}
	d.data = nil
	return d
}

// writtenAt returns the position of the document, and of the resources of each container below the path.
func (d document) writtenAt(path []string) snapshot.Written {
	if d.written != nil {
		return *d.written
	}
	written := snapshot.Written{Place: d.Place, Containers: map[string]snapshot.WrittenResources{}}
	if d.keepsFields {
		located := d.below()
		written.Locate = func(field snapshot.Field) snapshot.Place {
			place, _ := located.find(field)
			return place
		}
	}
	for name, container := range containersIn(d.below(path...).node) {
		line := container.Line
		if i := keyIndex(container, "resources"); i >= 0 {
			line = container.Content[i].Line
		}
		cpuLine := func(list string) int {
			if amount := child(child(child(container, "resources"), list), snapshot.CPU); amount != nil {
				return d.linesBefore + amount.Line
			}
			return 0
		}
		written.Containers[name] = snapshot.WrittenResources{
			Place:       snapshot.Place{File: d.File, Line: d.linesBefore + line},
			RequestLine: cpuLine("requests"),
			LimitLine:   cpuLine("limits"),
		}
	}
	return written
}

// find returns the line and the value of a field. If the document lacks the field, it returns the line of the nearest
// field above it, and no value.
func (d document) find(field snapshot.Field) (snapshot.Place, *goyaml.Node) {
	place, node := d.Place, d.node
	if field.Container != "" {
		node = containersIn(d.node)[field.Container]
		if node != nil {
			place.Line = d.linesBefore + node.Line
		}
	}
	for _, key := range field.Path {
		line := 0
		if i := keyIndex(node, key); i >= 0 {
			line = node.Content[i].Line
		}
		node = child(node, key)
		if node != nil {
			place.Line = d.linesBefore + cmp.Or(line, node.Line)
		}
	}
	return place, node
}

// containersIn returns the containers at any depth below a node, by name. It does not follow aliases, so it cannot
// loop.
func containersIn(node *goyaml.Node) map[string]*goyaml.Node {
	found := map[string]*goyaml.Node{}
	var search func(*goyaml.Node)
	search = func(node *goyaml.Node) {
		for _, key := range []string{"initContainers", "containers"} {
			if list := child(node, key); list != nil {
				for _, container := range list.Content {
					found[textOf(child(container, "name"))] = container
				}
			}
		}
		for _, inner := range node.Content {
			search(inner)
		}
	}
	if node != nil {
		search(node)
	}
	return found
}

// child returns the value for a key of a mapping, or the item at an index of a sequence. It returns nil if there is
// none.
func child(node *goyaml.Node, key string) *goyaml.Node {
	if node != nil && node.Kind == goyaml.SequenceNode {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i]
		}
	} else if i := keyIndex(node, key); i >= 0 {
		return node.Content[i+1]
	}
	return nil
}

// keyIndex returns the index of a key in a mapping node's Content, or -1.
func keyIndex(node *goyaml.Node, key string) int {
	for i := 0; node != nil && node.Kind == goyaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func textOf(node *goyaml.Node) string {
	if node == nil {
		return ""
	}
	return node.Value
}
