package measure

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Machine is the size of a node, as far as it is known.
type Machine struct {
	Capacity, Allocatable *int64
	// Assumed is true if the capacity was given by the user, and not read from the node.
	Assumed bool
}

// Machine returns the size of the named node.
func (c *Cluster) Machine(name string) Machine {
	var m Machine
	if node := c.Facts.Node(name); node != nil {
		m.Capacity, m.Allocatable = node.Capacity, node.Allocatable
	}
	if m.Capacity == nil && c.NodeCPUs > 0 {
		m.Capacity, m.Assumed = new(c.NodeCPUs*cpu.Core), true
	}
	return m
}

// PercentOf returns the usage as a percentage of each denominator except the HPA's target.
func (m Machine) PercentOf(f report.Figures) report.PercentOf {
	return report.PercentOf{
		Request:         cpu.Percent(f.Usage, f.Request),
		Limit:           cpu.Percent(f.Usage, f.Limit),
		Core:            ofOneCore(f.Usage),
		NodeCapacity:    cpu.Percent(f.Usage, m.Capacity),
		NodeAllocatable: cpu.Percent(f.Usage, m.Allocatable),
	}
}

func ofOneCore(usage *int64) *float64 { return cpu.Percent(usage, new(int64(cpu.Core))) }

// Usage returns a pod's latest usage from the metrics API in millicores, or nil if there is no valid sample.
func Usage(pod *snapshot.Pod) *int64 { return cpu.PodUsage(pod.ValidSample()) }

// floatTolerance is the largest difference, in millicores, that is taken for a floating-point error.
const floatTolerance = 1e-6

// RoundedUp rounds up to whole millicores. It ignores a floating-point error just above a whole number.
func RoundedUp(millicores float64) int64 { return int64(math.Ceil(millicores - floatTolerance)) }

// Positive returns a pointer to the value, or nil if the value is zero or negative.
func Positive(value float64) *float64 {
	if value <= 0 {
		return nil
	}
	return &value
}

// IfDifferent returns value, or nil if value equals other.
func IfDifferent(value, other *int64) *int64 {
	if ptr.Equal(value, other) {
		return nil
	}
	return value
}

// BusiestFirst sorts the items by a figure, highest first. Items with equal figures keep their order.
func BusiestFirst[T any, N int | int64 | float64](items []T, by func(T) N) {
	slices.SortStableFunc(items, func(x, y T) int { return cmp.Compare(by(y), by(x)) })
}

// groupBy groups the items by a key. The groups are in the order in which their keys first appear.
func groupBy[T any, K comparable](all []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range all {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
