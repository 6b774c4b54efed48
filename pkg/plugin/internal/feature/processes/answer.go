package processes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// idleMillicores is the usage below which the window is too short to say who has it.
	idleMillicores = 10
	// notablePercent is the percentage of a usage from which the answer names a second consumer, or the JVM's threads.
	notablePercent = 25
)

// AddTo adds the processes to a report, and puts the paragraphs about them before the rest of the answer. findings are
// all the findings that the report lists.
func (c *Container) AddTo(r *report.Report, findings check.Findings) {
	r.Inspection = &c.view
	r.Processes = slicex.Map(c.processes, func(p *process) report.Process { return p.view })
	listing := report.Listing{Tool: "/proc", Mode: report.Irix}
	if capacity := c.machine.Capacity; capacity != nil {
		listing.CPUs = new(*capacity / cpu.Core)
	}
	r.Listings = []report.Listing{listing}
	own := findings.Where(func(f *check.Finding) bool { return slices.Contains(Checks.Checks, f.Check) })
	headlines := slicex.Map(own, func(f *check.Finding) string { return words.Capitalized(narrate.Headline(f)) + "." })
	details := words.Sentences(append(c.details(), headlines...)...)
	r.Answer = slices.Concat(narrate.Paragraphs(c.lead(), details), r.Answer)
	r.Gaps = append(r.Gaps, c.gaps()...)
}

// isIdle reports whether the container uses too little to say who has it. A container that is throttled or waits for a
// CPU is not idle, however little it gets.
func (c *Container) isIdle() bool {
	f := c.view.Figures
	isHeldBack := *f.Usage > 0 && (measure.Throttled(f) || measure.Waits(f.Waiting))
	return *f.Usage < idleMillicores && !isHeldBack || len(c.processes) == 0
}

// quoted returns a process's or a thread's name for a sentence. It is in quotes unless it is one word.
func quoted(name string) string {
	if name == "" || strings.ContainsAny(name, " \t") {
		return `"` + name + `"`
	}
	return name
}

func (p *process) title() string { return fmt.Sprintf("process %s (PID %d)", quoted(p.Name), p.PID) }

// consumer is a process, all the processes of one name, or the short-lived work.
type consumer struct {
	title string
	usage int64
	// processes has the busiest first. It is empty for the short-lived work.
	processes []*process
}

// uses returns the start of a sentence about the consumer's usage.
func (u consumer) uses() string {
	return words.Capitalized(u.title) + words.Pick(max(len(u.processes), 1), " uses", " use")
}

// consumers returns who uses the container's CPU, with the busiest first. Processes of the same name count as one,
// unless one of them has most of their usage.
func (c *Container) consumers() []consumer {
	var all []consumer
	index := map[string]int{}
	for _, p := range c.processes {
		if _, exists := index[p.Name]; !exists {
			index[p.Name] = len(all)
			all = append(all, consumer{})
		}
		named := &all[index[p.Name]]
		named.usage += *p.view.Usage
		named.processes = append(named.processes, p)
	}
	for i, named := range all {
		busiest := named.processes[0]
		all[i].title = fmt.Sprintf("%d processes named %s", len(named.processes), quoted(busiest.Name))
		if rest := named.usage - *busiest.view.Usage; 100*rest <= notablePercent*named.usage {
			all[i] = consumer{busiest.title(), *busiest.view.Usage, named.processes[:1]}
		}
	}
	all = append(all, consumer{title: "short-lived work", usage: *c.view.ShortLived.Usage})
	slices.SortStableFunc(all, func(x, y consumer) int { return cmp.Compare(y.usage, x.usage) })
	return all
}

// lead returns the first sentence, which names who uses the CPU.
func (c *Container) lead() string {
	window, total := words.Seconds(c.view.WindowSeconds), cpu.Format(*c.view.Usage)
	if c.isIdle() {
		return fmt.Sprintf("No process is busy right now: %s used %s over %s.", c.name, total, window)
	}
	top := c.consumers()[0]
	part := cpu.Format(top.usage)
	if top.usage == *c.view.Usage {
		part = "all"
	}
	return fmt.Sprintf("%s %s of the %s that %s used over %s.", top.uses(), part, total, c.name, window)
}

// details returns the sentences about the busiest consumer and the next.
func (c *Container) details() (sentences []string) {
	if c.isIdle() {
		return nil
	}
	all := c.consumers()
	top := all[0]
	switch len(top.processes) {
	case 0:
		sentences = append(sentences, c.shortLivedSentence())
	case 1:
		sentences = append(sentences, topSentence(top.processes[0].view), threadsSentence(top.processes[0].view))
	}
	if next := all[1]; 100*next.usage >= notablePercent**c.view.Usage {
		sentences = append(sentences, next.uses()+" "+cpu.Format(next.usage)+".")
	}
	return sentences
}

// topSentence says what top shows for a process.
func topSentence(p report.Process) string {
	sentence := "In top that is " + words.Percent(*p.PercentOf.Core)
	if solaris := p.PercentOf.NodeCapacity; solaris != nil {
		sentence += ", or " + words.Percent(*solaris) + " in Solaris mode"
	}
	return sentence + "."
}

// threadsSentence says which threads have a process's usage. It returns "" if their names add nothing.
func threadsSentence(p report.Process) string {
	byPurpose := map[string]int64{}
	for _, g := range p.Threads {
		byPurpose[g.Purpose] += *g.Usage
	}
	for _, g := range p.Threads {
		if usage := byPurpose[g.Purpose]; g.Purpose != "" && 100*usage >= notablePercent**p.Usage {
			return fmt.Sprintf("Of its usage, %s goes to %s.", cpu.Format(usage), g.Purpose)
		}
	}
	if len(p.Threads) == 0 || p.Threads[0].Name == p.Command || 2**p.Threads[0].Usage < *p.Usage {
		return ""
	}
	g := p.Threads[0]
	whom := fmt.Sprintf("%s named %s", words.Count(g.Count, "thread"), quoted(g.Name))
	if g.Ended {
		whom = "short-lived threads"
	}
	return fmt.Sprintf("Of its usage, %s goes to %s.", cpu.Format(*g.Usage), whom)
}

// shortLivedSentence explains the short-lived work, and names the process that starts most of it.
func (c *Container) shortLivedSentence() string {
	const sentence = "It is the work of processes that ended within that time, which top mostly misses"
	parent := slices.MaxFunc(c.processes, func(x, y *process) int {
		return cmp.Compare(x.EndedChildrenSeconds, y.EndedChildrenSeconds)
	})
	if 2*millicores(parent.EndedChildrenSeconds/c.view.WindowSeconds) >= *c.view.ShortLived.Usage {
		return sentence + ". Most of it is started by " + parent.title() + "."
	}
	return sentence + ". No single parent started most of it, so it may be exec probes, hooks or kubectl exec."
}

// gaps returns what the sample lacks.
func (c *Container) gaps() (gaps []report.Gap) {
	const counters = "the container's own usage, throttling and waiting over that time"
	switch {
	case c.sample.WholePod:
		gaps = append(gaps, report.Gap{
			What: counters,
			Why:  "the pod's containers share their processes, so all are listed",
			Next: `Run "kubectl cpuwhy pod" with the pod's name.`,
		})
	case c.cgroupIncrease() == nil:
		gaps = append(gaps, report.Gap{
			What: counters,
			Why:  "its files in /sys/fs/cgroup could not be read, so the total may lack some short-lived work",
		})
	}
	if !c.hasThreads() {
		gaps = append(gaps, report.Gap{
			What: "the threads",
			Why:  "the script could not read them, as happens with more than about 20,000",
		})
	}
	return gaps
}
