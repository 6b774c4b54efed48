package setting

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// value gives access to one field of Change, whatever the field's type.
type value interface {
	isSet(*Change) bool
	// set parses the text into the field. It fails if the field is set already.
	set(c *Change, key, text string) error
	// number returns the value as a bare number.
	number(*Change) string
	// format returns the value as it is written in --what-if.
	format(*Change) string
	// describe returns the value in words, such as "a request of 200m".
	describe(*Change) string
	// applyTo writes the value to the HPA, if it is a plain field of the HPA's spec.
	applyTo(*snapshot.HPA, *Change)
}

// field implements value for a field of type *T.
type field[T int32 | int64 | float64 | snapshot.Seconds] struct {
	// in returns the address of the field in a Change.
	in func(*Change) **T
	// parse returns nil if the text is not valid.
	parse func(string) *T
	// wants describes a valid text, for the error message.
	wants string
	// unit follows the number in --what-if.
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
		return fmt.Errorf("%s must be %s", key, f.wants)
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
