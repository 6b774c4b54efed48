package words

import (
	"cmp"
	"fmt"
)

// The functions in this file let a check's docs take their thresholds from its constants, and still read as prose.

// Spell writes a whole number up to ten as a word, and any other number in digits.
func Spell[N int | int32 | int64 | float64](n N) string {
	names := []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	if i := int(n); N(i) == n && i >= 0 && i < len(names) {
		return names[i]
	}
	return fmt.Sprint(n)
}

// Factor writes a multiple, such as "twice", "five times" or "1.5 times".
func Factor(factor float64) string {
	if factor == 2 {
		return "twice"
	}
	return Spell(factor) + " times"
}

// Fraction writes a part of a whole, such as "half" or "a quarter". One without a name is written as a percentage.
func Fraction(part float64) string {
	names := map[float64]string{0.5: "half", 0.25: "a quarter", 0.2: "a fifth", 0.1: "a tenth"}
	return cmp.Or(names[part], Percent(100*part))
}
