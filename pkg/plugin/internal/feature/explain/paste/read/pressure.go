package read

import (
	"path"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var pressureLine = lazyregexp.New(`^avg10=(\d+[.,]\d+) avg60=(\d+[.,]\d+) avg300=\d+[.,]\d+ total=(\d{1,19})\W*$`)

// pressureFile is the pressure file that the text named last. The name matters, because the files for CPU, memory and
// I/O look alike.
type pressureFile struct {
	// resource is empty until the text names a file.
	resource, directory string
}

var pressureName = lazyregexp.New(`^(.*?)(?:(cpu|memory|io|irq)\.pressure|pressure/(cpu|memory|io|irq))\W*$`)

// readPressure reads the lines of cpu.pressure, or of /proc/pressure/cpu.
func (s *scanner) readPressure() int {
	kind, named := s.at(0), false
	if strings.Contains(kind, "pressure") {
		file, content, _ := strings.Cut(kind, ":") // The output of grep has the file's name before each line.
		match := pressureName().FindStringSubmatch(file)
		if match == nil {
			return 0
		}
		directory, _ := path.Split(match[1])
		s.pressure = pressureFile{match[2] + match[3], strings.TrimSuffix(directory, "/")}
		kind, named = content, true
	}
	kind = restoreFirstChar(kind, "some", "full")
	var figures []string
	if kind == "some" || kind == "full" {
		figures = pressureLine().FindStringSubmatch(strings.Join([]string{s.at(1), s.at(2), s.at(3), s.at(4)}, " "))
	}
	switch {
	case figures == nil && named:
		return 1
	case figures == nil, s.pressure.resource != "cpu" && s.pressure.resource != "":
		return 0
	case kind == "some" && !s.addPressure(figures[1], figures[2], figures[3]):
		return 0
	}
	return len(figures) + 1
}

// addPressure stores the figures of a "some" line with the current cgroup, and reports whether they are valid.
func (s *scanner) addPressure(avg10, avg60, totalMicros string) (valid bool) {
	var pressure snapshot.Pressure
	pressure.Avg10, _ = decimal(avg10)
	pressure.Avg60, _ = decimal(avg60)
	total, err := strconv.ParseFloat(totalMicros, 64)
	if err != nil || !pressure.Valid() {
		return false
	}
	s.Recognise("cpu.pressure")
	if s.pressure.resource == "" {
		s.Assume("The pressure figures are for CPU, not for memory or disks.")
	}
	if total == 0 {
		s.AddGap("the wait for a CPU", "a total of 0 means that the kernel does not measure pressure", "")
		return true
	}
	c := &s.cgroup
	if s.pressure.directory != c.path && s.pressure.resource != "" {
		s.endCgroup()
		c.path = s.pressure.directory
	}
	c.pressure, c.pressureSeconds = &pressure, total/1e6
	return true
}
