package read

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

var (
	namePattern = lazyregexp.New(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
	agePattern  = lazyregexp.New(`^(?:(\d{1,2})y)?(?:(\d{1,4})d)?(?:(\d{1,3})h)?(?:(\d{1,3})m)?(?:(\d{1,3})s)?$`)
)

func isName(word string) bool { return namePattern().MatchString(word) }

var maskPattern = lazyregexp.New(`^[\w.*<>$#-]*([<*]|\.\.\.|[A-Z_]|xxx)[\w.*<>$#-]*$`)

// isMasked reports whether a word looks like a placeholder for a hidden name, such as <app>, api-*** or xxx.
func isMasked(word string) bool {
	return maskPattern().MatchString(word) && word != "<none>" && word != "<unknown>" && !startsWithNumber(word)
}

// mayBeName reports whether a word is a Kubernetes name or a masked name.
func mayBeName(word string) bool { return isName(word) || isMasked(word) }

func isLetters(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isBracketedPercent reports whether a word looks like (42%).
func isBracketedPercent(word string) bool {
	return strings.HasPrefix(word, "(") && percentage(word) != nil
}

// aboveZero returns the amount, or nil if it is zero.
func aboveZero(amount *int64) *int64 {
	if amount == nil || *amount == 0 {
		return nil
	}
	return amount
}

func startsWithDigit(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

func integer(word string) (int, bool) {
	const maxDigits = 9 // Any number of this length fits in an int32.
	if !startsWithDigit(word) || len(word) > maxDigits {
		return 0, false
	}
	n, err := strconv.Atoi(word)
	return n, err == nil
}

// count parses a non-negative integer, or returns nil.
func count(word string) *int32 {
	if n, ok := integer(word); ok {
		return new(int32(n))
	}
	return nil
}

// decimal parses a non-negative number. It accepts a decimal comma and a trailing percent sign.
func decimal(word string) (float64, bool) {
	word = strings.Replace(strings.TrimSuffix(word, "%"), ",", ".", 1)
	if !startsWithDigit(word) || strings.Trim(word, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(word, 64)
	return n, err == nil && n < snapshot.MaxFigure
}

// percentage parses 42% or (42%), and returns nil for anything else.
func percentage(word string) *int64 {
	digits, marked := strings.CutSuffix(strings.Trim(word, "(),"), "%")
	if n, ok := integer(digits); ok && marked {
		return new(int64(n))
	}
	return nil
}

// age parses an age as kubectl prints it, such as 5m27s or 2d3h. The result is at least a second, because zero means
// unknown.
func age(word string) (time.Duration, bool) {
	match := agePattern().FindStringSubmatch(word)
	if match == nil || word == "" {
		return 0, false
	}
	var total time.Duration
	for i, unit := range []time.Duration{365 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second} {
		n, _ := integer(match[i+1])
		total += time.Duration(n) * unit
	}
	return max(total, time.Second), true
}

var quantityPattern = lazyregexp.New(`^(\d{1,18}(\.\d{1,9})?|\.\d{1,9})([numkMGT]|[KMGT]i)?$`)

// quantity parses a Kubernetes quantity in its usual notation, and returns nil for anything else.
func quantity(word string) *resource.Quantity {
	word = strings.Replace(word, ",", ".", 1)
	if !quantityPattern().MatchString(word) {
		return nil
	}
	q, err := resource.ParseQuantity(word)
	if err != nil {
		return nil
	}
	return &q
}

// usagePattern also accepts a minus sign, and the many digits of a counter that has wrapped around. Whether such a
// sample is valid is decided later.
var usagePattern = lazyregexp.New(`^-?(\d{1,20}([.,]\d{1,9})?|[.,]\d{1,9})[num]?$`)

// parseUsage parses a measured amount of CPU, such as 250m or 11757954n. It reports false for anything else.
func parseUsage(word string) (snapshot.ContainerUsage, bool) {
	if !usagePattern().MatchString(word) {
		return snapshot.ContainerUsage{}, false
	}
	q, err := resource.ParseQuantity(strings.Replace(word, ",", ".", 1))
	return convert.ContainerUsage("", corev1.ResourceList{corev1.ResourceCPU: q}), err == nil
}

// startsWithNumber reports whether a word starts with a digit, or with a minus sign and a digit.
func startsWithNumber(word string) bool { return startsWithDigit(strings.TrimPrefix(word, "-")) }

var bytesCell = lazyregexp.New(`^\d{1,9}[KMG]i$`)

// parseBytes parses an amount with a binary unit, such as 128Mi, and returns nil for anything else.
func parseBytes(word string) *int64 {
	if !bytesCell().MatchString(word) {
		return nil
	}
	return new(min(quantity(word).Value(), snapshot.MaxThousandths/1000))
}

// thousandths parses a quantity into thousandths, such as millicores. It returns nil if the word is not a quantity, or
// is larger than a snapshot may hold.
func thousandths(word string) *int64 {
	if q := quantity(word); q != nil && q.CmpInt64(snapshot.MaxFigure/1000) <= 0 {
		return new(q.MilliValue())
	}
	return nil
}
