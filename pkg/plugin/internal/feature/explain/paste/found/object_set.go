package found

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ObjectSet holds objects in the order in which they were added. Pasted text often omits namespaces, so two keys with
// the same name mean the same object unless both have a namespace and these differ.
type ObjectSet[T any] struct {
	All    []*T
	byKey  map[snapshot.Key]*T
	byName map[string]*T
	keyOf  func(*T) *snapshot.Key
}

// NewObjectSet returns an empty set. The function keyOf returns a pointer to an object's key.
func NewObjectSet[T any](keyOf func(*T) *snapshot.Key) ObjectSet[T] {
	return ObjectSet[T]{byKey: map[snapshot.Key]*T{}, byName: map[string]*T{}, keyOf: keyOf}
}

// Find returns the object with that key, or nil. If the object has no namespace yet, it gets the key's namespace.
func (s *ObjectSet[T]) Find(key snapshot.Key) *T {
	if known := s.byKey[key]; known != nil {
		return known
	}
	known := s.byName[key.Name]
	if known == nil {
		return nil
	}
	knownKey := s.keyOf(known)
	if key.Namespace != "" && knownKey.Namespace != "" && knownKey.Namespace != key.Namespace {
		return nil
	}
	knownKey.Namespace = cmp.Or(knownKey.Namespace, key.Namespace)
	return known
}

// GetOrAdd returns the object with that key, and adds it if it is new. A key without a name always adds an object.
func (s *ObjectSet[T]) GetOrAdd(key snapshot.Key) *T {
	if known := s.Find(key); known != nil && key.Name != "" {
		return known
	}
	object := new(T)
	*s.keyOf(object) = key
	s.All = append(s.All, object)
	s.byKey[key] = object
	s.byName[key.Name] = cmp.Or(s.byName[key.Name], object)
	return object
}
