package setting

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// value is a field of Change, whatever its type.
type value interface {
	isSet(*Change) bool
	// set parses the text into the field. It fails if the field is set already.
	set(c *Change, key, text string) error
	// number is the value as a bare number, and format as --what-if takes it.
	number(*Change) string
	format(*Change) string
	describe(*Change) string
	applyTo(*snapshot.HPA, *Change)
}

// field implements value.
type field[T int32 | int64 | float64 | snapshot.Seconds] struct {
	in func(*Change) **T
	// parse returns nil for a text that is not valid. The error then says what the setting wants.
	parse func(string) *T
	wants string
	unit  string
	words func(T) string
	// apply is nil for a setting that is not a plain field of the HPA's spec.
	apply func(*snapshot.HPA, T)
}

func (f field[T]) isSet(c *Change) bool { return *f.in(c) != nil }

func (f field[T]) set(c *Change, key, text string) error {
	if f.isSet(c) {
		return fmt.Errorf("%s is given twice", key)
	}
	parsed := f.parse(text)
	if parsed == nil {
		return fmt.Errorf("%s is %s", key, f.wants)
	}
	*f.in(c) = parsed
	return nil
}

func (f field[T]) number(c *Change) string { return fmt.Sprint(**f.in(c)) }

func (f field[T]) format(c *Change) string { return f.number(c) + f.unit }

func (f field[T]) describe(c *Change) string { return f.words(**f.in(c)) }

func (f field[T]) applyTo(hpa *snapshot.HPA, c *Change) {
	if f.apply != nil {
		f.apply(hpa, **f.in(c))
	}
}
