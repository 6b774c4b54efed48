// Package whatif turns a workload's facts into what they would be after a change.
package whatif

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// MaxReplicas bounds the pods that a change may make up.
	MaxReplicas = 10_000
	maxLoad     = 1000
	example     = "request=200m,limit=1,target=60,replicas=4,load=1.5"
)

// Change is what differs. A nil field stays as it is.
type Change struct {
	Resources
	// Target is the percentage of the HPA's CPU metric.
	Target   *int64
	Replicas *int32
	// Load multiplies the total demand for CPU.
	Load *float64

	// The rest are changes that only advice makes.
	More []Resources
	HPA  func(*snapshot.HPA)
}

// Resources are the new settings of one container. A limit of zero is none.
type Resources struct {
	// Container may be empty where there is only one.
	Container      string
	Request, Limit *int64
}

// Parse adds settings like "request=200m,load=2" to the change.
func (c *Change) Parse(text string) error {
	for setting := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(setting), "=")
		if err := c.set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) set(key, value string) error {
	number := func(suffix string, low, high float64) (float64, bool) {
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, suffix), 64)
		return n, err == nil && n >= low && n <= high
	}
	var repeated, ok bool
	var n float64
	var want string
	switch key {
	case "request":
		repeated, want = c.Request != nil, "an amount of CPU, like request=200m"
		c.Request = cpu.Parse(value)
		ok = c.Request != nil
	case "limit":
		repeated, want = c.Limit != nil, "an amount of CPU, like limit=1 or limit=none"
		c.Limit = cpu.Parse(strings.Replace(value, "none", "0", 1))
		ok = c.Limit != nil
	case "target":
		n, ok = number("%", 1, 100_000)
		repeated, want, ok = c.Target != nil, "a whole percentage of the request, like target=60", ok && n == math.Trunc(n)
		c.Target = new(int64(n))
	case "replicas":
		n, ok = number("", 1, MaxReplicas)
		repeated, want, ok = c.Replicas != nil, fmt.Sprintf("a count from 1 to %d, like replicas=4", MaxReplicas), ok && n == math.Trunc(n)
		c.Replicas = new(int32(n))
	case "load":
		n, ok = number("x", 0, maxLoad)
		repeated, want, c.Load = c.Load != nil, fmt.Sprintf("a factor up to %d, like load=1.5", maxLoad), &n
	default:
		return fmt.Errorf("%q is not a key; write it like %s", key, example)
	}
	switch {
	case repeated:
		return fmt.Errorf("%s is given twice", key)
	case !ok:
		return fmt.Errorf("%s is %s", key, want)
	}
	return nil
}

// String is the change in words.
func (c *Change) String() string {
	var parts []string
	if c.Request != nil {
		parts = append(parts, "a request of "+cpu.Format(*c.Request))
	}
	if c.Limit != nil && *c.Limit == 0 {
		parts = append(parts, "no limit")
	} else if c.Limit != nil {
		parts = append(parts, "a limit of "+cpu.Format(*c.Limit))
	}
	if len(parts) > 0 && c.Container != "" {
		parts[len(parts)-1] += " for " + c.Container
	}
	if c.Target != nil {
		parts = append(parts, fmt.Sprintf("a target of %d%%", *c.Target))
	}
	if c.Replicas != nil {
		parts = append(parts, words.Count(*c.Replicas, "replica"))
	}
	if c.Load != nil {
		parts = append(parts, words.Number(*c.Load)+" times the load")
	}
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}
