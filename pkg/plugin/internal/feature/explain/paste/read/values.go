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

// isMasked is true of what people put in place of a name that they hide.
func isMasked(word string) bool {
	return maskPattern().MatchString(word) && word != "<none>" && word != "<unknown>" && !isSigned(word)
}

// mayBeName is true of a name, and of what hides one.
func mayBeName(word string) bool { return isName(word) || isMasked(word) }

func isLetters(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isShare is true of (42%).
func isShare(word string) bool { return strings.HasPrefix(word, "(") && percentage(word) != nil }

func isDigit(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

func integer(word string) (int, bool) {
	if !isDigit(word) || len(word) > 9 {
		return 0, false
	}
	n, err := strconv.Atoi(word)
	return n, err == nil
}

func count(word string) *int32 {
	if n, ok := integer(word); ok {
		return new(int32(n))
	}
	return nil
}

// decimal takes a comma for a point, and a trailing percent sign.
func decimal(word string) (float64, bool) {
	word = strings.Replace(strings.TrimSuffix(word, "%"), ",", ".", 1)
	if !isDigit(word) || strings.Trim(word, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(word, 64)
	return n, err == nil && n < snapshot.MaxFigure
}

// percentage reads 42% or (42%).
func percentage(word string) *int64 {
	digits, marked := strings.CutSuffix(strings.Trim(word, "(),"), "%")
	if n, ok := integer(digits); ok && marked {
		return new(int64(n))
	}
	return nil
}

// age reads 5m27s or 2d3h. A paste has no clock, so its times count back from the snapshot's.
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

// quantity is nil for anything that is not plainly one.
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

// usePattern takes a sign, and a wrapped counter's digits. Whether such a use can be true is judged later.
var usePattern = lazyregexp.New(`^-?(\d{1,20}([.,]\d{1,9})?|[.,]\d{1,9})[num]?$`)

// useOf reads a measured amount of CPU. It reports false for anything that is not plainly one.
func useOf(word string) (snapshot.ContainerUsage, bool) {
	if !usePattern().MatchString(word) {
		return snapshot.ContainerUsage{}, false
	}
	q, err := resource.ParseQuantity(strings.Replace(word, ",", ".", 1))
	return convert.ContainerUsage("", corev1.ResourceList{corev1.ResourceCPU: q}), err == nil
}

// isSigned is true of a word that starts with a digit, or with a minus and a digit.
func isSigned(word string) bool { return isDigit(strings.TrimPrefix(word, "-")) }

// bytesOf is nil for anything but an amount with a binary unit.
func bytesOf(word string) *int64 {
	if !bytesCell().MatchString(word) {
		return nil
	}
	return new(min(quantity(word).Value(), snapshot.MaxThousandths/1000))
}

var bytesCell = lazyregexp.New(`^\d{1,9}[KMG]i$`)

// thousandths is nil too for a figure beyond what a snapshot may hold.
func thousandths(word string) *int64 {
	if q := quantity(word); q != nil && q.CmpInt64(snapshot.MaxFigure/1000) <= 0 {
		return new(q.MilliValue())
	}
	return nil
}
