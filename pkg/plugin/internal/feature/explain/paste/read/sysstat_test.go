package read_test

import "testing"

func TestSysstat(t *testing.T) {
	const (
		banner = "Linux 6.1.0 (worker-1) 12/29/26 _x86_64_ (4 CPU)\n\n"
		header = "10:00:00 AM CPU %usr %nice %sys %iowait %irq %soft %steal %guest %gnice %idle\n"
		row    = " AM all 2.00 0.00 1.00 0.00 0.00 0.00 0.00 0.00 0.00 97.00\n"
	)
	run(t,
		is("mpstat", sample(t, "mpstat"), "^The machine spends 71% of its time in the kernel, and 20% in",
			"read mpstat"),
		is("mpstat without an interval", banner+header+"10:00:00"+row, "has been 97% idle since it booted",
			"mpstat 5 2"),
		is("mpstat with one", banner+header+"10:00:05"+row, "^The machine, with 4 CPUs, is 97% idle", "!booted"),
		is("iostat's last report", sample(t, "iostat"), "^The machine waits for its disks 41%", "!booted", "!IRIX"),
		is("iostat's first", banner+"avg-cpu: %user %nice %system %iowait %steal %idle\n"+
			"1.50 0.00 1.71 0.08 0.00 96.71\n",
			"has been 96% idle since it booted"),
		is("sar", "10:00:00 CPU %user %nice %system %iowait %steal %idle\n"+
			"Average: all 30.00 0.00 5.00 0.00 25.00 40.00\n",
			"[node-steal]", "read sar"),
		is("a row that does not add up", header+"10:00:05 AM all 2.00 0.00 1.00 0.00 0.00 0.00 0.00 0.00 0.00 9.00\n",
			"^line 2 could not be read"),
	)
}
