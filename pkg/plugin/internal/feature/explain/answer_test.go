package explain_test

import (
	"fmt"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/pastetest"
)

var is, run = pastetest.Is, pastetest.Run

func TestTopModeThresholds(t *testing.T) {
	const byFigures, byDefault = "because its figures exceed 100%", "Irix mode, its default"
	const irixByTime, solarisByTime = "Irix mode, because TIME+", "Solaris mode, because TIME+"
	// A process shows 10% in two frames. Its TIME+ starts at zero, so Irix mode implies a tenth of the interval.
	frames := func(intervalSeconds int, cpuSeconds float64) string {
		return "top - 10:00:00 up\n" + topRow(7, 10, "0:00.00", "java") +
			fmt.Sprintf("top - 10:%02d:%02d up\n", intervalSeconds/60, intervalSeconds%60) +
			topRow(7, 10, fmt.Sprintf("0:%05.2f", cpuSeconds), "java")
	}
	twoRows := func(first, second float64) string {
		return topRow(7, first, "1:00.00", "java") + topRow(8, second, "1:00.00", "nginx")
	}
	run(t,
		is("a row at 100%", twoRows(100, 0), byDefault),
		is("a row above 100%", twoRows(100.1, 0), byFigures),
		is("a total of 110%", twoRows(60, 50), byDefault),
		is("a total above 110%", twoRows(60, 50.1), byFigures),
		is("a ratio of 0.62", frames(10, 0.62), byDefault),
		is("a ratio of 0.63", frames(10, 0.63), irixByTime),
		is("a ratio of 1.59", frames(10, 1.59), irixByTime),
		is("a ratio of 1.61", frames(10, 1.61), solarisByTime),
		is("frames 1s apart", frames(1, 0.8), byDefault),
		is("frames 2s apart", frames(2, 0.8), solarisByTime),
		is("frames 60s apart", frames(60, 24), solarisByTime),
		is("frames 61s apart", frames(61, 24), byDefault),
		is("TIME+ up by 0.49s", frames(2, 0.49), byDefault),
		is("TIME+ up by 0.5s", frames(2, 0.5), solarisByTime),
		is("a ratio 14% above two CPUs", frames(10, 2.28), "has about 2 CPUs"),
		is("a ratio 16% above two CPUs", frames(10, 2.32), solarisByTime, "!has about"),
	)
}

func TestCPUCountThresholds(t *testing.T) {
	screen := func(busy, firstRow, lastRow float64) string {
		return "Tasks: 200 total\n" + cpuStates(busy, 0, 0, 0) +
			topRow(7, firstRow, "1:00.00", "java") + topRow(8, lastRow, "1:00.00", "nginx")
	}
	run(t,
		is("a last row at 1%", screen(20, 79, 1), "has about 4 CPUs"),
		is("a last row at 1.1%", screen(20, 79, 1.1), "!has about"),
		is("10% busy", screen(10, 40, 0), "has about 4 CPUs"),
		is("9.9% busy", screen(9.9, 40, 0), "!has about"),
		is("two CPUs", screen(20, 40, 0), "has about 2 CPUs"),
		is("one CPU", screen(20, 20, 0), "!has about"),
		is("11.5% above two CPUs", screen(20, 44.6, 0), "has about 2 CPUs"),
		is("12.5% above two CPUs", screen(20, 45, 0), "!has about"),
	)
}

func TestComparisonThresholds(t *testing.T) {
	const agree, differ = "^The HPA and kubectl top agree", "^The figures differ"
	// With a request of 100m, a usage in millicores is also a percentage of the request.
	paste := func(hpaPercent, millicores int) string {
		return "resources:\n  requests:\n    cpu: 100m\n\n" + hpaRow(hpaPercent, 1, 600) +
			fmt.Sprintf("%s%s %dm 9Mi\n", usageHeader, oldPod, millicores)
	}
	run(t,
		is("3 points apart", paste(10, 7), agree),
		is("4 points apart", paste(10, 6), differ),
		is("15% apart", paste(100, 85), agree),
		is("16% apart", paste(100, 84), differ),
	)
}

func TestOverdueScaleDownThreshold(t *testing.T) {
	lowFor := func(minutes int) string { return hpaRow(10, 6, 40) + hpaRow(9, 6, 40+minutes) }
	run(t,
		is("2 min beyond the window", lowFor(7), "!has kept 6 replicas"),
		is("3 min beyond the window", lowFor(8), "has kept 6 replicas for 8 min"),
	)
}

func TestNodeNoteThresholds(t *testing.T) {
	limits := func(amount string) string {
		return "Allocatable:\n cpu: 2\ncpu 500m (25%) " + amount + " (100%)\n"
	}
	capacity := func(amount string) string {
		return "n1 400m 40% 1200Mi 31%\nName: n1\nCapacity:\n cpu: " + amount + "\nAllocatable:\n cpu: 1\n"
	}
	run(t,
		is("limits at allocatable", limits("2000m"), "!are not a problem"),
		is("limits above allocatable", limits("2001m"), "are not a problem"),
		is("a capacity of 1.24 times allocatable", capacity("1240m"), "!divides by allocatable"),
		is("a capacity of 1.26 times allocatable", capacity("1260m"), "divides by allocatable"),
	)
}
