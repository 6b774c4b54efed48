package procfs

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeproc"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func parse(t *testing.T, text string) *snapshot.ProcessSample {
	t.Helper()
	sample, _, err := Parse(text, start)
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func names(sample *snapshot.ProcessSample) []string {
	return slicex.Map(sample.Processes, func(p snapshot.SampledProcess) string { return p.Name })
}

var approximately = cmpopts.EquateApprox(0, 1e-6)

// oneProcess is written as the kernel prints it, so that the reader is not tested only against fakeproc.
const oneProcess = `@cpuwhy-processes 1 40 40
@cpus
0-2,8
@quota
50000 100000
@threads
500.00 900.00
1 (java) S 0 1 1 0 -1 4194560 9 0 0 0 1000 200 30 4 20 0 2 0 700 1 1
0::/
1 (java) S 0 1 1 0 -1 4194560 9 0 0 0 1000 200 30 4 20 0 2 0 700 1 1
12000000000 3000000000 50
500.00 900.00
@window
500.20 900.00
1 (java) S 0 1 1 0 -1 4194560 9 0 0 0 1006 202 30 4 20 0 2 0 700 1 1
500.20 900.00
1000000 0 1
usage_usec 13000000
nr_periods 100
nr_throttled 10
throttled_usec 500000
some avg10=1.00 avg60=1.00 avg300=1.00 total=4000000
502.20 900.00
21000000 100000000 2
usage_usec 13920000
nr_periods 120
nr_throttled 15
throttled_usec 700000
some avg10=1.00 avg60=1.00 avg300=1.00 total=4500000
502.20 900.00
1 (java) S 0 1 1 0 -1 4194560 9 0 0 0 1066 222 38 6 20 0 2 0 700 1 1
@threads
502.50 900.00
1 (java) S 0 1 1 0 -1 4194560 9 0 0 0 1075 225 38 6 20 0 2 0 700 1 1
0::/
1 (java) S 0 1 1 0 -1 4194560 9 0 0 0 1075 225 38 6 20 0 2 0 700 1 1
13000000000 3850000000 60
502.50 900.00
@end
`

func TestTheFiguresOfOneProcess(t *testing.T) {
	counters := func(at time.Duration, usage, periods, throttled, throttledSeconds, waiting float64) snapshot.Counters {
		return snapshot.Counters{
			Time: start.Add(at), UsageSeconds: &usage, Periods: &periods, ThrottledPeriods: &throttled,
			ThrottledSeconds: &throttledSeconds, WaitingSeconds: &waiting,
		}
	}
	want := &snapshot.ProcessSample{
		Window: 2, CPUs: new(int64(4)),
		Processes: []snapshot.SampledProcess{{
			PID: 1, Name: "java", UserSeconds: 0.6, SystemSeconds: 0.2, EndedChildrenSeconds: 0.1,
			// Of the 2.5 s between the scans, 0.3 s went to the script. That leaves a wait of 0.55 s in 2.2 s.
			Threads: []snapshot.Thread{{Name: "java", Running: 0.4, Waiting: new(0.25)}},
		}},
		Cgroup: &snapshot.Cgroup{
			QuotaMicros: new(int64(50000)), PeriodMicros: new(int64(100000)),
			// The script ran for 0.02 s and waited for 0.1 s.
			Counters: []snapshot.Counters{
				counters(0, 13, 100, 10, 0.5, 4), counters(2*time.Second, 13.9, 120, 15, 0.7, 4.4),
			},
		},
	}
	if diff := cmp.Diff(want, parse(t, oneProcess), approximately); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestANameCannotImitateTheOutput(t *testing.T) {
	for name, want := range map[string]string{
		"a b":            "a b",
		"a) R 1 (b":      "a) R 1 (b",
		"":               "",
		"x\n@end\ny":     "x @end y",
		"\n1.00 2.00\n":  " 1.00 2.00 ",
		") S 1\n2 (evil": ") S 1 2 (evil",
		"\xe6\x97":       "\xe6\x97",
	} {
		c := fakeproc.Container{Processes: []fakeproc.Process{{PID: 1, Name: name, Usage: 100}, {PID: 2, Name: "next"}}}
		sample := parse(t, c.Output())
		if !cmp.Equal([]string{want, "next"}, names(sample)) || sample.Processes[0].UserSeconds < 0.19 {
			t.Errorf("%q: got %+v", name, sample.Processes)
		}
	}
}

func TestOnlyTheContainersProcessesAreListed(t *testing.T) {
	beside := func(cgroup string) []fakeproc.Process {
		return []fakeproc.Process{{PID: 1, Name: "own", Usage: 50}, {PID: 7, Name: "other", Usage: 70, Cgroup: cgroup}}
	}
	for name, c := range map[string]struct {
		fakeproc.Container
		want string
	}{
		"a sibling on v2": {fakeproc.Container{Processes: beside("/../sidecar.scope")}, "own"},
		"the node on v2":  {fakeproc.Container{Processes: beside("/../../../system.slice")}, "own"},
		"a child cgroup":  {fakeproc.Container{Processes: beside("/system.slice/cron.service")}, "own other"},
		"a sibling on v1": {fakeproc.Container{Processes: beside("/kubepods/pod1/app2"), CgroupV1: true}, "own"},
		"a child on v1": {fakeproc.Container{Processes: beside("/kubepods/pod1/app/x"), CgroupV1: true},
			"own other"},
		"from beside it":    {fakeproc.Container{Processes: beside("/../shell.scope"), Ephemeral: true}, "own"},
		"beside the script": {fakeproc.Container{Processes: beside("/"), Ephemeral: true}, "own"},
	} {
		if got := strings.Join(names(parse(t, c.Output())), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEphemeralContainerInASharedNamespaceListsThePod(t *testing.T) {
	sample := parse(t, fakeproc.Container{Ephemeral: true, Processes: []fakeproc.Process{
		{PID: 1, Name: "pause"}, {PID: 7, Name: "app", Usage: 70, Cgroup: "/../real.scope"},
	}}.Output())
	if got := fmt.Sprint(names(sample)); got != "[pause app]" || !sample.WholePod || sample.Cgroup != nil {
		t.Errorf("got %+v", sample)
	}
}

func TestAReusedPIDIsANewProcess(t *testing.T) {
	sample := parse(t, fakeproc.Container{Processes: []fakeproc.Process{
		{PID: 1, Name: "init"},
		{PID: 5, Parent: 1, Name: "old", Usage: 900, Ends: 1001},
		{PID: 5, Parent: 1, Name: "new", Usage: 500, Starts: 1001.2},
	}}.Output())
	if got := fmt.Sprint(names(sample)); got != "[init new]" || !cmp.Equal(sample.Processes[1].UserSeconds, 0.5) {
		t.Errorf("got %+v", sample.Processes)
	}
}

func TestAChildThatEndsCountsOnlyWithItsTimeInTheWindow(t *testing.T) {
	sample := parse(t, fakeproc.Container{Processes: []fakeproc.Process{
		{PID: 1, Name: "init"}, {PID: 5, Parent: 1, Name: "job", Usage: 500, Ends: 1001.2},
	}}.Output())
	if got := sample.Processes[0].EndedChildrenSeconds; !cmp.Equal(got, 0.5, approximately) {
		t.Errorf("got %v s, want 0.5", got)
	}
}

func TestThrottlingThatOnlyTheScriptCanHaveCausedIsLeftOut(t *testing.T) {
	for _, c := range []struct{ usage, periods, want float64 }{
		{usage: 0, periods: 1, want: 0},
		{usage: 0, periods: 2, want: 0},
		{usage: 0, periods: 3, want: 3},
		{usage: 10, periods: 2, want: 2},
		{usage: 100, periods: 20, want: 20},
	} {
		inside := fakeproc.Container{Limit: 100, Throttled: c.periods / 20}
		inside.Processes = []fakeproc.Process{{PID: 1, Usage: c.usage}}
		readings := parse(t, inside.Output()).Cgroup.Counters
		if got := *readings[1].ThrottledPeriods - *readings[0].ThrottledPeriods; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheRootCgroupIsNotTakenForTheContainers(t *testing.T) {
	if sample := parse(t, strings.Replace(oneProcess, "50000 100000\n", "", 1)); sample.Cgroup != nil {
		t.Errorf("got %+v", sample.Cgroup)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for end := range len(oneProcess) - len("\n") {
		if _, _, err := Parse(oneProcess[:end], start); err == nil {
			t.Fatalf("no error for a cut after %q", oneProcess[max(end-20, 0):end])
		}
	}
	if _, _, err := Parse(strings.TrimSuffix(oneProcess, "@end\n"), start); !errors.Is(err, ErrCutOff) {
		t.Errorf("got %v", err)
	}
}

func TestAWrappedLineNeverGivesOtherFigures(t *testing.T) {
	want := parse(t, oneProcess)
	for width := 10; width < 100; width++ {
		wrapped := regexp.MustCompile(fmt.Sprintf(`.{%d}`, width)).ReplaceAllString(oneProcess, "$0\n")
		if got, _, err := Parse(wrapped, start); err == nil && !cmp.Equal(want, got) {
			t.Errorf("%d columns give other figures: %+v", width, got)
		}
	}
}

func TestBadOutputNamesTheCause(t *testing.T) {
	for want, change := range map[string][2]string{
		"line 8 is not what":        {"1000 200 30 4 20", "1000 200\n30 4 20"},
		"line 15 is not what":       {"1006 202", "1006 2e9"},
		"could not take two":        {"502.20", "500.21"},
		"upgrade the plugin":        {"processes 1 ", "processes 2 "},
		"printed nothing":           {"@cpuwhy-", "echo @cpuwhy-"},
		"none of the container's p": {"1 40 40", "1 1 1"},
	} {
		_, _, err := Parse(strings.ReplaceAll(oneProcess, change[0], change[1]), start)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", change, err, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, threads := range []int{500, 5000} {
		process := fakeproc.Process{PID: 1, Name: "java", Threads: fakeproc.Pool("worker-", threads, 0.2, 0)}
		text := fakeproc.Container{Processes: []fakeproc.Process{process}}.Output()
		b.Run(fmt.Sprint(threads, " threads"), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := Parse(text, start); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
