package whatif

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
)

const (
	// maxReplicas bounds the pods that a change may make up.
	maxReplicas = 10_000
	maxLoad     = 1000
	maxTarget   = 100_000
	example     = "request=200m,limit=1,target=60,replicas=4,load=1.5"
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
		limit := cpu.Parse(strings.Replace(value, "none", "0", 1))
		return setOnce(&c.Limit, limit, key, "an amount of CPU, like limit=1 or limit=none")
	case "target":
		target := number[int64](strings.TrimSuffix(value, "%"), 1, maxTarget)
		return setOnce(&c.Target, target, key, "a whole percentage of the request, like target=60")
	case "replicas":
		want := fmt.Sprintf("a count from 1 to %d, like replicas=4", maxReplicas)
		return setOnce(&c.Replicas, number[int32](value, 1, maxReplicas), key, want)
	case "load":
		want := fmt.Sprintf("a factor up to %d, like load=1.5", maxLoad)
		return setOnce(&c.Load, number[float64](strings.TrimSuffix(value, "x"), 0, maxLoad), key, want)
	}
	return fmt.Errorf("%q is not a key; write it like %s", key, example)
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
