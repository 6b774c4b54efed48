package read

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func (s *scanner) describedNode() *found.Node {
	d := &s.described
	if d.node == nil {
		if d.hpa != nil || d.isPod() {
			s.endDescription()
		}
		d.node = s.Nodes.Get(snapshot.Key{Name: s.describedKey(snapshot.NodeKind).Name})
		s.Recognise(found.DescribeNode)
	}
	return d.node
}

// isAllotment is true of "amount (percent)".
func (s *scanner) isAllotment(offset int) bool {
	return isDigit(s.at(offset)) && isShare(s.at(offset+1)) && quantity(s.at(offset)) != nil
}

func aboveZero(amount *int64) *int64 {
	if amount == nil || *amount == 0 {
		return nil
	}
	return amount
}

// readAllocation reads the rows of describe node that have two allotments or four, starting at the first.
func (s *scanner) readAllocation() int {
	if !s.isAllotment(0) || s.table.isForeign() || s.table.format == capacityTable {
		return 0
	}
	var totals snapshot.NodeTotals
	totals.Requested, totals.RequestedPercent = thousandths(s.at(0)), percentage(s.at(1))
	if s.isAllotment(2) {
		totals.Limits, totals.LimitsPercent = thousandths(s.at(2)), percentage(s.at(3))
	}
	names := s.namesBefore(3, s.described.isOpen())
	isCPURow := s.is(-1, "cpu") && (s.isAllotment(2) || !s.exists(4))
	isOldTotals := strings.HasPrefix(s.at(-1), "--") && s.isAllotment(4) // the old layout has no row names
	// kube-capacity has more of either.
	isPodRow := len(names) >= 2 && s.isAllotment(2) && s.isAllotment(4) && !s.isAllotment(8) &&
		(len(names) == 2 || !s.startsLine(-3))
	switch {
	case isCPURow, isOldTotals:
		if node := s.described.node; node != nil && node.Reported.Requested != nil {
			s.endDescription()
		}
		r := &s.describedNode().Reported
		r.Requested, r.RequestedPercent = totals.Requested, totals.RequestedPercent
		r.Limits, r.LimitsPercent = totals.Limits, totals.LimitsPercent
		if isOldTotals {
			return 8
		}
		return 4
	case isPodRow:
		key := snapshot.Key{Namespace: names[len(names)-2], Name: s.distinct(names[len(names)-1])}
		node, pod := s.describedNode(), s.Pods.Get(key)
		pod.Node, pod.Summed = node.Key.Name, &found.Summed{By: found.DescribeNode}
		pod.Summed.Request, pod.Summed.Limit = aboveZero(totals.Requested), aboveZero(totals.Limits)
		return 8
	}
	return 0
}
