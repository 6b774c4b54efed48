package check

import (
	"fmt"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var runtimeChecks = []*Check{RuntimeThreads}

const (
	// leastRuntimeCPUs is the GOMAXPROCS that Go itself picks under a small limit, so it is never reported.
	leastRuntimeCPUs = 2
	// hintThreads and hintThreadsPerCore are the least number of threads, in all and for each core of the limit, that
	// suggests too much parallelism. They are high because most threads sleep.
	hintThreads, hintThreadsPerCore = 16, 8
)

// RuntimeThreads finds a throttled container whose runtime runs more threads at once than its limit has cores.
var RuntimeThreads = &Check{
	ID: "runtime-threads",
	Doc: Doc{
		Brief: "more parallel threads than the limit allows",
		Meaning: "A throttled container runs more threads at once than its limit has cores. Together they use up the " +
			"quota early in each period, and then all of them wait.",
		When: []string{
			fmt.Sprintf("A throttled container's `GOMAXPROCS` or `-XX:ActiveProcessorCount` is above %d, and above "+
				"its limit in cores, rounded up.", leastRuntimeCPUs),
			fmt.Sprintf("Warning if `throttled` is a warning and the usage is under %d%% of the limit. Otherwise it "+
				"is info.", measure.NearLimitPercent),
			fmt.Sprintf("If the spec shows neither setting, it is only a hint, and info. The container must then "+
				"have at least %d threads, and %d for each core of its limit.", hintThreads, hintThreadsPerCore),
		},
		Action: []string{
			"Set `GOMAXPROCS`, `-XX:ActiveProcessorCount` or the number of workers to the limit in whole cores, or " +
				"raise the limit.",
		},
	},
	OnlyStatesConfig: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		for _, part := range p.Limited() {
			if container := p.Container(part.Container); container != nil && measure.Throttled(part.Figures) {
				found = append(found, judgeThreads(p, container, part)...)
			}
		}
		return found
	}),
}

func judgeThreads(p *measure.Pod, c *snapshot.Container, part measure.Limited) Findings {
	inBursts := throttlingOf(p, part).severe() && ptr.Deref(part.PercentOf.Limit, 0) < measure.NearLimitPercent
	t := Threads{Limited: part, Runtime: c.Runtime, Cores: (*part.Limit + cpu.Core - 1) / cpu.Core}
	f := &Finding{Severity: report.Info, Container: c.Name, Weight: part.Throttling.PercentOfPeriods}
	if c.Runtime == nil {
		t.count = ptr.Deref(ptr.Deref(c.Cgroup, snapshot.Cgroup{}).Threads, 0)
		if !inBursts || t.count < max(hintThreads, hintThreadsPerCore*t.Cores) {
			return nil
		}
	} else {
		t.count = c.Runtime.Count
		if inBursts {
			f.Severity = report.Warning
		}
	}
	t.atOnce = min(t.count, ptr.Deref(p.View.NodeCapacity, t.count*cpu.Core)/cpu.Core)
	if t.count <= max(t.Cores, leastRuntimeCPUs) || t.atOnce <= t.Cores {
		return nil
	}
	f.Figures = t
	return Findings{f}
}

// Threads describes a container that can run on more CPUs at once than its limit allows on average.
type Threads struct {
	measure.Limited
	// Runtime is the runtime's setting in the spec. It is nil if only the kernel's count of threads is known.
	Runtime *snapshot.RuntimeCPUs
	// Cores is the limit, rounded up to whole cores.
	Cores int64
	// count is the number of threads. atOnce is how many of them can run at once on the node's CPUs.
	count, atOnce int64
}

// Describe implements Figures.
func (t Threads) Describe() Text {
	limit := cpu.Format(*t.Limit)
	if t.Runtime == nil {
		return Text{
			Headline: "may run more threads than its limit has cores",
			Summary: fmt.Sprintf("Container %s has %d threads, which may be why it bursts. %s",
				t.Container, t.count, t.quotaSentence()),
			Evidence: []string{fmt.Sprintf("container_threads %d, limit %s; most may be asleep", t.count, limit)},
			Remedy: fmt.Sprintf("Check that its runtime sizes itself for %s, and not for the node: "+
				"GOMAXPROCS, -XX:ActiveProcessorCount, or its number of workers.", words.Count(t.Cores, "CPU")),
		}
	}
	setting := fmt.Sprintf("%s=%d", t.Runtime.Setting, t.count)
	var source string
	if t.Runtime.InMillicores {
		source = ", because its resourceFieldRef has a divisor below one core"
	}
	return Text{
		Headline: "runs more threads than its limit has cores",
		Summary: fmt.Sprintf("Container %s has %s under a limit of %s%s. %s",
			t.Container, setting, limit, source, t.quotaSentence()),
		Evidence: []string{setting + ", limit " + limit},
		Remedy:   fmt.Sprintf("Set %s to %d, the limit in whole cores.", t.Runtime.Setting, t.Cores),
	}
}

// Data implements Figures.
func (t Threads) Data() report.FindingFigures {
	d := dataOf(t.Figures)
	d.Throttling = t.Throttling
	d.Threads, d.ParallelThreads = &t.count, &t.atOnce
	return d
}

// quotaSentence returns a sentence about how fast the busy threads use up the quota of one period.
func (t Threads) quotaSentence() string {
	const defaultPeriodMilliseconds = 100
	period := ptr.Deref(t.Throttling.PeriodMilliseconds, defaultPeriodMilliseconds)
	quota := ptr.Deref(t.Throttling.QuotaMilliseconds, period*float64(*t.Limit)/cpu.Core)
	busy := fmt.Sprintf("%d busy threads", t.atOnce)
	if t.atOnce < t.count {
		busy = fmt.Sprintf("Busy on the node's %d CPUs, its threads", t.atOnce)
	}
	// The time is rounded to a tenth of a millisecond, but never to zero.
	spentIn := max(math.Round(10*quota/float64(t.atOnce))/10, 0.1)
	return fmt.Sprintf("%s use up the %sms quota in %sms, and then wait for the rest of the %sms period.",
		busy, words.Number(quota), words.Number(spentIn), words.Number(period))
}
