package read

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	capacityTable = "kube-capacity"
	// capacityTotal takes the place of a name in a row of totals.
	capacityTotal = "*"
)

var capacityNames = []string{"NODE", "NAMESPACE", "POD", "CONTAINER"}

// capacityRow is a row of kube-capacity. A name is empty if the table lacks its column, or if the row is a total over
// that column.
type capacityRow struct {
	node, namespace, pod, container string
	snapshot.NodeTotals
}

// readCapacity reads the header or a row of kube-capacity. For a row, the cursor is at the first amount, and the header
// must have been read.
func (s *scanner) readCapacity() int {
	if s.at(0) == "CPU" && (s.at(1) == "REQUESTS" || s.at(1) == "LIMITS" || s.at(1) == "UTIL") {
		return s.readCapacityHeader()
	}
	if s.table.format != capacityTable || !s.isAmountWithPercent(0) {
		return 0
	}
	nameColumns := slices.IndexFunc(s.table.columns, func(c string) bool { return !slices.Contains(capacityNames, c) })
	var row capacityRow
	for i, column := range s.table.columns[:nameColumns] {
		offset := i - nameColumns
		name := s.at(offset)
		switch {
		case s.cursor+offset < s.consumed || s.startsLine(offset+1) || !mayBeName(name):
			return 0
		case name == capacityTotal:
		case column == "NODE":
			row.node = name
		case column == "NAMESPACE":
			row.namespace = name
		case column == "POD":
			row.pod = name
		default:
			row.container = name
		}
	}
	taken := 0
	for _, column := range s.table.columns[nameColumns:] {
		if !s.isAmountWithPercent(taken) {
			break
		}
		amount, percent := thousandths(s.at(taken)), percentage(s.at(taken+1))
		taken += 2
		switch column {
		case "CPU REQUESTS":
			row.Requested, row.RequestedPercent = amount, percent
		case "CPU LIMITS":
			row.Limits, row.LimitsPercent = amount, percent
		case "CPU UTIL":
			row.Usage, row.UsagePercent = amount, percent
		}
	}
	s.addCapacityRow(row)
	s.Recognise(capacityTable)
	s.markRowRead(capacityTable)
	return taken
}

func (s *scanner) readCapacityHeader() int {
	var columns []string
	for i := -1; slices.Contains(capacityNames, restoreFirstChar(s.at(i), "NODE")) && i >= -len(capacityNames); i-- {
		columns = slices.Insert(columns, 0, restoreFirstChar(s.at(i), "NODE"))
	}
	if len(columns) == 0 {
		return 0
	}
	taken := 0
	for ; (s.at(taken) == "CPU" || s.at(taken) == "MEMORY") && taken < maxHeaderWords; taken += 2 {
		columns = append(columns, s.phrase(taken, 2))
	}
	s.beginTable(capacityTable)
	s.table.columns = columns
	return taken
}

func (s *scanner) addCapacityRow(row capacityRow) {
	// With a filter, a node's row adds up only the pods that pass the filter.
	filtered := s.command.filtered || slices.Contains(s.table.columns, "POD") &&
		!slices.Contains(s.table.columns, "NAMESPACE")
	switch {
	case row.pod != "":
		s.addCapacityPod(row)
	case filtered:
		s.AddGap("the nodes' totals", "with a namespace or labels, kube-capacity adds up only those pods",
			`Paste "kubectl describe node".`)
		s.AddLegend(capacityLegend)
	case row.node != "":
		node := s.Nodes.GetOrAdd(snapshot.Key{Name: s.uniqueName(row.node)})
		r := &node.Reported
		r.Requested, r.RequestedPercent = row.Requested, row.RequestedPercent
		r.Limits, r.LimitsPercent = row.Limits, row.LimitsPercent
		if row.Usage != nil {
			node.PodsUsage = &row.NodeTotals
		}
	case row.Usage != nil && row.RequestedPercent != nil:
		s.AddLegend(fmt.Sprintf("All nodes together use %s, which is %d%% of allocatable, and requests take %d%%.",
			cpu.Format(*row.Usage), *row.UsagePercent, *row.RequestedPercent))
	case row.RequestedPercent != nil:
		s.AddLegend(fmt.Sprintf("On all nodes together, requests take %d%% of allocatable.", *row.RequestedPercent))
	}
}

const capacityLegend = "Each percentage in kube-capacity is of the node's allocatable, not of a pod's request or " +
	"limit, and a setting of 0 means none."

func (s *scanner) addCapacityPod(row capacityRow) {
	s.AddLegend(capacityLegend)
	key := snapshot.Key{Namespace: cmp.Or(row.namespace, s.command.Namespace), Name: row.pod}
	if !slices.Contains(s.table.columns, "CONTAINER") {
		key.Name = s.uniqueName(key.Name)
	}
	pod := s.Pods.GetOrAdd(key)
	pod.Node = cmp.Or(row.node, pod.Node)
	if row.Usage != nil {
		const maxMillicores = 1e9 // This keeps the conversion to nanocores from overflowing.
		nanocores := min(*row.Usage, maxMillicores) * 1e6
		pod.AddUsage(snapshot.ContainerUsage{Name: row.container, Nanocores: &nanocores})
	}
	settings := snapshot.Resources{Request: aboveZero(row.Requested), Limit: aboveZero(row.Limits)}
	switch {
	case row.Requested == nil || row.Limits == nil:
	case row.container == "":
		pod.Summed = &found.SummedResources{Resources: settings, Format: capacityTable}
	default:
		pod.AddContainer(row.container, settings)
	}
}
