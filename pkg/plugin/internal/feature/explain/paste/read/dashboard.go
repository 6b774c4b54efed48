package read

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const dashboardTable = "Grafana's CPU table"

// The columns of that table. Their amounts are in cores.
const (
	usageColumn        = "Usage"
	requestsColumn     = "Requests"
	requestShareColumn = "Requests %"
	limitsColumn       = "Limits"
)

// readDashboard reads the table "CPU Quota" of the Kubernetes mixin's dashboards, for pods or for one pod's containers.
func (s *scanner) readDashboard() int {
	if (s.at(0) == "Pod" || s.at(0) == "Container") && s.at(1) == "CPU" {
		return s.readDashboardHeader()
	} else if s.table.format != dashboardTable || !mayBeName(s.at(0)) {
		return 0
	}
	cells, taken := s.dashboardCells()
	if taken == 0 {
		return 0
	}
	settings := snapshot.Resources{
		Request: aboveZero(thousandths(cells[requestsColumn])), Limit: aboveZero(thousandths(cells[limitsColumn])),
	}
	key, container := snapshot.Key{Name: s.distinct(s.at(0))}, ""
	if s.table.containers {
		key.Name, container = snapshot.Unnamed, s.at(0)
	}
	pod := s.Pods.Get(key)
	if cores, known := dashboardUsage(cells); known {
		pod.AddUsage(snapshot.ContainerUsage{Name: container, Nanocores: new(int64(math.Round(min(cores, 1e6) * 1e9)))})
	}
	if container == "" {
		pod.Summed = &found.Summed{Resources: settings, By: dashboardTable}
	} else {
		pod.AddContainer(container, settings)
	}
	s.Recognise(dashboardTable)
	s.rowRead(dashboardTable)
	return taken
}

func (s *scanner) readDashboardHeader() int {
	var columns []string
	taken := 1
	for len(columns) < 5 && s.at(taken) == "CPU" &&
		slices.Contains([]string{usageColumn, requestsColumn, limitsColumn}, s.at(taken+1)) {
		column := s.at(taken + 1)
		taken += 2
		if s.at(taken) == "%" {
			column, taken = column+" %", taken+1
		}
		columns = append(columns, column)
	}
	if !slices.Contains(columns, usageColumn) || !slices.Contains(columns, requestsColumn) {
		return 0
	}
	ofContainers := s.at(0) == "Container"
	s.beginTable(dashboardTable)
	s.table.columns, s.table.containers = columns, ofContainers
	return taken
}

// dashboardCells returns a row's cells by column, and its number of words, which is zero if it is no row.
// Only the bars of a Markdown table show an empty cell, so a row without them needs all of its cells.
func (s *scanner) dashboardCells() (cells map[string]string, taken int) {
	cells, taken = map[string]string{}, 1
	hasBars := strings.Contains(s.gapBefore(1), "|")
	for column := -1; column < len(s.table.columns)-1; taken++ {
		if hasBars && s.startsLine(taken) {
			break
		}
		column += max(strings.Count(s.gapBefore(taken), "|"), 1)
		word := s.at(taken)
		_, isAmount := decimal(word)
		if column >= len(s.table.columns) || !isAmount && word != "-" ||
			isAmount && strings.HasSuffix(word, "%") != strings.HasSuffix(s.table.columns[column], "%") {
			return nil, 0
		}
		cells[s.table.columns[column]] = word
	}
	if len(cells) == 0 {
		return nil, 0
	}
	return cells, taken
}

// dashboardUsage takes a small usage from the share of the request, which has more digits, if the two agree.
func dashboardUsage(cells map[string]string) (cores float64, known bool) {
	const rounding = 0.005
	shown, known := decimal(cells[usageColumn])
	request, _ := decimal(cells[requestsColumn])
	share, _ := decimal(cells[requestShareColumn])
	if closer := request * share / 100; shown < 0.1 && math.Abs(closer-shown) <= rounding {
		return cmp.Or(closer, shown), known
	}
	return shown, known
}
