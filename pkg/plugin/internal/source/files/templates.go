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

// podTemplate is one that a custom kind keeps at a path of its own.
type podTemplate struct {
	data     json.RawMessage
	path     []string
	replicas *int32
	// labels are the path with names for indexes. suffix is made of them, to tell an object's templates apart.
	labels []string
	suffix string
}

// maxTemplateDepth is twice that of the deepest kind that is known.
const maxTemplateDepth = 16

// podTemplatesIn returns all of an object's, or none if one is only a part that its operator completes.
func podTemplatesIn(object json.RawMessage) []podTemplate {
	var top struct {
		Spec     json.RawMessage `json:"spec"`
		Template json.RawMessage `json:"template"`
	}
	_ = json.Unmarshal(object, &top)
	at := func(key string, data json.RawMessage) podTemplate {
		return podTemplate{data: data, path: []string{key}, labels: []string{key}}
	}
	found := slices.Concat(at("spec", top.Spec).search(), at("template", top.Template).search())
	if slices.ContainsFunc(found, func(t podTemplate) bool { return !t.isWhole() }) {
		return nil
	}
	for i, t := range found {
		for depth, label := range t.labels {
			differs := func(other podTemplate) bool {
				return depth >= len(other.labels) || other.labels[depth] != label
			}
			if slices.ContainsFunc(found, differs) && label != "template" && label != "spec" {
				found[i].suffix += "." + strings.ToLower(label)
			}
		}
	}
	return found
}

// images has one for each container, or is empty for what is no pod template.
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

func (t podTemplate) isWhole() bool { return !slices.Contains(t.images(), "") }

func (t podTemplate) search() (found []podTemplate) {
	if len(t.path) > maxTemplateDepth || !bytes.Contains(t.data, []byte(`"containers"`)) {
		return nil
	}
	if strings.Contains(strings.ToLower(t.path[len(t.path)-1]), "template") && len(t.images()) > 0 {
		return []podTemplate{t}
	}
	into := func(key, label string, data json.RawMessage) {
		inner := podTemplate{data: data, replicas: t.replicas}
		inner.path, inner.labels = append(slices.Clip(t.path), key), append(slices.Clip(t.labels), label)
		found = append(found, inner.search()...)
	}
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	_, _ = json.Unmarshal(t.data, &items), json.Unmarshal(t.data, &fields) // it is one of the two, at most
	for i, item := range items {
		var named struct{ Name, GroupName string }
		_ = json.Unmarshal(item, &named)
		into(strconv.Itoa(i), cmp.Or(named.Name, named.GroupName, strconv.Itoa(i)), item)
	}
	var replicas int32
	if json.Unmarshal(fields["replicas"], &replicas) == nil {
		t.replicas = &replicas
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		into(key, key, fields[key])
	}
	return found
}
