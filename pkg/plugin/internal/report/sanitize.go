package report

import (
	"reflect"
	"strings"
	"unicode"
)

// Printable makes text from a cluster or a file safe to print on a terminal. It replaces line breaks and tabs with
// spaces. It replaces other control characters, and characters that reorder or hide text, with U+FFFD.
func Printable(text string) string {
	if isPlain(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Sanitize applies Printable to the report's strings. It uses reflection, so that a new field cannot be forgotten.
func (r *Report) Sanitize() { sanitize(reflect.ValueOf(r)) }

func sanitize(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() {
			v.SetString(Printable(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			sanitize(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			sanitize(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				sanitize(field)
			}
		}
	default:
	}
}

func isPlain(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}
