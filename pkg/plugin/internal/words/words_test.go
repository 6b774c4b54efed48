package words_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Percent(99.6), "99%"},
		{words.Percent(0.29 * 100), "29%"},
		{words.Percent(5.66), "5.6%"},
		{words.Percent(0.04), "<0.1%"},
		{words.Percent(0), "0%"},
		{words.Bytes(1536 << 10), "1.5Mi"},
		{words.Duration(90 * time.Second), "90s"},
		{words.Duration(150 * time.Second), "2.5 min"},
		{words.Duration(301 * time.Second), "5 min"},
		{words.Duration(750 * time.Second), "13 min"},
		{words.Duration(150 * time.Minute), "2.5 h"},
		{words.Duration(60 * time.Hour), "2.5 days"},
		{words.Duration(-time.Second), "0s"},
		{words.Count(1, "pod"), "1 pod"},
		{words.List([]string{"a", "b", "c", "d"}), "a, b, c and d"},
		{words.List([]string{"a", "b", "c", "d", "e"}), "a, b, c and 2 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestThresholdsAsProse(t *testing.T) {
	got := []string{
		words.Spell(3), words.Spell(30), words.Spell(2.5), words.Factor(2), words.Factor(5), words.Factor(1.5),
		words.Fraction(0.25), words.Fraction(0.3),
	}
	want := []string{"three", "30", "2.5", "twice", "five times", "1.5 times", "a quarter", "30%"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
