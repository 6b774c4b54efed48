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
	// Assumed says that the capacity is the user's word.
	Assumed bool
}

// Machine is the size of the named node.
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

// PercentOf sets a use against each denominator but the HPA's target.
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

// Usage is a pod's latest use by the metrics API, or nil.
func Usage(pod *snapshot.Pod) *int64 { return cpu.PodUsage(pod.ValidSample()) }

// RoundedUp gives whole millicores, and does not let a rounding error add one.
func RoundedUp(millicores float64) int64 { return int64(math.Ceil(millicores - 1e-6)) }

func Positive(value float64) *float64 {
	if value <= 0 {
		return nil
	}
	return &value
}

func IfDifferent(value, other *int64) *int64 {
	if ptr.Equal(value, other) {
		return nil
	}
	return value
}

func BusiestFirst[T any, N int | int64 | float64](items []T, by func(T) N) {
	slices.SortStableFunc(items, func(x, y T) int { return cmp.Compare(by(y), by(x)) })
}
