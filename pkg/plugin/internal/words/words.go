// Package words formats numbers, durations and lists for use in English sentences.
package words

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Percent formats a percentage. It rounds down like kubectl and the HPA, so that 99.6% of a limit never reads as 100%.
// Below 10% it keeps one decimal, because a whole number would be too coarse.
func Percent(percent float64) string {
	const epsilon = 1e-9 // This absorbs floating-point error, so that 28.999999999999996 becomes 29.
	switch {
	case percent > 0 && percent < 0.1:
		return "<0.1%"
	case percent < 10:
		return Number(math.Floor(percent*10+epsilon)/10) + "%"
	}
	return Number(math.Floor(percent+epsilon)) + "%"
}

// Multiple formats a percentage as a multiple, such as "0.72x" for 72.9. The usage against an HPA's target is shown
// this way, because "72%" beside a target of 70% would read as above that target. It rounds down like Percent.
func Multiple(percent float64) string {
	const epsilon = 1e-9
	if percent >= 1000 {
		return Number(math.Floor(percent/100+epsilon)) + "x"
	}
	return fmt.Sprintf("%.2fx", math.Floor(percent+epsilon)/100)
}

// Headroom formats the percentage by which a load could grow, such as "+20%". It returns "none" for zero or less.
func Headroom(percent float64) string {
	if percent <= 0 {
		return "none"
	}
	return fmt.Sprintf("+%.0f%%", percent)
}

// Number formats a number with up to two decimals and no trailing zeros.
func Number(n float64) string {
	return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64)
}

// Spell returns a whole number from zero to ten as a word, and any other number in digits. Spell, Factor and Fraction
// let a check build its documentation from its threshold constants and still read as prose.
func Spell[N int | int32 | int64 | float64](n N) string {
	names := []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	if i := int(n); N(i) == n && i >= 0 && i < len(names) {
		return names[i]
	}
	return fmt.Sprint(n)
}

// Factor formats a multiplier, such as "twice", "five times" or "1.5 times".
func Factor(factor float64) string {
	if factor == 2 {
		return "twice"
	}
	return Spell(factor) + " times"
}

// Fraction formats a ratio, such as "half" or "a quarter". A ratio without such a name becomes a percentage.
func Fraction(part float64) string {
	names := map[float64]string{0.5: "half", 0.25: "a quarter", 0.2: "a fifth", 0.1: "a tenth"}
	return cmp.Or(names[part], Percent(100*part))
}

// Bytes formats a size in the binary units of Kubernetes, such as "1.5Mi".
func Bytes(bytes float64) string {
	units := []string{" bytes", "Ki", "Mi", "Gi", "Ti"}
	for bytes >= 1024 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return Number(math.Round(bytes*10)/10) + units[0]
}

// Duration formats a duration as "45s", "2.5 min", "3 h" or "12 days". It never abbreviates minutes to "m", which would
// read as millicores.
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

// twoDigits rounds to a whole number, but keeps one decimal below 10, where rounding could change the value by a fifth.
func twoDigits(n float64) string {
	if n < 10 {
		return Number(math.Round(n*10) / 10)
	}
	return Number(math.Round(n))
}

// Seconds formats a number of seconds in the same way as Duration.
func Seconds(seconds float64) string {
	return Duration(time.Duration(seconds * float64(time.Second)))
}

// Count returns the number with its noun, such as "1 pod" or "2 pods". The noun must form its plural with "s".
func Count[N int | int32 | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, Pick(n, noun, noun+"s"))
}

// Times formats how often something happened, such as "never", "twice" or "3 times".
func Times(n int) string {
	switch n {
	case 0:
		return "never"
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return Count(n, "time")
}

// Pick returns the singular form if n is 1, and otherwise the plural form.
func Pick[N int | int32 | int64](n N, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

// List joins items as "a, b and c". It shortens a list of more than four items to "a, b, c and 2 more".
func List(items []string) string { return ListOf(items, len(items)) }

// ListOf is like List for a list of count items. The caller need only pass the first four of them.
func ListOf(items []string, count int) string {
	const maxNamed = 3
	if count > maxNamed+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxNamed], ", "), count-maxNamed)
	}
	return All(items, "and")
}

// All joins all the items, however many there are, with the conjunction before the last: "a, b or c".
func All(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// Sentences joins the parts with single spaces, and skips empty parts. It also collapses white space within a part.
func Sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Capitalized returns the text with its first character in upper case, if that is an ASCII letter.
func Capitalized(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Unknown formats a gap as "What: why. Next.", that is, what is unknown, why, and what the user can do about it.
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
