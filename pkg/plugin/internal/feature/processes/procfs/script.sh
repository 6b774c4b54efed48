# shellcheck shell=sh disable=SC2046,SC2086,SC2231 # The paths hold only digits, and are split on purpose.
# This script prints the CPU counters of a container's processes, threads and cgroup, from before and after a window of
# two seconds. It needs sh, cat and sleep, and writes no file. Its optional argument is the PID of a process in the
# container to look at; the default is the script's own.
# The plugin drops the comments and joins the lines, so each command ends with a semicolon.

command -v cat >/dev/null && command -v sleep >/dev/null || exit 127;
# Each kernel lacks some of the files, and processes end while they are read.
exec 2>/dev/null;
echo @cpuwhy-processes 1 $$ ${1:-$$};

# A container sees its own cgroup at the root of the mount. A privileged one may see the node's whole tree there.
s=/proc/${1:-$$}; d=$s/root/sys/fs/cgroup; u=/proc/uptime; k=;
while IFS=: read -r _ _ g; do case $g in *kubepods*) k=$g;; esac; done <$s/cgroup;
[ -d "$d$k" ] || [ -d "$d/cpu$k" ] || k=;
echo @cpus; cat /sys/devices/system/cpu/online;
echo @quota; cat "$d$k/cpu.max" "$d/cpu$k/cpu.cfs_quota_us" "$d/cpu$k/cpu.cfs_period_us";

# Reading many threads costs CPU, so it is done outside the window.
scan() {
  echo @threads;
  cat $(for p in /proc/[0-9]*; do
    echo $u $p/stat $p/cgroup;
    for t in $p/task/*; do echo $t/stat $t/schedstat; done;
  done) $u;
};
scan;

# One cat takes both readings, and reports its own CPU time. It waits for the end of each sleep in turn. The first lets
# any throttling pass that the script has caused.
echo @window;
p=$(echo /proc/[0-9]*/stat);
set -- /proc/self/schedstat "$d$k/cpu.stat" "$d$k/cpu.pressure" "$d/cpu$k/cpu.stat" "$d/cpuacct$k/cpuacct.usage";
{ sleep 2.2 || sleep 2; } | { sleep 0.2 | cat - $u $p $u "$@" /proc/self/fd/3 $u "$@" $u $p; } 3<&0;

scan;
echo @end;
