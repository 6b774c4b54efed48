//go:build stores

package stores

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// BenchmarkAWeekOfAHundredPods reports the elapsed time, which includes the store's work, and the plugin's own CPU time
// and memory.
func BenchmarkAWeekOfAHundredPods(b *testing.B) {
	w := newWorkload("busy")
	w.replicas = constant(100)
	w.maxReplicas = 150
	daily := func(at int) float64 { return 280 + 100*math.Sin(2*math.Pi*float64(at)/day) + float64(at/minute*37%50) }
	for revision, lifetime := range [][2]int{{longAgo, -5 * day}, {-5 * day, -2 * day}, {-2 * day, seriesEnd}} {
		for i := range 100 {
			start := lifetime[0] + 3*i
			w.add(revision, start, lifetime[1]+3*i+20, during(start, start+90, 950, daily))
		}
	}
	plugin := history{stack: stacks["victoria"], workloads: []*workload{w}, from: -7*day - hour}.serve(b)
	var cost usage
	for b.Loop() {
		output := cost.of(b, plugin, "hpa", "busy", "--since=7d")
		plugintest.Contains(b, string(output), "In the last 7 days, Deployment shop/busy had start-up spikes "+
			"that its HPA counted as load. HPA busy stayed at 100 replicas.")
	}
	cost.report(b)
}

// usage is the plugin's total CPU time and its peak memory in the runs of a benchmark.
type usage struct{ cpuSeconds, mebibytes float64 }

// of runs the plugin, adds its usage and returns its output. It polls the peak memory, because the figure that Linux
// gives at the exit includes the memory of the benchmark itself.
func (u *usage) of(b *testing.B, plugin plugintest.Program, args ...string) []byte {
	var output bytes.Buffer
	command := plugin.Command(b.Context(), args...)
	command.Stdout, command.Stderr = &output, os.Stderr
	must(b, command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case <-time.After(10 * time.Millisecond):
			u.mebibytes = max(u.mebibytes, peakMebibytes(command.Process.Pid))
		case err := <-ended:
			must(b, err)
			u.cpuSeconds += (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
			return output.Bytes()
		}
	}
}

// peakMebibytes returns the peak resident memory of a process, or zero if it has ended.
func peakMebibytes(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(figure, &kibibytes)
	return math.Round(kibibytes / 1024)
}

func (u *usage) report(b *testing.B) {
	b.ReportMetric(u.cpuSeconds/float64(b.N), "plugin-cpu-s/op")
	b.ReportMetric(u.mebibytes, "plugin-peak-MiB")
}
