//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

type cost struct {
	wall, cpu time.Duration
	kib       int64
}

func run(command string) (cost, error) {
	words := strings.Fields(command)
	cmd := exec.Command(words[0], words[1:]...)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w", command, err)
	}
	state := cmd.ProcessState
	return cost{
		wall: time.Since(start),
		cpu:  state.UserTime() + state.SystemTime(),
		kib:  state.SysUsage().(*syscall.Rusage).Maxrss,
	}, nil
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
		if strings.Contains(object, "deployment/") {
			name += " deployment/NAME"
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
