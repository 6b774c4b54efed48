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
	// leastRuntimeCPUs is what Go itself picks under a small limit.
	leastRuntimeCPUs = 2
	// Most threads sleep, so their number says something only when it is far above the limit's cores.
	hintThreads, hintThreadsPerCore = 16, 8
)

// RuntimeThreads finds why a container bursts.
var RuntimeThreads = &Check{
	ID: "runtime-threads",
	Doc: "A throttled container's `GOMAXPROCS` or `-XX:ActiveProcessorCount` is above its limit in cores, rounded " +
		"up, and above 2. It is a warning if the throttling is one and use is under 80% of the limit, and " +
		"otherwise info. Where the spec shows neither setting it is a hint, and info: such a container has 16 " +
		"threads or more, and 8 for each core of its limit.",
	AsWritten: true,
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
	} else if t.count = c.Runtime.Count; inBursts {
		f.Severity = report.Warning
	}
	t.atOnce = min(t.count, ptr.Deref(p.View.NodeCapacity, t.count*cpu.Core)/cpu.Core)
	if t.count <= max(t.Cores, leastRuntimeCPUs) || t.atOnce <= t.Cores {
		return nil
	}
	f.Figures = t
	return Findings{f}
}

// Threads is a container that can run on more CPUs at once than its limit pays for.
type Threads struct {
	measure.Limited
	// Runtime is nil where only the kernel's count of threads is known.
	Runtime *snapshot.RuntimeCPUs
	// Cores is the limit, rounded up.
	Cores int64
	// atOnce is as many of the count as the node has CPUs for.
	count, atOnce int64
}

// Describe implements Figures.
func (t Threads) Describe() Text {
	limit := cpu.Format(*t.Limit)
	if t.Runtime == nil {
		return Text{
			Headline: "may run more threads than its limit has cores",
			Summary: fmt.Sprintf("Container %s has %d threads, which may be why it bursts. %s",
				t.Container, t.count, t.spending()),
			Evidence: []string{fmt.Sprintf("container_threads %d, limit %s; most may be asleep", t.count, limit)},
			Remedy: fmt.Sprintf("Check that its runtime sizes itself for %s, and not for the node: "+
				"GOMAXPROCS, -XX:ActiveProcessorCount, or its number of workers.", words.Count(t.Cores, "CPU")),
		}
	}
	setting, source := fmt.Sprintf("%s=%d", t.Runtime.Setting, t.count), ""
	if t.Runtime.InMillicores {
		source = ", because its resourceFieldRef has a divisor below one core"
	}
	return Text{
		Headline: "runs more threads than its limit has cores",
		Summary: fmt.Sprintf("Container %s has %s under a limit of %s%s. %s",
			t.Container, setting, limit, source, t.spending()),
		Evidence: []string{setting + ", limit " + limit},
		Remedy:   fmt.Sprintf("Set %s to %d, the limit in whole cores.", t.Runtime.Setting, t.Cores),
	}
}

func (t Threads) spending() string {
	period := ptr.Deref(t.Throttling.PeriodMilliseconds, 100)
	quota := ptr.Deref(t.Throttling.QuotaMilliseconds, period*float64(*t.Limit)/cpu.Core)
	busy := fmt.Sprintf("%d busy threads", t.atOnce)
	if t.atOnce < t.count {
		busy = fmt.Sprintf("Busy on the node's %d CPUs, its threads", t.atOnce)
	}
	spentIn := max(math.Round(10*quota/float64(t.atOnce))/10, 0.1)
	return fmt.Sprintf("%s spend the %sms quota in %sms, and then all wait out the %sms period.",
		busy, words.Number(quota), words.Number(spentIn), words.Number(period))
}
