package read_test

import "testing"

func TestTop(t *testing.T) {
	summary := func(states string) string { return "%Cpu(s): " + states + "\n" }
	run(t,
		is("Irix mode", sample(t, "top"), "it uses 1150m", "about 4 CPUs", "migration/0"),
		is("Solaris mode", sample(t, "top-solaris"), "it uses 800m", "Solaris mode, because TIME+"),
		is("a line for each CPU", sample(t, "top-per-cpu"), "takes 20%", "has 2 CPUs"),
		is("BusyBox", sample(t, "busybox"), "25% of java is of the whole machine", "would use 500m, 1000m and 2000m"),
		is("waiting", sample(t, "top-iowait"), "^The machine waits for its disks 58%", "[node-iowait]",
			"lack of memory",
			"!node-saturated", "!node-kernel-time", "!idle, so"),
		is("in the kernel", sample(t, "top-kernel"), "^The machine spends 86% of its time in the kernel, and 12% in",
			"[node-kernel-time]", "[node-saturated]", "several causes", "!add one"),
		is("just under both", summary("10.0 us, 29.9 sy, 0.0 ni, 40.2 id, 19.9 wa, 0.0 hi, 0.0 si, 0.0 st"),
			"^The machine is 40% idle", "!warning"),
		is("less than in programs", summary("45.0 us, 35.0 sy, 0.0 ni, 20.0 id, 0.0 wa, 0.0 hi, 0.0 si, 0.0 st"),
			"!warning"),
		is("interrupts count", summary("5.0 us, 5.0 sy, 0.0 ni, 50.0 id, 0.0 wa, 0.0 hi, 40.0 si, 0.0 st"),
			"spends 45%"),
		is("a kernel thread fills a core", "62 root 20 0 0 0 0 R 99.7 0.0 14:17.00 ksoftirqd/3\n",
			"^The kernel's own ksoftirqd/3 fills a core", "network packets"),
	)
}

func TestProcesses(t *testing.T) {
	run(t,
		is("ps", sample(t, "ps"), "1811 425m", "2050 30m 3% ? nginx", "whole life", "!hunter2"),
		is("cut off under its header", "USER PID %CPU %MEM COMMAND\napp 7 55.0", "it uses 550m"),
		is("cut off without one", "sda 18.05 0.00 1.16 3 1606", "^line 1 could not be read"),
		is("across lines", "app 7\n55.0 1.0 100 100 ? S 10:00 0:01 java\n", "could not be read", "!550m"),
	)
}

func TestContainerStats(t *testing.T) {
	run(t,
		is("docker", sample(t, "docker"), "2514m 251% ? encoder 2m 0.2% ? cache IRIX"),
		is("docker with a format", "NAME CPU %\nweb 130.5%\ndb 2.00%\n", "1305m 130% ? web 20m"),
		is("crictl", sample(t, "crictl"), "124m 12% ? kube-apiserver 21m 2.1% ? etcd"),
	)
}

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
