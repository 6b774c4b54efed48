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

const (
	// solarisRatio is well above what a clock of whole seconds adds to Irix mode's ratio of 1.
	solarisRatio = 1.6
	// longestRefresh is the most time between two frames that still makes them one run of top.
	longestRefresh = 60
)

// Listing is one pasted table of processes, with what its 100% is.
type Listing struct {
	found.Listing
	View report.Listing
	// Processes are busiest first.
	Processes []report.Process
	// Clues are how the mode and the number of CPUs were told, where the user did not give them.
	Clues []Clue
	// RowsPercent adds up the rows, and BusyPercent is the machine's own figure, apart from steal.
	RowsPercent, BusyPercent float64
	// TimeRatio is how much faster TIME+ grows than %CPU says.
	TimeRatio float64
}

// Clue is a way to tell something that a listing does not say outright.
type Clue int

// The clues.
const (
	CPUsByLines Clue = iota
	CPUsByRows
	CPUsByTime
	IrixByFigures
	IrixByTime
	SolarisByTime
	IrixByDefault
)

// Source is how firm the clue is.
func (c Clue) Source() report.Source {
	if c == IrixByDefault {
		return report.Assumed
	}
	return report.Inferred
}

// measureListings measures each table in a paste.
func measureListings(c *measure.Cluster, pasted *found.Pasted, given Given) (listings []*Listing) {
	knownCPUs := c.NodeCPUs
	if nodes := c.Facts.Nodes; knownCPUs == 0 && len(nodes) == 1 && nodes[0].Capacity != nil {
		knownCPUs = *nodes[0].Capacity / cpu.Core
	}
	for i, table := range pasted.Listings {
		l := &Listing{Listing: table, View: report.Listing{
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
			l.RowsPercent += row.Percent
		}
		l.findCPUs(knownCPUs)
		if l.Tool == found.BusyBoxTop {
			l.View.Mode = report.Solaris
		} else if l.Tool == found.Top && len(l.Rows) > 0 {
			l.findMode(given.TopMode)
		}
		l.measureProcesses(i, given)
		listings = append(listings, l)
	}
	return listings
}

// Busy is the share of the machine's time that no process could have had, or nil. A CPU that waits for a disk is free.
func (l *Listing) Busy() *float64 {
	if l.Idle == nil {
		return nil
	}
	return new(max(0, 100-*l.Idle-ptr.Deref(l.IOWait, 0)))
}

func (l *Listing) tellCPUs(cpus int64, by Clue) {
	l.View.CPUs = &cpus
	l.View.Basis = l.View.Basis.With("cpus", by.Source())
	l.Clues = append(l.Clues, by)
}

func (l *Listing) tellMode(mode report.TopMode, by Clue) {
	l.View.Mode = mode
	l.View.Basis = l.View.Basis.With("mode", by.Source())
	l.Clues = append(l.Clues, by)
}

func (l *Listing) findCPUs(known int64) {
	switch {
	case known > 0:
		l.View.CPUs = &known
		l.View.Basis = l.View.Basis.With("cpus", report.Assumed)
	case l.CPUs > 0 && l.Tool != found.Top:
		l.View.CPUs = new(int64(l.CPUs))
	case l.CPUs > 0:
		l.tellCPUs(int64(l.CPUs), CPUsByLines)
	case l.Tool == found.Top && !l.Threads && l.Idle != nil && len(l.Rows) > 0:
		// The rows are all of the use if they are the head of the full list, and run out near zero.
		allOfTheUse := l.Tasks > len(l.Rows) && l.Rows[len(l.Rows)-1].Percent <= 1
		l.BusyPercent = *l.Busy() - ptr.Deref(l.Steal, 0)
		cpus := math.Round(l.RowsPercent / max(l.BusyPercent, 1))
		if allOfTheUse && l.BusyPercent >= 10 && cpus >= 2 && math.Abs(l.RowsPercent/l.BusyPercent/cpus-1) < 0.12 {
			l.tellCPUs(int64(cpus), CPUsByRows)
		}
	}
}

// findMode goes by the figures before the flag, which is for what the text does not show.
func (l *Listing) findMode(flag report.TopMode) {
	var shown, grown, highest float64
	for _, row := range l.Rows {
		highest = max(highest, row.Percent)
		if row.Grown != nil {
			shown += row.Percent
			grown += *row.Grown
		}
	}
	timed := l.Interval >= 2 && l.Interval <= longestRefresh && grown >= 0.5 && shown > 0
	l.TimeRatio = 100 * grown / max(float64(l.Interval), 1) / max(shown, 0.1)
	switch ratio := l.TimeRatio; {
	case highest > 100, l.RowsPercent > 110 && !l.Threads:
		l.tellMode(report.Irix, IrixByFigures)
	case timed && ratio < solarisRatio && ratio > 1/solarisRatio:
		l.tellMode(report.Irix, IrixByTime)
	case timed && ratio >= solarisRatio && flag != report.Irix:
		l.tellMode(report.Solaris, SolarisByTime)
		if cpus := math.Round(ratio); l.View.CPUs == nil && math.Abs(ratio/cpus-1) < 0.15 {
			l.tellCPUs(int64(cpus), CPUsByTime)
		}
	case flag != "":
		l.View.Mode = flag
		l.View.Basis = l.View.Basis.With("mode", report.Assumed)
	default:
		l.tellMode(report.Irix, IrixByDefault)
	}
}

func (l *Listing) measureProcesses(index int, given Given) {
	v := &l.View
	var machine measure.Machine
	if v.CPUs != nil {
		machine.Capacity = new(*v.CPUs * cpu.Core)
	}
	for _, row := range l.Rows {
		p := report.Process{PID: row.PID, Command: row.Command, Listing: index, ShownPercent: row.Percent}
		p.Request, p.Limit = given.Request, given.Limit
		switch {
		case v.Mode == report.Irix:
			p.Usage = new(int64(math.Round(row.Percent * 10)))
		case v.CPUs != nil:
			p.Usage = new(int64(math.Round(row.Percent * 10 * float64(*v.CPUs))))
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
		l.Processes = append(l.Processes, p)
	}
	measure.BusiestFirst(l.Processes, func(p report.Process) float64 { return p.ShownPercent })
}

// ID names the machine, whose name a listing does not give.
func (*Listing) ID() kube.ObjectRef { return kube.ObjectRef{Kind: snapshot.NodeKind.Kind} }
