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
	// capacityTotal stands in a column of names on a row that adds them up.
	capacityTotal = "*"
)

var capacityNames = []string{"NODE", "NAMESPACE", "POD", "CONTAINER"}

// capacityRow has no name where its table lacks the column, or where it adds that column up.
type capacityRow struct {
	node, namespace, pod, container string
	snapshot.NodeTotals
}

// readCapacity reads kube-capacity. A row starts at its first amount, and needs the header.
func (s *scanner) readCapacity() int {
	if s.at(0) == "CPU" && (s.at(1) == "REQUESTS" || s.at(1) == "LIMITS" || s.at(1) == "UTIL") {
		return s.readCapacityHeader()
	} else if s.table.format != capacityTable || !s.isAllotment(0) {
		return 0
	}
	named := slices.IndexFunc(s.table.columns, func(c string) bool { return !slices.Contains(capacityNames, c) })
	var row capacityRow
	for i, column := range s.table.columns[:named] {
		offset := i - named
		switch name := s.at(offset); {
		case s.cursor+offset < s.claimed || s.startsLine(offset+1) || !mayBeName(name):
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
	for _, column := range s.table.columns[named:] {
		if !s.isAllotment(taken) {
			break
		}
		amount, share := thousandths(s.at(taken)), percentage(s.at(taken+1))
		switch taken += 2; column {
		case "CPU REQUESTS":
			row.Requested, row.RequestedPercent = amount, share
		case "CPU LIMITS":
			row.Limits, row.LimitsPercent = amount, share
		case "CPU UTIL":
			row.Usage, row.UsagePercent = amount, share
		}
	}
	s.addCapacityRow(row)
	s.Recognise(capacityTable)
	s.rowRead(capacityTable)
	return taken
}

func (s *scanner) readCapacityHeader() int {
	var columns []string
	for i := -1; slices.Contains(capacityNames, restored(s.at(i), "NODE")) && i > -5; i-- {
		columns = slices.Insert(columns, 0, restored(s.at(i), "NODE"))
	}
	if len(columns) == 0 {
		return 0
	}
	taken := 0
	for ; (s.at(taken) == "CPU" || s.at(taken) == "MEMORY") && taken < 12; taken += 2 {
		columns = append(columns, s.phrase(taken, 2))
	}
	s.beginTable(capacityTable)
	s.table.columns = columns
	return taken
}

func (s *scanner) addCapacityRow(row capacityRow) {
	// A filter leaves a node with the sums of only some of its pods.
	filtered := s.command.selects || slices.Contains(s.table.columns, "POD") &&
		!slices.Contains(s.table.columns, "NAMESPACE")
	switch {
	case row.pod != "":
		s.addCapacityPod(row)
	case filtered:
		s.Gap("the nodes' totals", "with a namespace or labels, kube-capacity adds up only those pods",
			`Paste "kubectl describe node".`)
		s.Legend(capacityLegend)
	case row.node != "":
		node := s.Nodes.Get(snapshot.Key{Name: s.distinct(row.node)})
		r := &node.Reported
		r.Requested, r.RequestedPercent, r.Limits, r.LimitsPercent =
			row.Requested, row.RequestedPercent, row.Limits, row.LimitsPercent
		if row.Usage != nil {
			node.PodsUsage = &row.NodeTotals
		}
	case row.Usage != nil && row.RequestedPercent != nil:
		s.Legend(fmt.Sprintf("All nodes together use %s, which is %d%% of allocatable, and requests take %d%%.",
			cpu.Format(*row.Usage), *row.UsagePercent, *row.RequestedPercent))
	case row.RequestedPercent != nil:
		s.Legend(fmt.Sprintf("On all nodes together, requests take %d%% of allocatable.", *row.RequestedPercent))
	}
}

const capacityLegend = "Each percentage in kube-capacity is of the node's allocatable, not of a pod's request or " +
	"limit, and a setting of 0 means none."

func (s *scanner) addCapacityPod(row capacityRow) {
	s.Legend(capacityLegend)
	key := snapshot.Key{Namespace: cmp.Or(row.namespace, s.command.Namespace), Name: row.pod}
	if !slices.Contains(s.table.columns, "CONTAINER") {
		key.Name = s.distinct(key.Name)
	}
	pod := s.Pods.Get(key)
	pod.Node = cmp.Or(row.node, pod.Node)
	if row.Usage != nil {
		pod.AddUsage(snapshot.ContainerUsage{Name: row.container, Nanocores: new(min(*row.Usage, 1e9) * 1e6)})
	}
	settings := snapshot.Resources{Request: aboveZero(row.Requested), Limit: aboveZero(row.Limits)}
	switch {
	case row.Requested == nil || row.Limits == nil:
	case row.container == "":
		pod.Summed = &found.Summed{Resources: settings, By: capacityTable}
	default:
		pod.AddContainer(row.container, settings)
	}
}
