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
		"In a container it hands the whole host's busy time to the processes that it sees, so it can read high.",
	found.Docker: "docker stats is a percentage of one core, whatever the container's limit.",
	found.Crictl: "crictl stats is a percentage of one core, whatever the container's limit.",
}

func addListings(r *report.Report, listings []checkedListing) {
	for _, l := range listings {
		v := l.Subject.View
		v.Note = listingNotes[l.Subject.Tool]
		if l.Subject.Threads {
			v.Note = "The rows are threads. With -p the first is the whole process, so do not add them up."
		}
		r.Listings = append(r.Listings, v)
		r.Processes = append(r.Processes, l.Subject.Processes...)
	}
	for _, l := range firstFew(listings) {
		for _, clue := range l.Subject.Clues {
			guess := report.Guess{Basis: clue.Source(), Text: clueSentence(l.Subject, clue)}
			if !slices.Contains(r.Guesses, guess) {
				r.Guesses = append(r.Guesses, guess)
			}
		}
	}
}

func clueSentence(l *Listing, clue Clue) string {
	switch clue {
	case CPUsByLines:
		return "The machine has " + words.Count(*l.View.CPUs, "CPU") + ": top has a line for each."
	case CPUsByRows:
		return fmt.Sprintf("The machine has about %d CPUs: "+
			"the rows add up to %.0f%% of one core, and it is %.0f%% busy.", *l.View.CPUs, l.RowsPercent, l.BusyPercent)
	case CPUsByTime:
		return fmt.Sprintf("So the machine has about %d CPUs.", *l.View.CPUs)
	case IrixByFigures:
		return "top is in Irix mode, because its figures pass 100."
	case IrixByTime:
		return "top is in Irix mode, because TIME+ grows as fast as %CPU says."
	case SolarisByTime:
		times := words.Number(math.Round(l.TimeRatio*10) / 10)
		return "top is in Solaris mode, because TIME+ grows " + times + " times as fast as %CPU says."
	}
	return "top is in Irix mode, its default. If not, pass --top-mode solaris."
}

func listingSentence(l checkedListing) string {
	ofMachine := l.Where(func(f *check.Finding) bool { return f.Object.Kind == snapshot.NodeKind.Kind })
	machine := words.Sentences(slicex.Map(ofMachine, narrate.Headline)...)
	if machine == "" && l.Subject.Idle != nil {
		machine = idleSentence(l.Subject)
	}
	if l.Subject.SinceBoot {
		machine += fmt.Sprintf(` A first report of %s is a mean over the whole uptime: "%[1]s 5 2" shows the present.`,
			l.Subject.Tool)
	}
	switch {
	case len(l.Subject.Processes) == 0:
		return machine
	case narrate.HasAlarm(l.Findings):
		return words.Sentences(machine, busiestProcess(l.Subject))
	}
	return words.Sentences(busiestProcess(l.Subject), machine)
}

func idleSentence(l *Listing) string {
	machine, idle := "The machine", words.Percent(*l.Idle)
	if l.View.CPUs != nil && len(l.Processes) == 0 {
		machine += ", with " + words.Count(*l.View.CPUs, "CPU") + ","
	}
	if l.SinceBoot {
		return machine + " has been " + idle + " idle since it booted."
	}
	return machine + " is " + idle + " idle, so it is not full."
}

func busiestProcess(l *Listing) string {
	p := l.Processes[0]
	shown := fmt.Sprintf("In %s, the %s%% of %s is", l.Tool, words.Number(p.ShownPercent), p.Command)
	if p.Usage == nil {
		return shown + " of the whole machine (Solaris mode)."
	}
	use := cpu.Format(*p.Usage)
	if l.View.CPUs == nil {
		return shown + " of one core (Irix mode), not of the machine: it uses " + use + "."
	}
	cpus := words.Count(*l.View.CPUs, "CPU")
	if l.View.Mode == report.Solaris {
		return fmt.Sprintf("%s of all %s (Solaris mode): it uses %s.", shown, cpus, use)
	}
	return fmt.Sprintf("%s of one core (Irix mode): it uses %s, or %s of the machine's %s.",
		shown, use, words.Percent(*p.PercentOf.NodeCapacity), cpus)
}
