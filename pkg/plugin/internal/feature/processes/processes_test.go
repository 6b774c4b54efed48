package processes

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes/procfs"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeproc"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type (
	fake        = fakeproc.Container
	fakeProcess = fakeproc.Process
	fakeThread  = fakeproc.Thread
)

func sampleOf(t rapid.TB, c fake) *snapshot.ProcessSample {
	t.Helper()
	sample, _, err := procfs.Parse(c.Output(), time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

// measured returns the container with a request of 200m, and with its limit and throttling.
func measured(t rapid.TB, c fake) *Container {
	sample := sampleOf(t, c)
	settings := report.Figures{Request: new(int64(200))}
	if c.Limit > 0 {
		settings.Limit = new(int64(c.Limit))
		settings.Throttling = measure.CountedThrottling(sample.Cgroup, cpu.Increase(sample.Cgroup))
	}
	return Measure(sample, settings, measure.Machine{})
}

func reportOf(c *Container) *report.Report {
	r := report.New(time.Time{})
	c.AddTo(r, c.Findings())
	return r
}

func one(p fakeProcess) []fakeProcess {
	p.PID = 1
	return []fakeProcess{p}
}

func TestAProcessAgainstEachDenominator(t *testing.T) {
	r := reportOf(measured(t, fake{Limit: 2000, Processes: one(fakeProcess{Name: "java", Usage: 500, Kernel: 0.2})}))
	p := r.Processes[0]
	got, _ := json.Marshal(p.PercentOf)
	const want = `{"request":250,"limit":25,"core":50,"nodeCapacity":12.5}`
	if string(got) != want || p.ShownPercent != 50 || math.Round(*p.KernelPercent) != 20 {
		t.Errorf("got %s of %+v, want %s", got, p, want)
	}
}

func TestTheAnswer(t *testing.T) {
	workers := []fakeProcess{{PID: 1, Name: "nginx"}}
	for pid := 2; pid < 6; pid++ {
		workers = append(workers, fakeProcess{PID: pid, Name: "nginx", Usage: 100})
	}
	for name, c := range map[string]struct {
		fake
		want string
	}{
		"a runaway child": {
			fake{Processes: []fakeProcess{{PID: 1, Name: "node", Usage: 30}, {PID: 8, Name: "convert", Usage: 600}}},
			"Process convert (PID 8) uses 600m of the 630m that the container used over 2s. In top that is 60%, " +
				"or 15% in Solaris mode.",
		},
		"a close second": {
			fake{Processes: []fakeProcess{{PID: 1, Name: "a", Usage: 300}, {PID: 8, Name: "b c", Usage: 200}}},
			`Process "b c" (PID 8) uses 200m.`,
		},
		"workers": {fake{Processes: workers}, "5 processes named nginx use all of the 400m"},
		"a collector": {
			fake{Processes: one(fakeProcess{Name: "java", Threads: append(fakeproc.Pool("GC Thread#", 4, 100, 0),
				fakeThread{Name: "G1 Conc#0", Usage: 50}, fakeThread{Name: "main", Usage: 500})})},
			"Of its usage, 450m goes to the JVM's garbage collector.",
		},
		"a pool": {
			fake{Processes: one(fakeProcess{Name: "java", Threads: fakeproc.Pool("pool-1-thread-", 8, 50, 0)})},
			"Of its usage, 400m goes to 8 threads named pool-*-thread-*.",
		},
		"threads that end": {
			fake{Processes: one(fakeProcess{Name: "java", Usage: 300, Threads: fakeproc.Pool("main", 1, 20, 0)})},
			"Of its usage, 300m goes to short-lived threads.",
		},
		"a shell loop": {
			fake{Processes: one(fakeProcess{Name: "bash", Usage: 10, Children: 400})},
			"Short-lived work uses 400m of the 410m that the container used over 2s. It is the work of processes " +
				"that ended within that time, which top mostly misses. Most of it is started by process bash (PID 1).",
		},
		"a shell loop without the cgroup": {
			fake{NoCgroup: true, Processes: one(fakeProcess{Name: "bash", Usage: 10, Children: 400})},
			"Short-lived work uses 400m of the 410m",
		},
		"probes": {
			fake{ShortLived: 8, Processes: one(fakeProcess{Name: "app", Usage: 2})},
			"Short-lived work uses 8m of the 10m that the container used over 2s. It is the work of processes " +
				"that ended within that time, which top mostly misses. No single parent started most of it",
		},
		"a child that starts within the window": {
			fake{Processes: []fakeProcess{{PID: 1, Name: "a"}, {PID: 9, Name: "b", Usage: 800, Starts: 1001.2}}},
			"Process b (PID 9) uses all of the 400m",
		},
		"little, and throttled": {
			fake{Limit: 10, Throttled: 1, Processes: one(fakeProcess{Name: "app", Usage: 9})},
			"Process app (PID 1) uses all of the 9m",
		},
		"only the script": {
			fake{Reader: 60, Processes: one(fakeProcess{Name: "app", Usage: 1})},
			"No process is busy right now: the container used 1m over 2s.",
		},
	} {
		if got := strings.Join(reportOf(measured(t, c.fake)).Answer, " "); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAStarvedContainerIsNotIdle(t *testing.T) {
	sample := sampleOf(t, fake{Processes: one(fakeProcess{Name: "app", Usage: 5})})
	starved := report.Figures{Waiting: &report.Waiting{PercentOfTime: 99, WindowSeconds: 2}}
	const want = "Process app (PID 1) uses all of the 5m that the container used over 2s."
	if got := reportOf(Measure(sample, starved, measure.Machine{})).Answer[0]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThreadsAreGroupedByName(t *testing.T) {
	var threads []fakeThread
	for i, name := range []string{
		"C2 CompilerThre", "C1 CompilerThre", "python3", "python3", "worker1", "worker22",
		"GC Thread#0", "GC Thread#11",
	} {
		threads = append(threads, fakeThread{Name: name, Usage: float64(10 * (i + 1))})
	}
	var got []string
	for _, g := range measured(t, fake{Processes: one(fakeProcess{Threads: threads})}).processes[0].view.Threads {
		got = append(got, fmt.Sprintf("%s=%dx%d/%d", g.Name, g.Count, *g.Usage, *g.Busiest))
	}
	const want = "GC Thread#*=2x150/80, worker*=2x110/60, python3=2x70/40, " +
		"C1 CompilerThre=1x20/20, C2 CompilerThre=1x10/10"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindings(t *testing.T) {
	pool := func(count int, usage, waiting float64) []fakeProcess {
		return one(fakeProcess{Name: "app", Threads: fakeproc.Pool("w", count, usage, waiting)})
	}
	inKernel := func(usage, kernel, others float64) []fakeProcess {
		return []fakeProcess{{PID: 1, Usage: usage, Kernel: kernel}, {PID: 2, Usage: others}}
	}
	for name, c := range map[string]struct {
		fake
		want string
	}{
		"a thread at 900m":          {fake{Processes: pool(1, 900, 0)}, "[thread-at-full-core]"},
		"a thread at 890m":          {fake{Processes: pool(1, 890, 0)}, "[]"},
		"a core among four threads": {fake{Processes: pool(4, 250, 0)}, "[]"},
		"three threads, two cores":  {fake{Limit: 2000, Throttled: 0.5, Processes: pool(3, 300, 0)}, "[busy-threads]"},
		"two threads on 1500m":      {fake{Limit: 1500, Throttled: 0.5, Processes: pool(2, 700, 0)}, "[]"},
		"threads with headroom":     {fake{Limit: 2000, Processes: pool(3, 520, 0)}, "[]"},
		"threads near the limit":    {fake{Limit: 2000, Processes: pool(3, 540, 0)}, "[busy-threads]"},
		"many threads that wait":    {fake{Limit: 1000, Throttled: 1, Processes: pool(50, 20, 0.2)}, "[busy-threads]"},
		"many threads that sleep":   {fake{Limit: 1000, Throttled: 0.1, Processes: pool(50, 10, 0.15)}, "[]"},
		"timers that wait":          {fake{Limit: 100, Throttled: 1, Processes: pool(50, 1, 0.5)}, "[]"},
		"65% in the kernel":         {fake{Processes: inKernel(400, 0.65, 0)}, "[kernel-time]"},
		"55% in the kernel":         {fake{Processes: inKernel(400, 0.55, 0)}, "[]"},
		"little, all in the kernel": {fake{Processes: inKernel(90, 1, 0)}, "[]"},
		"a small part of the usage": {fake{Processes: inKernel(200, 1, 700)}, "[]"},
	} {
		if got := fmt.Sprint(measured(t, c.fake).Findings().IDs()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheThreadsWaitsStandInForPressure(t *testing.T) {
	for name, c := range map[string]struct {
		threads []fakeThread
		want    string
	}{
		"one waits long":     {fakeproc.Pool("w", 2, 100, 0.6), "60"},
		"all hardly wait":    {fakeproc.Pool("w", 3, 100, 0.05), "5"},
		"many wait a little": {fakeproc.Pool("w", 30, 10, 0.05), "unknown"},
	} {
		sample := sampleOf(t, fake{CgroupV1: true, Processes: one(fakeProcess{Threads: c.threads})})
		got := "unknown"
		if w := measure.CgroupWaiting(Counters(sample), nil, 0); w != nil {
			got = fmt.Sprintf("%.0f", w.PercentOfTime)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEachProcessIsNearItsUsageAndAllAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := fake{
			CgroupV1:   rapid.Bool().Draw(t, "v1"),
			ShortLived: float64(rapid.IntRange(0, 300).Draw(t, "short-lived")),
			Reader:     float64(rapid.IntRange(0, 50).Draw(t, "reader")),
		}
		total := c.ShortLived
		for i, usage := range rapid.SliceOfN(rapid.IntRange(0, 1000), 1, 6).Draw(t, "usage") {
			kernel := rapid.Float64Range(0, 1).Draw(t, "kernel")
			c.Processes = append(c.Processes, fakeProcess{PID: i + 1, Usage: float64(usage), Kernel: kernel})
			total += float64(usage)
		}
		r := reportOf(measured(t, c))
		sum := *r.Inspection.ShortLived.Usage
		for _, p := range r.Processes {
			sum += *p.Usage
			if want := c.Processes[p.PID-1].Usage; math.Abs(float64(*p.Usage)-want) > 11 {
				t.Errorf("PID %d uses %vm, and is shown with %dm", p.PID, want, *p.Usage)
			}
		}
		if sum != *r.Inspection.Usage || math.Abs(float64(sum)-total) > 4 {
			t.Errorf("the rows add up to %dm, the total is %dm, and the truth is %vm", sum, *r.Inspection.Usage, total)
		}
	})
}

func FuzzOutput(f *testing.F) {
	java := fakeProcess{PID: 1, Name: "ja) va", Children: 20, Threads: fakeproc.Pool("GC Thread#", 2, 950, 0.1)}
	for _, c := range []fake{{Limit: 500, Throttled: 0.5}, {CgroupV1: true}, {Ephemeral: true}, {NoCgroup: true}} {
		c.Processes = []fakeProcess{java, {PID: 2, Parent: 1, Name: "a\nb", Usage: 100, Kernel: 1, Ends: 1001}}
		f.Add(c.Output())
	}
	f.Fuzz(func(t *testing.T, text string) {
		sample, _, err := procfs.Parse(text, time.Unix(0, 0))
		if err != nil {
			return
		}
		measure.CgroupWaiting(Counters(sample), nil, 0)
		r := reportOf(Measure(sample, report.Figures{Limit: new(int64(500))}, measure.Machine{}))
		view.View(View).Document(r, view.Options{})
		sum := *r.Inspection.ShortLived.Usage
		for _, p := range r.Processes {
			if *p.Usage < 0 {
				t.Errorf("PID %d uses %dm", p.PID, *p.Usage)
			}
			sum += *p.Usage
		}
		// JSON has no infinity and no NaN, so encoding finds them.
		if _, err := json.Marshal(r); err != nil || sum != *r.Inspection.Usage {
			t.Errorf("the rows add up to %dm of %dm: %v", sum, *r.Inspection.Usage, err)
		}
	})
}
