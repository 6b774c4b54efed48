package report

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// Denominator is an amount of CPU that usage is divided by to give a percentage. Its value is the JSON name of the
// matching field of PercentOf.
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

// DenominatorRow describes one denominator.
type DenominatorRow struct {
	Of Denominator
	// Label is the denominator's name in a table, and SeenIn names the tools that show a percentage of it.
	Label, SeenIn string
	// IsSetting is true if the user configures the denominator. The others are properties of the machine, and are shown
	// only if the usage is known.
	IsSetting bool
	// Size returns the denominator's amount, and Percent returns the address of its field in a PercentOf.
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

// Row returns the denominator's entry in Denominators.
func (d Denominator) Row() DenominatorRow {
	return Denominators[slices.IndexFunc(Denominators, func(row DenominatorRow) bool { return row.Of == d })]
}

// Sizes holds the amount of each denominator for one pod, in millicores. An amount that is unset or unknown is nil.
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
