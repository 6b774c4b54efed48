package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var listingNotes = map[found.Tool]string{
	found.PS: "ps gives a mean over each process's whole life, not the present.",
	found.BusyBoxTop: "BusyBox top has only Solaris mode. " +
		"In a container it divides the whole host's usage among the processes that it sees, so it can read too high.",
	found.Docker: "docker stats shows a percentage of one core, whatever the container's limit.",
	found.Crictl: "crictl stats shows a percentage of one core, whatever the container's limit.",
}

// addListings adds the listings and their processes to the report, with the guesses about top's mode and the CPUs.
func addListings(r *report.Report, listings []checkedListing) {
	for _, checked := range listings {
		l := checked.Subject
		v := l.view
		v.Note = listingNotes[l.Tool]
		if l.Threads {
			v.Note = "The rows are threads. With -p the first is the whole process, so do not add them up."
		}
		r.Listings = append(r.Listings, v)
		r.Processes = append(r.Processes, l.processes...)
	}
	for _, checked := range firstFew(listings) {
		l := checked.Subject
		for _, c := range l.clues {
			guess := report.Guess{Basis: c.source(), Text: clueSentence(l, c)}
			if !slices.Contains(r.Guesses, guess) {
				r.Guesses = append(r.Guesses, guess)
			}
		}
	}
}

func clueSentence(l *listing, c clue) string {
	switch c {
	case cpusByLines:
		return "The machine has " + words.Count(*l.view.CPUs, "CPU") + ": top has a line for each."
	case cpusByRows:
		return fmt.Sprintf("The machine has about %d CPUs: "+
			"the rows add up to %.0f%% of one core, and it is %.0f%% busy.", *l.view.CPUs, l.rowsPercent, l.busyPercent)
	case cpusByTime:
		return fmt.Sprintf("So the machine has about %d CPUs.", *l.view.CPUs)
	case irixByFigures:
		return "top is in Irix mode, because its figures exceed 100%."
	case irixByTime:
		return "top is in Irix mode, because TIME+ grows as fast as %CPU says."
	case solarisByTime:
		times := words.Number(math.Round(l.timeRatio*10) / 10)
		return "top is in Solaris mode, because TIME+ grows " + times + " times as fast as %CPU says."
	}
	return "top is in Irix mode, its default. If not, pass --top-mode solaris."
}

// listingSentence describes the busiest process and the machine. With an alarm, the machine comes first.
func listingSentence(checked checkedListing) string {
	l := checked.Subject
	ofMachine := checked.Where(func(f *check.Finding) bool { return f.Object.Kind == snapshot.NodeKind.Kind })
	machine := words.Sentences(slicex.Map(ofMachine, narrate.Headline)...)
	if machine == "" && l.Idle != nil {
		machine = idleSentence(l)
	}
	if l.SinceBoot {
		machine += fmt.Sprintf(
			` The first report of %s is a mean over the whole uptime: "%[1]s 5 2" shows the present.`, l.Tool)
	}
	switch {
	case len(l.processes) == 0:
		return machine
	case narrate.HasAlarm(checked.Findings):
		return words.Sentences(machine, busiestProcess(l))
	}
	return words.Sentences(busiestProcess(l), machine)
}

func idleSentence(l *listing) string {
	machine, idle := "The machine", words.Percent(*l.Idle)
	if l.view.CPUs != nil && len(l.processes) == 0 {
		machine += ", with " + words.Count(*l.view.CPUs, "CPU") + ","
	}
	if l.SinceBoot {
		return machine + " has been " + idle + " idle since it booted."
	}
	return machine + " is " + idle + " idle, so it is not full."
}

func busiestProcess(l *listing) string {
	p := l.processes[0]
	shown := fmt.Sprintf("In %s, the %s%% of %s is", l.Tool, words.Number(p.ShownPercent), p.Command)
	if p.Usage == nil {
		return shown + " of the whole machine (Solaris mode)."
	}
	usage := cpu.Format(*p.Usage)
	if l.view.CPUs == nil {
		return shown + " of one core (Irix mode), not of the machine: it uses " + usage + "."
	}
	cpus := words.Count(*l.view.CPUs, "CPU")
	if l.view.Mode == report.Solaris {
		return fmt.Sprintf("%s of all %s (Solaris mode): it uses %s.", shown, cpus, usage)
	}
	return fmt.Sprintf("%s of one core (Irix mode): it uses %s, or %s of the machine's %s.",
		shown, usage, words.Percent(*p.PercentOf.NodeCapacity), cpus)
}
