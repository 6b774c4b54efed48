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

type cost struct {
	wall, cpu time.Duration
	kib       int64
}

// firstView before a command runs it on a terminal, and takes the time until it shows a view.
const firstView = "first view: "

func run(command string) (cost, error) {
	line, onTerminal := strings.CutPrefix(command, firstView)
	words := strings.Fields(line)
	cmd, timed := exec.Command(words[0], words[1:]...), untilEnd
	if onTerminal {
		timed = untilView
	}
	wall, err := timed(cmd)
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w", command, err)
	}
	state := cmd.ProcessState
	return cost{
		wall: wall,
		cpu:  state.UserTime() + state.SystemTime(),
		kib:  state.SysUsage().(*syscall.Rusage).Maxrss,
	}, nil
}

func untilEnd(cmd *exec.Cmd) (time.Duration, error) {
	start := time.Now()
	err := cmd.Run()
	return time.Since(start), err
}

// untilView lets the command end, so that its reads do not run beside the next one.
func untilView(cmd *exec.Cmd) (wall time.Duration, err error) {
	cmd.Env = append(os.Environ(), "TERM=xterm")
	start := time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 120})
	if err != nil {
		return 0, err
	}
	defer terminal.Close()
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		if wall == 0 && strings.Contains(lines.Text(), "Solaris") {
			wall = time.Since(start)
		}
	}
	if wall == 0 {
		err = errors.New("it showed no view")
	}
	return wall, errors.Join(err, cmd.Wait())
}

func median[T cmp.Ordered](costs []cost, of func(cost) T) T {
	sorted := slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return of(sorted[len(sorted)/2])
}

func cpuSeconds(c cost) float64 { return c.cpu.Seconds() }

// inTurns runs the commands in turn, so that a busy moment falls on all alike.
func inTurns(runs int, commands []string) ([][]cost, error) {
	costs := make([][]cost, len(commands))
	for round := range runs + 1 {
		for i, command := range commands {
			c, err := run(command)
			if err != nil {
				return nil, err
			}
			if round > 0 { // the first warms the caches
				costs[i] = append(costs[i], c)
			}
		}
	}
	return costs, nil
}

// compare prints a row for each command, against the first.
func compare(cluster string, runs int, commands ...string) error {
	costs, err := inTurns(runs, commands)
	if err != nil {
		return err
	}
	wall := func(i int) float64 { return median(costs[i], func(c cost) float64 { return c.wall.Seconds() }) }
	cpu := func(i int) float64 { return median(costs[i], cpuSeconds) }
	for i, command := range commands {
		name, object, _ := strings.Cut(command, " -n ")
		if _, workload, is := strings.Cut(object, " deployment/"); is {
			name += " deployment/" + workload
		}
		name, _, _ = strings.Cut(name, " /")
		ratios := " | "
		if i > 0 {
			ratios = fmt.Sprintf("%.2f | %.2f", wall(i)/wall(0), cpu(i)/cpu(0))
		}
		mib := median(costs[i], func(c cost) int64 { return c.kib >> 10 })
		fmt.Printf("| %s | `%s` | %.3f s | %.3f s | %d MiB | %s |\n", cluster, name, wall(i), cpu(i), mib, ratios)
	}
	return nil
}
