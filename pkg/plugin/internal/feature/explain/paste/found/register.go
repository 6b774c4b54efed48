package found

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Register keeps objects in order, and takes two of one name for the same unless their namespaces differ.
type Register[T any] struct {
	All    []*T
	byKey  map[snapshot.Key]*T
	byName map[string]*T
	keyOf  func(*T) *snapshot.Key
}

// NewRegister is told where an object has its key.
func NewRegister[T any](keyOf func(*T) *snapshot.Key) Register[T] {
	return Register[T]{byKey: map[snapshot.Key]*T{}, byName: map[string]*T{}, keyOf: keyOf}
}

// Find is nil for an unknown object. A known one learns its namespace from the key.
func (r *Register[T]) Find(key snapshot.Key) *T {
	if known := r.byKey[key]; known != nil {
		return known
	}
	known := r.byName[key.Name]
	if known == nil {
		return nil
	}
	knownKey := r.keyOf(known)
	if key.Namespace != "" && knownKey.Namespace != "" && knownKey.Namespace != key.Namespace {
		return nil
	}
	knownKey.Namespace = cmp.Or(knownKey.Namespace, key.Namespace)
	return known
}

// Get adds the object if it is new. One without a name always is.
func (r *Register[T]) Get(key snapshot.Key) *T {
	if known := r.Find(key); known != nil && key.Name != "" {
		return known
	}
	object := new(T)
	*r.keyOf(object) = key
	r.All, r.byKey[key], r.byName[key.Name] = append(r.All, object), object, cmp.Or(r.byName[key.Name], object)
	return object
}
