//go:build linux

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// cost holds the wall-clock time, the CPU time and the peak memory of one run.
type cost struct {
	elapsed, cpu time.Duration
	peakKiB      int64
}

// firstView is a prefix for a command. Such a command runs on a terminal, and is timed only until it shows its first
// view.
const firstView = "first view: "

func run(command string) (cost, error) {
	line, onTerminal := strings.CutPrefix(command, firstView)
	words := strings.Fields(line)
	cmd := exec.Command(words[0], words[1:]...)
	timed := timeToExit
	if onTerminal {
		timed = timeToFirstView
	}
	wallTime, err := timed(cmd)
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w", command, err)
	}
	state := cmd.ProcessState
	return cost{
		elapsed: wallTime,
		cpu:     state.UserTime() + state.SystemTime(),
		peakKiB: state.SysUsage().(*syscall.Rusage).Maxrss,
	}, nil
}

func timeToExit(cmd *exec.Cmd) (time.Duration, error) {
	start := time.Now()
	err := cmd.Run()
	return time.Since(start), err
}

// timeToFirstView runs the command on a terminal, and returns how long the command took to show a view. It then waits
// for the command to exit, so that its requests do not overlap with the next run.
func timeToFirstView(cmd *exec.Cmd) (wallTime time.Duration, err error) {
	cmd.Env = append(os.Environ(), "TERM=xterm")
	start := time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 120})
	if err != nil {
		return 0, err
	}
	defer terminal.Close()
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		// Every view has a row for the Solaris mode of top.
		if wallTime == 0 && strings.Contains(lines.Text(), "Solaris") {
			wallTime = time.Since(start)
		}
	}
	if wallTime == 0 {
		err = errors.New("it showed no view")
	}
	return wallTime, errors.Join(err, cmd.Wait())
}

func median[T cmp.Ordered](costs []cost, of func(cost) T) T {
	sorted := slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return of(sorted[len(sorted)/2])
}

func cpuSeconds(c cost) float64 { return c.cpu.Seconds() }

// runInterleaved runs each command the given number of times, and returns the costs by command. The commands take
// turns, so that other load on the machine affects them all alike.
func runInterleaved(runs int, commands []string) ([][]cost, error) {
	costs := make([][]cost, len(commands))
	for round := range runs + 1 {
		for i, command := range commands {
			c, err := run(command)
			if err != nil {
				return nil, err
			}
			// The first round only warms the caches.
			if round > 0 {
				costs[i] = append(costs[i], c)
			}
		}
	}
	return costs, nil
}

// compare times the commands and prints a table row for each, with its cost relative to the first command.
func compare(cluster string, runs int, commands ...string) error {
	costs, err := runInterleaved(runs, commands)
	if err != nil {
		return err
	}
	wallTime := func(i int) float64 { return median(costs[i], func(c cost) float64 { return c.elapsed.Seconds() }) }
	cpu := func(i int) float64 { return median(costs[i], cpuSeconds) }
	for i, command := range commands {
		name, object, _ := strings.Cut(command, " -n ")
		if _, workload, found := strings.Cut(object, " deployment/"); found {
			name += " deployment/" + workload
		}
		name, _, _ = strings.Cut(name, " /")
		ratios := " | "
		if i > 0 {
			ratios = fmt.Sprintf("%.2f | %.2f", wallTime(i)/wallTime(0), cpu(i)/cpu(0))
		}
		mib := median(costs[i], func(c cost) int64 { return c.peakKiB >> 10 })
		fmt.Printf("| %s | `%s` | %.3f s | %.3f s | %d MiB | %s |\n", cluster, name, wallTime(i), cpu(i), mib, ratios)
	}
	return nil
}
