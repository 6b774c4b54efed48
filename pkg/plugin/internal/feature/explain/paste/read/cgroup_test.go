package read_test

import (
	"strings"
	"testing"
)

func TestCgroupFiles(t *testing.T) {
	run(t,
		is("v2", sample(t, "cgroup-v2"), "30% of its 4000", "95.5s", "500m limit allows 50ms"),
		is("v1, twice", sample(t, "cgroup-v1-twice"), "50% of its 200 active periods between the readings, for 2.5s"),
		is("impossible", "nr_periods 10\nnr_throttled 20\n", "more throttled periods than periods"),
	)
}

func TestCAdvisor(t *testing.T) {
	const labels = `{container="app", namespace="shop", pod="web-0"} `
	run(t,
		is("two scrapes", sample(t, "cadvisor"),
			"^The cgroup of shop/web-0/app was throttled in 50% of its 200 active periods over the last 20s",
			"used 45m between the readings, 45% of its limit", "[throttled]", "0% 10m ? shop/web-0/proxy", "!POD"),
		is("a table in Prometheus", "container_cpu_cfs_periods_total"+labels+"\n1000\n"+
			"container_cpu_cfs_throttled_periods_total"+labels+"\n300\n",
			"30% of its 1000 active periods since it started"),
		is("one total is no rate", "container_cpu_usage_seconds_total"+labels+"1.5e+03\n", "only totals", "!1500"),
	)
}

func TestPressure(t *testing.T) {
	const (
		high = "some avg10=62.10 avg60=48.00 avg300=20.00 total=80000000\n" +
			"full avg10=9.00 avg60=9.00 avg300=9.00 total=7\n"
		low  = "some avg10=0.10 avg60=0.20 avg300=0.00 total=81000\n"
		cat  = "$ cat /sys/fs/cgroup/cpu.pressure\n"
		stat = "$ cat /sys/fs/cgroup/cpu.stat\nnr_periods 9000\n"
	)
	run(t,
		is("named", cat+high, "62% of the time over the last 10s", "starved", "cpu.stat would show", "!not for memory"),
		is("bare", high, "62% of the time", "not for memory or disks"),
		is("of the node", "$ cat /proc/pressure/cpu\n"+high, "62% of the time"),
		is("with commas", cat+strings.ReplaceAll(high, ".", ","), "62% of the time"),
		is("low", cat+low, "0.2% of the time", "!starved"),
		is("not measured", cat+"some avg10=0.00 avg60=0.00 avg300=0.00 total=0\n", "does not measure pressure"),
		is("beside that of memory", "cpu.pressure:"+low+"memory.pressure:"+high, "0.2%", "!starved"),
		is("after that of disks", "==> io.pressure <==\n"+high+"==> cpu.pressure <==\n"+low, "0.2%", "!starved"),
		is("never throttled", stat+"nr_throttled 0\nthrottled_usec 0\n"+cat+high, "starved", "!cpu.stat would show"),
		is("throttling", stat+"nr_throttled 4000\nthrottled_usec 79000000\n"+cat+high, "throttled", "!starved"),
	)
}
