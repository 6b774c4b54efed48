package report

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// Denominator is what a percentage is a percentage of. It names a field of PercentOf.
type Denominator string

// These are the denominators.
const (
	OfHPATarget       Denominator = "hpaTarget"
	OfRequest         Denominator = "request"
	OfLimit           Denominator = "limit"
	OfCore            Denominator = "core"
	OfNodeCapacity    Denominator = "nodeCapacity"
	OfNodeAllocatable Denominator = "nodeAllocatable"
)

// DenominatorRow is all that the plugin knows about one denominator.
type DenominatorRow struct {
	Of Denominator
	// Label is its name in a table, and SeenIn the tools that show a percentage of it.
	Label, SeenIn string
	// IsSetting is true if the user sets it. The others belong to the machine, and matter only where there is a usage.
	IsSetting bool
	// Size picks its size, and Percent the field for the percentage of it.
	Size    func(Sizes) *float64
	Percent func(*PercentOf) **float64
}

// Denominators is the table of all denominators, in the order of the view.
var Denominators = []DenominatorRow{
	{
		Of: OfHPATarget, Label: "HPA target", IsSetting: true,
		Size:    func(s Sizes) *float64 { return s.HPATarget },
		Percent: func(of *PercentOf) **float64 { return &of.HPATarget },
	},
	{
		Of: OfRequest, Label: "request", SeenIn: "kubectl get hpa, k9s %CPU/R", IsSetting: true,
		Size:    func(s Sizes) *float64 { return s.Request },
		Percent: func(of *PercentOf) **float64 { return &of.Request },
	},
	{
		Of: OfLimit, Label: "limit", SeenIn: "limit alerts, k9s %CPU/L", IsSetting: true,
		Size:    func(s Sizes) *float64 { return s.Limit },
		Percent: func(of *PercentOf) **float64 { return &of.Limit },
	},
	{
		Of: OfCore, Label: "one core", SeenIn: "top (Irix mode), docker stats",
		Size:    func(Sizes) *float64 { return new(float64(cpu.Core)) },
		Percent: func(of *PercentOf) **float64 { return &of.Core },
	},
	{
		Of: OfNodeCapacity, Label: "node", SeenIn: "top (Solaris mode, Shift+I)",
		Size:    func(s Sizes) *float64 { return s.NodeCapacity },
		Percent: func(of *PercentOf) **float64 { return &of.NodeCapacity },
	},
	{
		Of: OfNodeAllocatable, Label: "allocatable", SeenIn: "kubectl top node",
		Size:    func(s Sizes) *float64 { return s.NodeAllocatable },
		Percent: func(of *PercentOf) **float64 { return &of.NodeAllocatable },
	},
}

// Row returns the denominator's row of the table.
func (d Denominator) Row() DenominatorRow {
	return Denominators[slices.IndexFunc(Denominators, func(row DenominatorRow) bool { return row.Of == d })]
}

// Sizes are those of the denominators for one pod, in millicores. One that is unset or unknown is nil.
type Sizes struct {
	HPATarget, Request, Limit     *float64
	NodeCapacity, NodeAllocatable *float64
}

// SizesOf returns the sizes for a pod or a container on a node of the given capacity and allocatable.
func SizesOf(f Figures, capacity, allocatable *int64) Sizes {
	return Sizes{f.HPATarget, asFloat(f.Request), asFloat(f.Limit), asFloat(capacity), asFloat(allocatable)}
}

func asFloat(millicores *int64) *float64 {
	if millicores == nil {
		return nil
	}
	return new(float64(*millicores))
}
