package setting

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Parse adds settings like "request=200m,load=2" to the change.
func (c *Change) Parse(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		i := slices.IndexFunc(table, func(s row) bool { return s.key == key })
		if i < 0 {
			examples := slicex.Map(table, func(s row) string { return s.key + "=" + s.example })
			return fmt.Errorf("%q is not a key; write it like %s", key, strings.Join(examples, ","))
		}
		if err := table[i].set(c, key, strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

// Settings returns the change as text that Parse accepts. The text does not name the container.
func (c Change) Settings() string {
	return strings.Join(slicex.Map(c.changed(), func(s row) string { return s.key + "=" + s.format(&c) }), ",")
}

// Keys returns the keys that Parse knows.
func Keys() []string { return slicex.Map(table, func(s row) string { return s.key }) }

func parseLimit(text string) *int64 {
	if text == "none" {
		return new(int64(0))
	}
	return cpu.Parse(text)
}

func parseTarget(text string) *int64 {
	return parseNumber[int64](strings.TrimSuffix(text, "%"), 1, maxTarget)
}

func parseLoad(text string) *float64 {
	return parseNumber[float64](strings.TrimSuffix(text, "x"), 0, maxLoad)
}

func parseCount(text string) *int32 { return parseNumber[int32](text, 1, MaxReplicas) }

func wantsCount(key string) string {
	return fmt.Sprintf("a count from 1 to %d, like %s=4", MaxReplicas, key)
}

func parseWindow(text string) *snapshot.Seconds {
	if d, err := time.ParseDuration(text); err == nil {
		text = fmt.Sprint(d.Seconds())
	}
	seconds := parseNumber[int32](text, 0, autoscale.LongestWindow.Seconds())
	if seconds == nil {
		return nil
	}
	return new(snapshot.Seconds(*seconds))
}

func wantsWindow(key string) string {
	return fmt.Sprintf("whole seconds up to an hour, like %s=300 or %[1]s=5m", key)
}

// parseNumber returns nil unless the text is a number within the range. For an integer type it must also be whole.
func parseNumber[N int32 | int64 | float64](text string, low, high float64) *N {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= low && n <= high && float64(N(n)) == n {
		return new(N(n))
	}
	return nil
}
