package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// podTemplate is a pod template that a custom resource keeps somewhere other than in the usual place, or a value that
// is being searched for one.
type podTemplate struct {
	data     json.RawMessage
	path     []string
	replicas *int32
	// namedPath is like path, but has the name of a list item instead of its index.
	namedPath []string
	// suffix is appended to the object's name to distinguish its templates. It consists of the segments of namedPath
	// that differ between them.
	suffix string
}

// maxTemplateDepth limits the search. It is twice the depth of the most deeply nested template in any known kind.
const maxTemplateDepth = 16

// podTemplatesIn returns all pod templates in an object. It returns none if any container lacks an image, because such
// a template is only a fragment that the operator completes.
func podTemplatesIn(object json.RawMessage) []podTemplate {
	var top struct {
		Spec     json.RawMessage `json:"spec"`
		Template json.RawMessage `json:"template"`
	}
	_ = json.Unmarshal(object, &top)
	at := func(key string, data json.RawMessage) podTemplate {
		return podTemplate{data: data, path: []string{key}, namedPath: []string{key}}
	}
	found := slices.Concat(at("spec", top.Spec).search(), at("template", top.Template).search())
	if slices.ContainsFunc(found, func(t podTemplate) bool { return !t.isComplete() }) {
		return nil
	}
	for i, t := range found {
		for depth, segment := range t.namedPath {
			differs := func(other podTemplate) bool {
				return depth >= len(other.namedPath) || other.namedPath[depth] != segment
			}
			if slices.ContainsFunc(found, differs) && segment != "template" && segment != "spec" {
				found[i].suffix += "." + strings.ToLower(segment)
			}
		}
	}
	return found
}

// images returns the image of each container. The result is empty if t is not a pod template.
func (t podTemplate) images() (images []string) {
	var template struct {
		Spec struct{ Containers []struct{ Image string } }
	}
	_ = json.Unmarshal(t.data, &template)
	for _, container := range template.Spec.Containers {
		images = append(images, container.Image)
	}
	return images
}

func (t podTemplate) isComplete() bool { return !slices.Contains(t.images(), "") }

// search returns the pod templates at or below t. Each gets the replicas field of the nearest enclosing object that has
// one.
func (t podTemplate) search() (found []podTemplate) {
	if len(t.path) > maxTemplateDepth || !bytes.Contains(t.data, []byte(`"containers"`)) {
		return nil
	}
	if strings.Contains(strings.ToLower(t.path[len(t.path)-1]), "template") && len(t.images()) > 0 {
		return []podTemplate{t}
	}
	descend := func(key, segment string, data json.RawMessage) {
		inner := podTemplate{data: data, replicas: t.replicas}
		inner.path = append(slices.Clip(t.path), key)
		inner.namedPath = append(slices.Clip(t.namedPath), segment)
		found = append(found, inner.search()...)
	}
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	// At most one of these succeeds, depending on whether the value is a list or an object.
	_ = json.Unmarshal(t.data, &items)
	_ = json.Unmarshal(t.data, &fields)
	for i, item := range items {
		var named struct{ Name, GroupName string }
		_ = json.Unmarshal(item, &named)
		descend(strconv.Itoa(i), cmp.Or(named.Name, named.GroupName, strconv.Itoa(i)), item)
	}
	var replicas int32
	if json.Unmarshal(fields["replicas"], &replicas) == nil {
		t.replicas = &replicas
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		descend(key, key, fields[key])
	}
	return found
}
