package whatif

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// MaxReplicas bounds the pods that a change may make up.
	MaxReplicas = 10_000
	maxLoad     = 1000
	maxTarget   = 100_000
	example     = "request=200m,limit=1,target=60,replicas=4,load=1.5,min=2,max=10,up-window=60,down-window=10m"
)

// Parse adds settings like "request=200m,load=2" to the change.
func (c *Change) Parse(text string) error {
	for setting := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(setting, "=")
		if err := c.set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) set(key, value string) error {
	switch key {
	case "request":
		return setOnce(&c.Request, cpu.Parse(value), key, "an amount of CPU, like request=200m")
	case "limit":
		if value == "none" {
			value = "0"
		}
		return setOnce(&c.Limit, cpu.Parse(value), key, "an amount of CPU, like limit=1 or limit=none")
	case "target":
		target := number[int64](strings.TrimSuffix(value, "%"), 1, maxTarget)
		return setOnce(&c.Target, target, key, "a whole percentage of the request, like target=60")
	case "replicas":
		return setCount(&c.Replicas, key, value)
	case "min":
		return setCount(&c.Min, key, value)
	case "max":
		return setCount(&c.Max, key, value)
	case "up-window":
		return setWindow(&c.UpWindow, key, value)
	case "down-window":
		return setWindow(&c.DownWindow, key, value)
	case "load":
		want := fmt.Sprintf("a factor up to %d, like load=1.5", maxLoad)
		return setOnce(&c.Load, number[float64](strings.TrimSuffix(value, "x"), 0, maxLoad), key, want)
	}
	return fmt.Errorf("%q is not a key; write it like %s", key, example)
}

func setCount(field **int32, key, value string) error {
	want := fmt.Sprintf("a count from 1 to %d, like %s=4", MaxReplicas, key)
	return setOnce(field, number[int32](value, 1, MaxReplicas), key, want)
}

func setWindow(field **snapshot.Seconds, key, value string) error {
	if d, err := time.ParseDuration(value); err == nil {
		value = fmt.Sprint(d.Seconds())
	}
	var window *snapshot.Seconds
	if seconds := number[int32](value, 0, autoscale.LongestWindow.Seconds()); seconds != nil {
		window = new(snapshot.Seconds(*seconds))
	}
	return setOnce(field, window, key, fmt.Sprintf("whole seconds up to an hour, like %s=300 or %[1]s=5m", key))
}

// Settings is the text that Parse makes the change from, but for its container.
func (c Change) Settings() string {
	return strings.Join(slices.Concat(
		setting("request=%vm", c.Request), setting("limit=%vm", c.Limit), setting("target=%v", c.Target),
		setting("replicas=%v", c.Replicas), setting("load=%v", c.Load), setting("min=%v", c.Min),
		setting("max=%v", c.Max), setting("up-window=%v", c.UpWindow), setting("down-window=%v", c.DownWindow),
	), ",")
}

func setting[N int32 | int64 | float64 | snapshot.Seconds](format string, value *N) []string {
	if value == nil {
		return nil
	}
	return []string{fmt.Sprintf(format, *value)}
}

// setOnce takes a nil value for one that could not be read.
func setOnce[T any](field **T, value *T, key, want string) error {
	switch {
	case *field != nil:
		return fmt.Errorf("%s is given twice", key)
	case value == nil:
		return fmt.Errorf("%s is %s", key, want)
	}
	*field = value
	return nil
}

// number is nil unless the text is within the range, and whole where N is.
func number[N int32 | int64 | float64](text string, low, high float64) *N {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= low && n <= high && float64(N(n)) == n {
		return new(N(n))
	}
	return nil
}
