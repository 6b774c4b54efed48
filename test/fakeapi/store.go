package fakeapi

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// object is a Kubernetes object that the server serves.
type object struct {
	*unstructured.Unstructured
	// typed is the object in its Go type. For a custom resource, it is the unstructured object.
	typed runtime.Object
}

// key returns the key by which lists are sorted, as in etcd.
func (o object) key() string { return o.GetNamespace() + "/" + o.GetName() }

func decodeObjects(documents string) ([]object, error) {
	var objects []object
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(documents), 4096)
	for {
		content := &unstructured.Unstructured{}
		err := decoder.Decode(&content.Object)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if content.Object == nil {
			continue
		}
		next, err := newObject(content)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", content.GetKind(), content.GetName(), err)
		}
		objects = slices.DeleteFunc(objects, func(earlier object) bool {
			return earlier.GroupVersionKind() == next.GroupVersionKind() && earlier.key() == next.key()
		})
		objects = append(objects, next)
	}
	slices.SortStableFunc(objects, func(a, b object) int { return strings.Compare(a.key(), b.key()) })
	return objects, nil
}

// newObject converts the content to its Go type. It rejects unknown fields, so that a typo in a manifest cannot
// silently weaken a test.
func newObject(content *unstructured.Unstructured) (object, error) {
	typed, err := builtIn.New(content.GroupVersionKind())
	if runtime.IsNotRegisteredError(err) {
		return object{content, content}, nil
	}
	const strict = true
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content.Object, typed, strict)
	return object{content, typed}, err
}
