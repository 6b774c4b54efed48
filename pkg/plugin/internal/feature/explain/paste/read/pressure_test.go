package read_test

import (
	"strings"
	"testing"
)

func TestPressure(t *testing.T) {
	const (
		high = "some avg10=62.10 avg60=48.00 avg300=20.00 total=80000000\n" +
			"full avg10=9.00 avg60=9.00 avg300=9.00 total=7\n"
		calm = "some avg10=0.10 avg60=0.20 avg300=0.00 total=81000\n"
		cat  = "$ cat /sys/fs/cgroup/cpu.pressure\n"
		stat = "$ cat /sys/fs/cgroup/cpu.stat\nnr_periods 9000\n"
	)
	run(t,
		is("named", cat+high, "62% of the time over the last 10s", "starved", "cpu.stat would show", "!not of memory"),
		is("bare", high, "62% of the time", "not of memory or disks"),
		is("of the node", "$ cat /proc/pressure/cpu\n"+high, "62% of the time"),
		is("with commas", cat+strings.ReplaceAll(high, ".", ","), "62% of the time"),
		is("calm", cat+calm, "0.2% of the time", "!starved"),
		is("not measured", cat+"some avg10=0.00 avg60=0.00 avg300=0.00 total=0\n", "does not measure pressure"),
		is("beside that of memory", "cpu.pressure:"+calm+"memory.pressure:"+high, "0.2%", "!starved"),
		is("after that of disks", "==> io.pressure <==\n"+high+"==> cpu.pressure <==\n"+calm, "0.2%", "!starved"),
		is("never throttled", stat+"nr_throttled 0\nthrottled_usec 0\n"+cat+high, "starved", "!cpu.stat would show"),
		is("throttling", stat+"nr_throttled 4000\nthrottled_usec 79000000\n"+cat+high, "throttled", "!starved"),
	)
}
