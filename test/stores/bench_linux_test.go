//go:build stores

package stores

import (
	"math"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkAWeekOfAHundredPods reports the elapsed time, which includes the store's work, and the plugin's own CPU time
// and memory.
func BenchmarkAWeekOfAHundredPods(b *testing.B) {
	const day = 24 * hour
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
	var cpuSeconds, mebibytes float64
	for b.Loop() {
		command := plugin.Command(b.Context(), "hpa", "busy", "--since=7d")
		output, err := command.Output()
		if err != nil || !strings.Contains(string(output), "In the last 7 days, HPA busy stayed at 100") {
			b.Fatalf("%v: %s", err, output)
		}
		state := command.ProcessState
		cpuSeconds += (state.UserTime() + state.SystemTime()).Seconds()
		mebibytes = max(mebibytes, float64(state.SysUsage().(*syscall.Rusage).Maxrss>>10))
	}
	b.ReportMetric(cpuSeconds/float64(b.N), "plugin-cpu-s/op")
	b.ReportMetric(mebibytes, "plugin-peak-MiB")
}
