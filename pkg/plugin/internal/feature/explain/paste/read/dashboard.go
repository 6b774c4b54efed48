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

// These are the columns of Grafana's CPU table, without the prefix "CPU". The amounts are in cores.
const (
	usageColumn          = "Usage"
	requestsColumn       = "Requests"
	requestPercentColumn = "Requests %"
	limitsColumn         = "Limits"
)

// maxDashboardColumns counts the columns above and "Limits %".
const maxDashboardColumns = 5

// readDashboard reads the header or a row of the table "CPU Quota" in the Grafana dashboards of the Kubernetes mixin.
// That table lists pods, or the containers of one pod.
func (s *scanner) readDashboard() int {
	if (s.at(0) == "Pod" || s.at(0) == "Container") && s.at(1) == "CPU" {
		return s.readDashboardHeader()
	}
	if s.table.format != dashboardTable || !mayBeName(s.at(0)) {
		return 0
	}
	cells, taken := s.dashboardCells()
	if taken == 0 {
		return 0
	}
	settings := snapshot.Resources{
		Request: aboveZero(thousandths(cells[requestsColumn])), Limit: aboveZero(thousandths(cells[limitsColumn])),
	}
	key, container := snapshot.Key{Name: s.uniqueName(s.at(0))}, ""
	if s.table.containers {
		key.Name, container = snapshot.Unnamed, s.at(0)
	}
	pod := s.Pods.GetOrAdd(key)
	if cores, known := dashboardUsage(cells); known {
		const maxCores = 1e6 // This keeps the conversion to nanocores from overflowing.
		nanocores := int64(math.Round(min(cores, maxCores) * 1e9))
		pod.AddUsage(snapshot.ContainerUsage{Name: container, Nanocores: &nanocores})
	}
	if container == "" {
		pod.Summed = &found.SummedResources{Resources: settings, Format: dashboardTable}
	} else {
		pod.AddContainer(container, settings)
	}
	s.Recognise(dashboardTable)
	s.markRowRead(dashboardTable)
	return taken
}

func (s *scanner) readDashboardHeader() int {
	var columns []string
	taken := 1
	for len(columns) < maxDashboardColumns && s.at(taken) == "CPU" &&
		slices.Contains([]string{usageColumn, requestsColumn, limitsColumn}, s.at(taken+1)) {
		column := s.at(taken + 1)
		taken += 2
		if s.at(taken) == "%" {
			column += " %"
			taken++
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

// dashboardCells returns a row's cells by column and its number of words, which is zero if the text is not a row. An
// empty cell is visible only between the bars of a Markdown table, so a row without bars needs all of its cells.
func (s *scanner) dashboardCells() (cells map[string]string, taken int) {
	cells, taken = map[string]string{}, 1
	hasBars := strings.Contains(s.separatorBefore(1), "|")
	for column := -1; column < len(s.table.columns)-1; taken++ {
		if hasBars && s.startsLine(taken) {
			break
		}
		column += max(strings.Count(s.separatorBefore(taken), "|"), 1)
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

// dashboardUsage returns a row's usage. The table rounds cores to two decimals, so a small usage is calculated from its
// percentage of the request instead, if the two agree.
func dashboardUsage(cells map[string]string) (cores float64, known bool) {
	const smallCores, rounding = 0.1, 0.005
	shown, known := decimal(cells[usageColumn])
	request, _ := decimal(cells[requestsColumn])
	percent, _ := decimal(cells[requestPercentColumn])
	if precise := request * percent / 100; shown < smallCores && math.Abs(precise-shown) <= rounding {
		return cmp.Or(precise, shown), known
	}
	return shown, known
}
