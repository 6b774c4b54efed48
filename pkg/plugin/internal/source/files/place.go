package files

import (
	"bytes"
	"encoding/json"
	"strconv"

	goyaml "go.yaml.in/yaml/v3"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// document is one value of a file, as JSON, and where it is written.
type document struct {
	data json.RawMessage
	snapshot.Place
	// node is nil where the lines within it are not known. linesBefore turns its lines into the file's.
	node        *goyaml.Node
	linesBefore int
	// written, unless nil, takes the place of what the node tells.
	written *snapshot.Written
}

// maxLocatedJSON keeps a cluster's dump from being parsed twice for its lines.
const maxLocatedJSON = 1 << 20

// located gives the JSON of objects in a file its lines, by reading it as YAML.
func (d document) located() document {
	wanted := d.node == nil && d.written == nil && d.File != "" && len(d.data) <= maxLocatedJSON &&
		bytes.Contains(d.data, []byte(`"metadata"`)) // which no snapshot has
	var root goyaml.Node
	if wanted && goyaml.Unmarshal(d.data, &root) == nil {
		d.node, d.linesBefore = root.Content[0], d.Line-1
	}
	return d
}

// below is the part at a path of keys and indexes. It has no data.
func (d document) below(path ...string) document {
	for _, key := range path {
		if d.node = child(d.node, key); d.node != nil {
			d.Line = d.linesBefore + d.node.Line
		}
	}
	d.data = nil
	return d
}

// writtenAt has the containers that are below a path.
func (d document) writtenAt(path []string) snapshot.Written {
	if d.written != nil {
		return *d.written
	}
	written := snapshot.Written{Place: d.Place, Containers: map[string]snapshot.WrittenResources{}}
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

// containersIn finds them at any depth, by name. It follows no alias on the way, so it ends.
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

// child is the value of a key, or the item at an index. It is nil if there is none.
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
