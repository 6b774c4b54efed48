// Package quantity parses Kubernetes quantities from untrusted input. The apimachinery library is not safe for that on
// its own: it expands 1e99999999 digit by digit, and silently overflows on a value that does not fit an int64.
package quantity

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	maxDigits         = 100
	maxExponentDigits = 3
)

// errTooLarge is the error for a quantity that would take too long to parse.
var errTooLarge = errors.New("a quantity has too many digits, or too large an exponent")

// isTooLarge reports whether text starts with a number that has too many digits or too large an exponent.
func isTooLarge(text []byte) bool {
	skip := func(characters string) (count int) {
		for count < len(text) && strings.IndexByte(characters, text[count]) >= 0 {
			count++
		}
		text = text[count:]
		return count
	}
	skip("+-")
	if skip("0123456789.") > maxDigits {
		return true
	}
	if skip("eE") != 1 {
		return false
	}
	skip("+-")
	return skip("0123456789") > maxExponentDigits
}

// Parse is like resource.ParseQuantity, but rejects a quantity that would take too long to parse.
func Parse(text string) (resource.Quantity, error) {
	if isTooLarge([]byte(text)) {
		return resource.Quantity{}, errTooLarge
	}
	return resource.ParseQuantity(text)
}

// Decode calls decode on JSON whose fields may be quantities, and rejects a quantity that would take too long to parse.
//
// A string such as a commit hash can look like such a quantity, and only the decoder knows which fields are quantities.
// So the decoder first gets a copy in which each suspect value starts with "?". That copy fails to decode, and quickly,
// if a suspect value is in a quantity field.
func Decode[T any](data []byte, into T, decode func([]byte, any) error) error {
	var masked []byte
	for rest, more := data, true; more; {
		_, rest, more = bytes.Cut(rest, []byte(":"))
		value := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(rest), []byte(`"`)))
		if !isTooLarge(value) {
			continue
		}
		if masked == nil {
			masked = bytes.Clone(data)
		}
		offset := cap(data) - cap(value) // This works because value is a subslice of data.
		masked[offset] = '?'
	}
	if masked != nil {
		if !json.Valid(masked) { // The suspect value was an unquoted number.
			return errTooLarge
		}
		if err := decode(masked, into); err != nil {
			return err
		}
	}
	return decode(data, into)
}

// Scaled returns q in units of 10^scale, rounded away from zero as the API server does. The result is clamped to the
// range from -limit to limit.
func Scaled(q resource.Quantity, scale resource.Scale, limit int64) int64 {
	if q.IsZero() {
		return 0
	}
	size := math.Abs(q.AsApproximateFloat64()) / math.Pow10(int(scale))
	if size >= float64(limit) {
		return int64(q.Sign()) * limit
	}
	return q.ScaledValue(scale)
}
