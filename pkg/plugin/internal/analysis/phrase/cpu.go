package phrase

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// CPUOrNone writes millicores that may be absent.
func CPUOrNone(amount *int64) string {
	if amount == nil {
		return "none"
	}
	return cpu.Format(*amount)
}

// ThrottlingWindow is the time that a share of periods is about.
func ThrottlingWindow(t *report.Throttling) string {
	switch {
	case t.WindowSeconds != nil:
		return window(*t.WindowSeconds, t.SinceStart)
	case t.SinceStart:
		return "since it started"
	}
	return "between the readings"
}

// PercentOfTime is "94% of the time over the last 10s".
func PercentOfTime(w *report.Waiting) string {
	return words.Percent(w.PercentOfTime) + " of the time " + window(w.WindowSeconds, w.SinceStart)
}

func window(seconds float64, sinceStart bool) string {
	if sinceStart {
		return "since it started " + words.Seconds(seconds) + " ago"
	}
	return "over the last " + words.Seconds(seconds)
}

// About marks an amount of CPU that is only inferred.
func About(millicores float64, source report.Source) string {
	if source == report.Inferred {
		return "about " + cpu.Format(math.Round(millicores))
	}
	return cpu.Format(math.Round(millicores))
}

// NodeFigure writes one of a node's amounts, no more exactly than its basis allows.
func NodeFigure(n *report.Node, field string, millicores *int64) string {
	if millicores == nil {
		return "unknown"
	}
	return About(float64(*millicores), n.Basis[field])
}

// NodeBusy is "32% of its 2 CPUs", for a node whose share is known.
func NodeBusy(n *measure.Node) string {
	v, share := &n.View, words.Percent(*n.Busy())
	switch {
	case v.PercentOf.NodeCapacity == nil:
		return share + " of its allocatable CPU"
	case v.Basis[report.NodeCapacityField] == report.Inferred:
		return share + " of its capacity"
	}
	unit := words.Pick(max(*v.Capacity, cpu.Core)/cpu.Core, " CPU", " CPUs")
	return share + " of its " + words.Number(float64(*v.Capacity)/cpu.Core) + unit
}
