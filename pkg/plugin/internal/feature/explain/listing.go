package explain

import (
	"cmp"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// millicoresPerPercent converts a percentage of one core to millicores.
const millicoresPerPercent = cpu.Core / 100

// These thresholds decide whether the number of CPUs can be inferred from top's rows and the machine's busy time.
const (
	// idleRowPercent is the most that the last row may show, if the rows are to cover nearly all usage.
	idleRowPercent = 1
	// minBusyPercent is the least busy time that is precise enough to divide by.
	minBusyPercent = 10
	// cpusByRowsTolerance is how far the quotient may be from a whole number of CPUs, as a fraction of that number.
	cpusByRowsTolerance = 0.12
)

// These thresholds decide whether top is in Irix mode, where 100% is one core, or in Solaris mode, where 100% is the
// whole machine.
const (
	// maxSolarisTotal is the most that the rows can add up to in Solaris mode, with an allowance for sampling error.
	maxSolarisTotal = 110
	// solarisRatio is the timeRatio from which top is in Solaris mode. The ratio is 1 in Irix mode, and this is well
	// above the error of a clock that shows whole seconds.
	solarisRatio = 1.6
	// TIME+ is compared only between frames that are from shortestRefresh to longestRefresh seconds apart, and only if
	// it increased by at least minTimeIncrease seconds over all rows.
	shortestRefresh = 2
	longestRefresh  = 60
	minTimeIncrease = 0.5
	// cpusByTimeTolerance is how far timeRatio may be from a whole number of CPUs, as a fraction of that number.
	cpusByTimeTolerance = 0.15
)

// listing is one pasted table of processes, together with what 100% means in it.
type listing struct {
	found.Listing
	view report.Listing
	// processes has the busiest process first.
	processes []report.Process
	// clues records how the mode and the number of CPUs were inferred, where the user did not give them.
	clues []clue
	// rowsPercent is the sum of the rows. busyPercent is the machine's busy time without steal.
	rowsPercent, busyPercent float64
	// timeRatio is the CPU time by which TIME+ increased, divided by the CPU time that %CPU implies in Irix mode.
	timeRatio float64
}

// ID implements check.Subject. Findings about a listing are reported on its node, whose name is unknown.
func (*listing) ID() kube.ObjectRef { return kube.ObjectRef{Kind: snapshot.NodeKind.Kind} }

// clue is a way to infer something that a listing does not state.
type clue int

const (
	cpusByLines   clue = iota // The summary has a line for each CPU.
	cpusByRows                // The sum of the rows is a multiple of the machine's busy time.
	cpusByTime                // In Solaris mode, timeRatio is the number of CPUs.
	irixByFigures             // The percentages are too high for Solaris mode.
	irixByTime                // TIME+ increases as fast as %CPU says.
	solarisByTime             // TIME+ increases faster than %CPU says.
	irixByDefault             // Nothing shows the mode, and Irix is top's default.
)

// source returns whether a figure that relies on the clue is assumed or inferred.
func (c clue) source() report.Source {
	if c == irixByDefault {
		return report.Assumed
	}
	return report.Inferred
}

// measureListings measures each table in a paste.
func measureListings(c *measure.Cluster, pasted *found.Pasted, given Given) (listings []*listing) {
	knownCPUs := c.NodeCPUs
	if nodes := c.Facts.Nodes; knownCPUs == 0 && len(nodes) == 1 && nodes[0].Capacity != nil {
		knownCPUs = *nodes[0].Capacity / cpu.Core
	}
	for i, table := range pasted.Listings {
		l := &listing{Listing: table, view: report.Listing{
			Tool:          string(table.Tool),
			Mode:          report.Irix,
			Threads:       table.Threads,
			IdlePercent:   table.Idle,
			StealPercent:  table.Steal,
			IOWaitPercent: table.IOWait,
			KernelPercent: table.Kernel,
			SinceBoot:     table.SinceBoot,
		}}
		for _, row := range l.Rows {
			l.rowsPercent += row.Percent
		}
		l.findCPUs(knownCPUs)
		if l.Tool == found.BusyBoxTop {
			l.view.Mode = report.Solaris
		} else if l.Tool == found.Top && len(l.Rows) > 0 {
			l.findMode(given.TopMode)
		}
		l.measureProcesses(i, given)
		listings = append(listings, l)
	}
	return listings
}

// busy returns the percentage of the machine's time that was not free for a process, or nil. A CPU that waits for a
// disk counts as free.
func (l *listing) busy() *float64 {
	if l.Idle == nil {
		return nil
	}
	return new(max(0, 100-*l.Idle-ptr.Deref(l.IOWait, 0)))
}

func (l *listing) inferCPUs(cpus int64, by clue) {
	l.view.CPUs = &cpus
	l.view.Basis = l.view.Basis.With("cpus", by.source())
	l.clues = append(l.clues, by)
}

func (l *listing) inferMode(mode report.TopMode, by clue) {
	l.view.Mode = mode
	l.view.Basis = l.view.Basis.With("mode", by.source())
	l.clues = append(l.clues, by)
}

// findCPUs sets the machine's number of CPUs if it is known from elsewhere, shown by the tool, or implied by the rows.
func (l *listing) findCPUs(known int64) {
	switch {
	case known > 0:
		l.view.CPUs = &known
		l.view.Basis = l.view.Basis.With("cpus", report.Assumed)
	case l.CPUs > 0 && l.Tool != found.Top:
		l.view.CPUs = new(int64(l.CPUs))
	case l.CPUs > 0:
		l.inferCPUs(int64(l.CPUs), cpusByLines)
	case l.Tool == found.Top && !l.Threads && l.Idle != nil && len(l.Rows) > 0:
		// The rows cover nearly all usage if they are the start of the full list of tasks, and the last row is idle.
		coverAllUsage := l.Tasks > len(l.Rows) && l.Rows[len(l.Rows)-1].Percent <= idleRowPercent
		l.busyPercent = *l.busy() - ptr.Deref(l.Steal, 0)
		cpus := math.Round(l.rowsPercent / max(l.busyPercent, 1))
		nearlyWhole := math.Abs(l.rowsPercent/l.busyPercent/cpus-1) < cpusByRowsTolerance
		if coverAllUsage && l.busyPercent >= minBusyPercent && cpus >= 2 && nearlyWhole {
			l.inferCPUs(int64(cpus), cpusByRows)
		}
	}
}

// findMode decides between Irix and Solaris mode. Figures that prove Irix mode win over the --top-mode flag.
func (l *listing) findMode(flag report.TopMode) {
	var shown, increase, highest float64
	for _, row := range l.Rows {
		highest = max(highest, row.Percent)
		if row.TimeIncrease != nil {
			shown += row.Percent
			increase += *row.TimeIncrease
		}
	}
	timed := l.Interval >= shortestRefresh && l.Interval <= longestRefresh && increase >= minTimeIncrease && shown > 0
	l.timeRatio = 100 * increase / max(float64(l.Interval), 1) / max(shown, 0.1)
	ratio := l.timeRatio
	switch {
	case highest > 100, l.rowsPercent > maxSolarisTotal && !l.Threads:
		l.inferMode(report.Irix, irixByFigures)
	case timed && ratio < solarisRatio && ratio > 1/solarisRatio:
		l.inferMode(report.Irix, irixByTime)
	case timed && ratio >= solarisRatio && flag != report.Irix:
		l.inferMode(report.Solaris, solarisByTime)
		if cpus := math.Round(ratio); l.view.CPUs == nil && math.Abs(ratio/cpus-1) < cpusByTimeTolerance {
			l.inferCPUs(int64(cpus), cpusByTime)
		}
	case flag != "":
		l.view.Mode = flag
		l.view.Basis = l.view.Basis.With("mode", report.Assumed)
	default:
		l.inferMode(report.Irix, irixByDefault)
	}
}

// measureProcesses converts each row's percentage to millicores, where the mode and the number of CPUs allow that.
func (l *listing) measureProcesses(index int, given Given) {
	v := &l.view
	var machine measure.Machine
	if v.CPUs != nil {
		machine.Capacity = new(*v.CPUs * cpu.Core)
	}
	for _, row := range l.Rows {
		p := report.Process{PID: row.PID, Command: row.Command, Listing: index, ShownPercent: row.Percent}
		p.Request, p.Limit = given.Request, given.Limit
		switch {
		case v.Mode == report.Irix:
			p.Usage = new(int64(math.Round(row.Percent * millicoresPerPercent)))
		case v.CPUs != nil:
			p.Usage = new(int64(math.Round(row.Percent * millicoresPerPercent * float64(*v.CPUs))))
		}
		p.PercentOf = machine.PercentOf(p.Figures)
		source := v.Basis["mode"]
		if v.Mode == report.Solaris {
			p.PercentOf.NodeCapacity = &row.Percent
			source = cmp.Or(source, v.Basis["cpus"])
		}
		if source != "" && p.Usage != nil {
			p.Basis = p.Basis.With("usageMillicores", source)
		}
		l.processes = append(l.processes, p)
	}
	measure.BusiestFirst(l.processes, func(p report.Process) float64 { return p.ShownPercent })
}
