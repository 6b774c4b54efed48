// Package quantity reads Kubernetes quantities that nobody has vetted. The library works out 1e99999999 digit by
// digit, and lets a figure wrap around that does not fit.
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
	mostDigits         = 100
	mostExponentDigits = 3
)

// ErrAbsurd is for a quantity that would take too long to read.
var ErrAbsurd = errors.New("a quantity has too many digits, or too large an exponent")

// isAbsurd looks at the number that a text starts with.
func isAbsurd(text []byte) bool {
	skip := func(characters string) (count int) {
		for count < len(text) && strings.IndexByte(characters, text[count]) >= 0 {
			count++
		}
		text = text[count:]
		return count
	}
	skip("+-")
	if skip("0123456789.") > mostDigits {
		return true
	} else if skip("eE") != 1 {
		return false
	}
	skip("+-")
	return skip("0123456789") > mostExponentDigits
}

// Parse is the library's, for any text.
func Parse(text string) (resource.Quantity, error) {
	if isAbsurd([]byte(text)) {
		return resource.Quantity{}, ErrAbsurd
	}
	return resource.ParseQuantity(text)
}

// Decode runs a decoder of JSON whose fields may be quantities. A commit's hash can look like an absurd one, and only
// the decoder knows which fields are quantities. So it first gets a copy in which such values are no numbers.
func Decode[T any](data []byte, into T, decode func([]byte, any) error) error {
	var spoiled []byte
	for rest, more := data, true; more; {
		_, rest, more = bytes.Cut(rest, []byte(":"))
		value := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(rest), []byte(`"`)))
		if !isAbsurd(value) {
			continue
		} else if spoiled == nil {
			spoiled = bytes.Clone(data)
		}
		spoiled[cap(data)-cap(value)] = '?'
	}
	if spoiled != nil {
		if !json.Valid(spoiled) { // it was a bare number
			return ErrAbsurd
		} else if err := decode(spoiled, into); err != nil {
			return err
		}
	}
	return decode(data, into)
}

// Scaled rounds away from zero like the API server, and stops at most, or at its negative.
func Scaled(q resource.Quantity, scale resource.Scale, most int64) int64 {
	if q.IsZero() {
		return 0
	}
	size := math.Abs(q.AsApproximateFloat64()) / math.Pow10(int(scale))
	if size >= float64(most) {
		return int64(q.Sign()) * most
	}
	return q.ScaledValue(scale)
}
