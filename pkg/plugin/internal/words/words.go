// Package words writes figures and lists as they read in a sentence.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Percent rounds down like kubectl and the HPA, so that 99.6% of a limit never reads as 100%.
// Below 10% it keeps a decimal, where whole numbers would lose too much.
func Percent(percent float64) string {
	const slack = 1e-9 // so that 28.999999999999996 is 29
	switch {
	case percent > 0 && percent < 0.1:
		return "<0.1%"
	case percent < 10:
		return Number(math.Floor(percent*10+slack)/10) + "%"
	}
	return Number(math.Floor(percent+slack)) + "%"
}

// Headroom writes the percent by which a load could grow.
func Headroom(percent float64) string {
	if percent <= 0 {
		return "none"
	}
	return fmt.Sprintf("+%.0f%%", percent)
}

// Number writes up to two decimals, and none that are zero.
func Number(n float64) string {
	return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64)
}

// Bytes writes a size in the binary units of Kubernetes.
func Bytes(bytes float64) string {
	units := []string{" bytes", "Ki", "Mi", "Gi", "Ti"}
	for bytes >= 1024 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return Number(math.Round(bytes*10)/10) + units[0]
}

// Duration writes 45s, 2.5 min, 3 h or 12 days. Minutes are never "m", which means millicores here.
func Duration(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0fs", max(d, 0).Seconds())
	case d < 2*time.Hour:
		return twoDigits(d.Minutes()) + " min"
	case d < 48*time.Hour:
		return twoDigits(d.Hours()) + " h"
	}
	return twoDigits(d.Hours()/24) + " days"
}

// twoDigits keeps a decimal below 10, where a whole number could be off by a fifth.
func twoDigits(n float64) string {
	if n < 10 {
		return Number(math.Round(n*10) / 10)
	}
	return Number(math.Round(n))
}

// Seconds is Duration for a number of seconds.
func Seconds(seconds float64) string {
	return Duration(time.Duration(seconds * float64(time.Second)))
}

// Count writes "1 pod" or "2 pods".
func Count[N int | int32 | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, Pick(n, noun, noun+"s"))
}

// Times writes "once" or "2 times".
func Times(n int) string { return Pick(n, "once", Count(n, "time")) }

// Pick chooses between a singular and a plural.
func Pick[N int | int32 | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List writes "a, b and c", and counts what comes after the third.
func List(items []string) string { return ListOf(items, len(items)) }

// ListOf is List of so many, given all of them or the first four.
func ListOf(items []string, count int) string {
	const most = 3
	if count > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), count-most)
	}
	return All(items, "and")
}

// All writes "a, b or c", however many there are.
func All(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// Sentences joins the parts that are not empty.
func Sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Capitalized starts a sentence.
func Capitalized(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Unknown writes a gap: what is not known, why, and what to do.
func Unknown(what, why, next string) string {
	return Sentences(Capitalized(what)+": "+strings.TrimSuffix(why, ".")+".", next)
}

// If returns the text if the condition holds, and otherwise the empty string.
func If(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
