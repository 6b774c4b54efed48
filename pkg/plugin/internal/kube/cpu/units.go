// Package cpu does the arithmetic of CPU units, requests, limits, usage and throttling. Amounts are in millicores
// unless their name says otherwise.
package cpu

import (
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Core is one logical CPU in millicores.
const Core = 1000

const nanosPerMilli = 1_000_000

// Millicores converts nanocores to millicores. It rounds away from zero, as Kubernetes does, so one nanocore is 1m.
func Millicores(nanocores int64) int64 {
	if nanocores < 0 {
		return (nanocores - nanosPerMilli + 1) / nanosPerMilli
	}
	return (nanocores + nanosPerMilli - 1) / nanosPerMilli
}

// PodUsage returns a pod's usage in millicores, or nil if the usage of any container is unknown. Like kubectl top, it
// adds up nanocores and rounds once.
func PodUsage(sample *snapshot.Sample) *int64 {
	if sample == nil || len(sample.Containers) == 0 {
		return nil
	}
	var nanocores int64
	for _, container := range sample.Containers {
		if container.Nanocores == nil {
			return nil
		}
		nanocores += *container.Nanocores
	}
	return new(Millicores(nanocores))
}

// AsReported returns a container's usage in millicores as the HPA controller reads it, even if the sample is invalid.
// It returns nil if the sample has no CPU usage.
func AsReported(usage snapshot.ContainerUsage) *int64 {
	if usage.Nanocores != nil {
		return new(Millicores(*usage.Nanocores))
	}
	return usage.Millicores
}

// ContainerUsage returns the usage of the named container in millicores, or nil if it is unknown.
func ContainerUsage(sample *snapshot.Sample, name string) *int64 {
	if usage := sample.Container(name); usage != nil && usage.Nanocores != nil {
		return new(Millicores(*usage.Nanocores))
	}
	return nil
}

// Percent returns part as a percentage of whole, or nil if either is unknown or whole is not positive.
func Percent[Whole int64 | float64](part *int64, whole *Whole) *float64 {
	if part == nil || whole == nil || *whole <= 0 {
		return nil
	}
	return new(100 * float64(*part) / float64(*whole))
}

// Format formats an amount of CPU in millicores, such as "1500m". Ten or more whole cores read as "16 cores".
func Format[N int64 | float64](millicores N) string {
	m := float64(millicores)
	switch {
	case m >= snapshot.MaxFigure:
		return "a trillion cores or more"
	case readsAsCores(m):
		return FormatCompact(m) + " cores"
	}
	return FormatCompact(m)
}

// FormatCompact is like Format, but always returns one word: a Kubernetes quantity, such as "1500m" or "16".
func FormatCompact[N int64 | float64](millicores N) string {
	m := float64(millicores)
	if readsAsCores(m) {
		return strconv.FormatFloat(m/Core, 'f', 0, 64)
	}
	return strconv.FormatFloat(math.Round(m*10)/10, 'f', -1, 64) + "m"
}

func readsAsCores(millicores float64) bool {
	return millicores >= 10*Core && math.Mod(millicores, Core) == 0 || math.Abs(millicores) >= 100_000*Core
}

// quantitySyntax is stricter than the syntax of a Kubernetes quantity, which would accept 3M and 3Gi as amounts of CPU.
var quantitySyntax = lazyregexp.New(`^(\d{1,9}(\.\d{0,9})?|\.\d{1,9})m?$`)

// Parse converts an amount of CPU such as "250m", "0.25" or "2" to millicores. It returns nil for any other text.
func Parse(text string) *int64 {
	if !quantitySyntax().MatchString(text) {
		return nil
	}
	q, err := resource.ParseQuantity(text)
	if err != nil || q.MilliValue() > snapshot.MaxFigure/nanosPerMilli {
		return nil
	}
	return new(q.MilliValue())
}
