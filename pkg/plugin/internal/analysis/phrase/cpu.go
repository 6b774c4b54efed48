package phrase

import (
	"fmt"
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// CPUOrNone formats millicores, or returns "none" for nil.
func CPUOrNone(amount *int64) string {
	if amount == nil {
		return "none"
	}
	return cpu.Format(*amount)
}

// ThrottlingWindow returns the interval that a throttling percentage covers, such as "over the last 2 min".
func ThrottlingWindow(t *report.Throttling) string {
	switch {
	case t.WindowSeconds != nil:
		return windowClause(*t.WindowSeconds, t.SinceStart)
	case t.SinceStart:
		return "since it started"
	}
	return "between the readings"
}

// PercentOfTime describes how long a container waited for a CPU, such as "94% of the time over the last 10s".
func PercentOfTime(w *report.Waiting) string {
	return words.Percent(w.PercentOfTime) + " of the time " + windowClause(w.WindowSeconds, w.SinceStart)
}

func windowClause(seconds float64, sinceStart bool) string {
	if sinceStart {
		return "since it started " + words.Seconds(seconds) + " ago"
	}
	return "over the last " + words.Seconds(seconds)
}

// About formats whole millicores, and puts "about" in front if the amount was inferred.
func About(millicores float64, source report.Source) string {
	if source == report.Inferred {
		return "about " + cpu.Format(math.Round(millicores))
	}
	return cpu.Format(math.Round(millicores))
}

// NodeFigure formats one of a node's CPU amounts, or returns "unknown" for nil. field is the amount's key in n.Basis,
// which shows whether the amount was inferred and so needs "about".
func NodeFigure(n *report.Node, field string, millicores *int64) string {
	if millicores == nil {
		return "unknown"
	}
	return About(float64(*millicores), n.Basis[field])
}

// NodeBusy formats a node's utilization with its denominator, such as "32% of its 2 CPUs". n.Busy must not be nil.
func NodeBusy(n *measure.Node) string {
	v := &n.View
	percent := words.Percent(*n.Busy())
	switch {
	case v.PercentOf.NodeCapacity == nil:
		return percent + " of its allocatable CPU"
	case v.Basis[report.NodeCapacityField] == report.Inferred:
		return percent + " of its capacity"
	}
	unit := words.Pick(max(*v.Capacity, cpu.Core)/cpu.Core, " CPU", " CPUs")
	return percent + " of its " + words.Number(float64(*v.Capacity)/cpu.Core) + unit
}

// SettingChange returns a clause such as "the limit went from 250m to 500m". unit is the unit of the HPA's target, and
// is used only if the target changed.
func SettingChange(c report.SettingChange, unit report.Unit) string {
	name := "the " + string(c.Setting)
	format := func(amount float64) string {
		if amount == 0 {
			return "none"
		}
		return cpu.Format(amount)
	}
	switch c.Setting {
	case report.MinSetting, report.MaxSetting:
		name = string(c.Setting) + "Replicas"
		format = words.Number
	case report.TargetSetting:
		format = unit.Format
	}
	return fmt.Sprintf("%s went from %s to %s", name, format(c.From), format(c.To))
}
