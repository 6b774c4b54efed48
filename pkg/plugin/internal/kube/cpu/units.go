// Package cpu is the arithmetic of units, requests, limits and throttling.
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

// Millicores rounds away from zero, as Kubernetes does: one nanocore is 1m.
func Millicores(nanocores int64) int64 {
	if nanocores < 0 {
		return (nanocores - nanosPerMilli + 1) / nanosPerMilli
	}
	return (nanocores + nanosPerMilli - 1) / nanosPerMilli
}

// PodUsage adds nanocores and rounds once, as kubectl top does. It is nil if a container's use is unknown.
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

// AsReported is a container's use in millicores as an HPA reads it, whether or not that can be true. It may be nil.
func AsReported(usage snapshot.ContainerUsage) *int64 {
	if usage.Nanocores != nil {
		return new(Millicores(*usage.Nanocores))
	}
	return usage.Millicores
}

// ContainerUsage is one container's use in millicores, or nil.
func ContainerUsage(sample *snapshot.Sample, name string) *int64 {
	if usage := sample.Container(name); usage != nil && usage.Nanocores != nil {
		return new(Millicores(*usage.Nanocores))
	}
	return nil
}

// Percent is part as a percentage of whole, or nil if either is unknown or the whole is zero.
func Percent[Whole int64 | float64](part *int64, whole *Whole) *float64 {
	if part == nil || whole == nil || *whole <= 0 {
		return nil
	}
	return new(100 * float64(*part) / float64(*whole))
}

// Format writes millicores as people read them: 250m, 37.5m, 1500m, 64 cores.
func Format[N int64 | float64](millicores N) string {
	switch m := float64(millicores); {
	case m >= snapshot.MaxFigure:
		return "a trillion cores or more"
	case m >= 10*Core && math.Mod(m, Core) == 0, math.Abs(m) >= 100_000*Core:
		return strconv.FormatFloat(m/Core, 'f', 0, 64) + " cores"
	}
	return strconv.FormatFloat(math.Round(float64(millicores)*10)/10, 'f', -1, 64) + "m"
}

// ImpliedRequest is the middle of the requests that an HPA's "5% (17m)" allows, both figures being truncated.
// It is nil at 0%, which sets no upper bound.
func ImpliedRequest(averageMillicores, utilization *int64) *float64 {
	if averageMillicores == nil || utilization == nil || *utilization <= 0 || *averageMillicores <= 0 {
		return nil
	}
	average, percent := float64(*averageMillicores), float64(*utilization)
	low, high := math.Floor(100*average/(percent+1))+1, math.Ceil(100*(average+1)/percent)-1
	return new(math.Round((low + high) / 2))
}

// quantitySyntax is narrower than a quantity, where 3M and 3Gi are valid amounts of CPU.
var quantitySyntax = lazyregexp.New(`^(\d{1,9}(\.\d{0,9})?|\.\d{1,9})m?$`)

// Parse reads an amount of CPU as people write it: 250m, 0.25, 2. It is nil for anything else.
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
