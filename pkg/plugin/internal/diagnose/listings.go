package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	stealPercent = 10
	// solarisRatio is well above what a clock of whole seconds adds to Irix mode's ratio of 1.
	solarisRatio = 1.6
	// longestRefresh is the most time between two frames that still makes them one run of top.
	longestRefresh = 60
)

var listingNotes = map[snapshot.Tool]string{
	snapshot.PS:         "ps gives a mean over each process's whole life, not the present.",
	snapshot.BusyBoxTop: "BusyBox top has only Solaris mode. In a container it hands the whole host's busy time to the processes that it sees, so it can read high.",
	snapshot.Docker:     "docker stats is a percentage of one core, whatever the container's limit.",
	snapshot.Crictl:     "crictl stats is a percentage of one core, whatever the container's limit.",
}

// listingCase is one pasted table, with what its 100% is.
type listingCase struct {
	snapshot.Listing
	view    report.Listing
	guesses []report.Guess
}

func (a *analysis) addListings(r *report.Report, g *gapList, given Pasted) (answer []string) {
	for i, listing := range a.Terminal.Listings {
		c := &listingCase{Listing: listing, view: report.Listing{
			Tool: string(listing.Tool), Threads: listing.Threads, IdlePercent: listing.Idle, StealPercent: listing.Steal, Note: listingNotes[listing.Tool],
		}}
		if listing.Threads {
			c.view.Note = "The rows are threads. With -p the first is the whole process, so do not add them up."
		}
		c.findCPUs(a.knownCPUs())
		c.findMode(given.TopMode)
		processes := c.processes(i, given)
		r.Listings, r.Processes = append(r.Listings, c.view), append(r.Processes, processes...)
		if i >= maxListed {
			continue
		}
		for _, guess := range c.guesses {
			if !slices.Contains(r.Guesses, guess) {
				r.Guesses = append(r.Guesses, guess)
			}
		}
		findings := c.check(processes)
		for _, f := range findings {
			r.Findings = append(r.Findings, f.Finding)
		}
		answer = append(answer, c.sentence(processes, findings))
		if c.view.CPUs == nil && len(processes) > 0 && !slices.ContainsFunc(g.gaps, func(gap report.Gap) bool { return gap.What == cpuCount }) {
			g.add(c.cpuCountGap(processes[0]))
		}
	}
	return answer
}

// maxListed is how many listings or cgroups get a sentence and findings.
const maxListed = 20

func (a *analysis) knownCPUs() int64 {
	if len(a.Nodes) == 1 && a.Nodes[0].Capacity != nil && a.options.NodeCPUs == 0 {
		return *a.Nodes[0].Capacity / cpu.Core
	}
	return a.options.NodeCPUs
}

func (c *listingCase) guess(field string, source report.Source, format string, args ...any) {
	c.view.Basis = c.view.Basis.With(field, source)
	c.guesses = append(c.guesses, report.Guess{Basis: source, Text: fmt.Sprintf(format, args...)})
}

func (c *listingCase) findCPUs(known int64) {
	switch {
	case known > 0:
		c.view.CPUs, c.view.Basis = &known, c.view.Basis.With("cpus", report.Assumed)
	case c.CPUs > 0:
		c.view.CPUs = new(int64(c.CPUs))
		c.guess("cpus", report.Inferred, "The machine has %s: top has a line for each.", words.Count(c.CPUs, "CPU"))
	case c.Tool == snapshot.Top && !c.Threads && c.Idle != nil && len(c.Rows) > 0:
		// The rows are all of the use if they are the head of the full list, and run out near zero.
		var sum float64
		for _, row := range c.Rows {
			sum += row.Percent
		}
		busy := 100 - *c.Idle - valueOr(c.Steal, 0)
		cpus := math.Round(sum / max(busy, 1))
		if c.Tasks > len(c.Rows) && c.Rows[len(c.Rows)-1].Percent <= 1 && busy >= 10 && cpus >= 2 && math.Abs(sum/busy/cpus-1) < 0.12 {
			c.view.CPUs = new(int64(cpus))
			c.guess("cpus", report.Inferred, "The machine has about %.0f CPUs: the rows add up to %.0f%% of one core, and it is %.0f%% busy.", cpus, sum, busy)
		}
	}
}

// findMode goes by the figures before the flag, which is for what the text does not show.
func (c *listingCase) findMode(flag report.TopMode) {
	v := &c.view
	if v.Mode = report.Irix; c.Tool != snapshot.Top {
		if c.Tool == snapshot.BusyBoxTop {
			v.Mode = report.Solaris
		}
		return
	}
	var shown, grown, highest, sum float64
	for _, row := range c.Rows {
		if highest, sum = max(highest, row.Percent), sum+row.Percent; row.Grown != nil {
			shown, grown = shown+row.Percent, grown+*row.Grown
		}
	}
	timed := c.Interval >= 2 && c.Interval <= longestRefresh && grown >= 0.5 && shown > 0
	ratio := 100 * grown / max(float64(c.Interval), 1) / max(shown, 0.1)
	switch {
	case len(c.Rows) == 0:
	case highest > 100, sum > 110 && !c.Threads:
		c.guess("mode", report.Inferred, "top is in Irix mode, because its figures pass 100.")
	case timed && ratio < solarisRatio && ratio > 1/solarisRatio:
		c.guess("mode", report.Inferred, "top is in Irix mode, because TIME+ grows as fast as %%CPU says.")
	case timed && ratio >= solarisRatio && flag != report.Irix:
		v.Mode = report.Solaris
		c.guess("mode", report.Inferred, "top is in Solaris mode, because TIME+ grows %s times as fast as %%CPU says.", words.Number(math.Round(ratio*10)/10))
		if cpus := math.Round(ratio); v.CPUs == nil && math.Abs(ratio/cpus-1) < 0.15 {
			v.CPUs = new(int64(cpus))
			c.guess("cpus", report.Inferred, "So the machine has about %.0f CPUs.", cpus)
		}
	case flag != "":
		v.Mode, v.Basis = flag, v.Basis.With("mode", report.Assumed)
	default:
		c.guess("mode", report.Assumed, "top is in Irix mode, its default. If not, pass --top-mode solaris.")
	}
}

func (c *listingCase) processes(index int, given Pasted) []report.Process {
	machine := &podCase{}
	if cpus := c.view.CPUs; cpus != nil {
		machine.view.NodeCapacity = new(*cpus * cpu.Core)
	}
	processes := make([]report.Process, len(c.Rows))
	for i, row := range c.Rows {
		p := report.Process{PID: row.PID, Command: row.Command, Listing: index, ShownPercent: row.Percent, Figures: report.Figures{Request: given.Request, Limit: given.Limit}}
		switch {
		case c.view.Mode == report.Irix:
			p.Usage = new(int64(math.Round(row.Percent * 10)))
		case c.view.CPUs != nil:
			p.Usage = new(int64(math.Round(row.Percent * 10 * float64(*c.view.CPUs))))
		}
		machine.divide(&p.Figures)
		source := c.view.Basis["mode"]
		if c.view.Mode == report.Solaris {
			p.PercentOf.NodeCapacity, source = &row.Percent, cmp.Or(source, c.view.Basis["cpus"])
		}
		if source != "" && p.Usage != nil {
			p.Basis = p.Basis.With("usageMillicores", source)
		}
		processes[i] = p
	}
	busiestFirst(processes, func(p report.Process) float64 { return p.ShownPercent })
	return processes
}

func (c *listingCase) check(processes []report.Process) (findings []*finding) {
	about := func(kind, name string, f *finding) {
		f.Object, findings = report.Object{Kind: kind, Name: name}, append(findings, f)
	}
	if steal := valueOr(c.Steal, 0); steal >= stealPercent {
		about(snapshot.NodeKind.Kind, "", found(report.NodeSteal, report.Warning, "The hypervisor takes "+words.Percent(steal)+" of the machine's CPU.").
			says("%s of the machine's CPU time is stolen: the hypervisor gives it to others. Load rises though no process uses more, as when a burstable VM runs out of credits.", words.Percent(steal)).
			because("%s st in top's summary", words.Number(steal)).advise("Check the VM's CPU credits, and move to an instance type that is not burstable or shared."))
	} else if c.Idle != nil && 100-*c.Idle >= fullNodePercent {
		about(snapshot.NodeKind.Kind, "", found(report.NodeSaturated, report.Warning, "The machine is out of CPU.").
			says("The machine is %s busy. Processes wait for a CPU without being throttled, so their use is below their demand.", words.Percent(100-*c.Idle)).
			because("%s idle in top's summary", words.Percent(*c.Idle)).advise("Look again over some seconds, since a first frame is unreliable. If it lasts, move work off the machine or add one."))
	}
	for _, p := range processes[:min(len(processes), 3)] {
		if share := valueOr(p.PercentOf.Limit, 0); share >= nearLimitPercent {
			about("Process", p.Command, nearLimitFinding(limited{Figures: p.Figures, name: p.Command}))
		}
		if valueOr(p.Usage, 0) > cpu.Core {
			about("Process", p.Command, found(report.AboveOneCore, report.Info, "").
				says("%s is above 100%% because 100%% is one core, not the machine: it keeps %s cores busy. That alone is no fault.", p.Command, words.Number(float64(*p.Usage)/cpu.Core)).
				because("use %s, one core 1000m", cpu.Format(*p.Usage)))
		}
	}
	return worstFirst(findings)
}

func (c *listingCase) sentence(processes []report.Process, findings []*finding) string {
	var machine, busiest string
	if len(findings) > 0 && findings[0].Object.Kind == snapshot.NodeKind.Kind {
		machine = findings[0].headline
	} else if c.Idle != nil {
		machine = "The machine is " + words.Percent(*c.Idle) + " idle, so it is not full."
	}
	if len(processes) == 0 {
		return machine
	}
	p := processes[0]
	shown := fmt.Sprintf("In %s, the %s%% of %s is", c.Tool, words.Number(p.ShownPercent), p.Command)
	switch {
	case p.Usage == nil:
		busiest = shown + " of the whole machine (Solaris mode)."
	case c.view.Mode == report.Solaris:
		busiest = fmt.Sprintf("%s of all %s (Solaris mode): it uses %s.", shown, words.Count(*c.view.CPUs, "CPU"), cpu.Format(*p.Usage))
	case c.view.CPUs != nil:
		busiest = fmt.Sprintf("%s of one core (Irix mode): it uses %s, or %s of the machine's %s.", shown, cpu.Format(*p.Usage), words.Percent(*p.PercentOf.NodeCapacity), words.Count(*c.view.CPUs, "CPU"))
	default:
		busiest = fmt.Sprintf("%s of one core (Irix mode), not of the machine: it uses %s.", shown, cpu.Format(*p.Usage))
	}
	if len(findings) > 0 && alarming(findings[0].Severity) {
		return words.Sentences(machine, busiest)
	}
	return words.Sentences(busiest, machine)
}

const cpuCount = "the machine's number of CPUs"

func (c *listingCase) cpuCountGap(busiest report.Process) report.Gap {
	var sizes, figures []string
	for cpus := 2.0; len(sizes) < 3; cpus *= 2 {
		if c.view.Mode == report.Solaris {
			sizes, figures = append(sizes, words.Number(cpus)), append(figures, cpu.Format(math.Round(busiest.ShownPercent*10*cpus)))
		} else if busiest.ShownPercent <= 100*cpus {
			sizes, figures = append(sizes, words.Number(cpus)), append(figures, words.Percent(busiest.ShownPercent/cpus))
		}
	}
	verb := "would read " + words.List(figures) + " in Solaris mode"
	if c.view.Mode == report.Solaris {
		verb = "would use " + words.List(figures)
	}
	return report.Gap{What: cpuCount, Why: fmt.Sprintf("the text does not show it. On %s CPUs, %s %s", words.List(sizes), busiest.Command, verb), Next: "Pass --node-cpus N; nproc on the machine prints it."}
}
