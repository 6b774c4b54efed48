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
