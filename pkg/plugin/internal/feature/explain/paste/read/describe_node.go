package read

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// describedNode returns the node whose description is being read, and starts a new description if there is none.
func (s *scanner) describedNode() *found.Node {
	d := &s.described
	if d.node == nil {
		if d.hpa != nil || d.isPod() {
			s.endDescription()
		}
		d.node = s.Nodes.GetOrAdd(snapshot.Key{Name: s.describedKey(snapshot.NodeKind).Name})
		s.Recognise(found.DescribeNode)
	}
	return d.node
}

// isAmountWithPercent reports whether the two words at an offset look like "250m (12%)".
func (s *scanner) isAmountWithPercent(offset int) bool {
	return startsWithDigit(s.at(offset)) && isBracketedPercent(s.at(offset+1)) && quantity(s.at(offset)) != nil
}

// readAllocation reads the CPU totals of kubectl describe node, or one row of its table of pods. The cursor is at the
// first amount.
func (s *scanner) readAllocation() int {
	if !s.isAmountWithPercent(0) || s.table.isSkipped() || s.table.format == capacityTable {
		return 0
	}
	var totals snapshot.NodeTotals
	totals.Requested, totals.RequestedPercent = thousandths(s.at(0)), percentage(s.at(1))
	if s.isAmountWithPercent(2) {
		totals.Limits, totals.LimitsPercent = thousandths(s.at(2)), percentage(s.at(3))
	}
	names := s.namesBefore(3, s.described.isOpen())
	isCPURow := s.is(-1, "cpu") && (s.isAmountWithPercent(2) || !s.exists(4))
	// The old layout has no row names, so its totals directly follow the dashes under the header.
	isOldTotals := strings.HasPrefix(s.at(-1), "--") && s.isAmountWithPercent(4)
	// A pod's row has two names and four amounts. A row of kube-capacity has more names or more amounts.
	isPodRow := len(names) >= 2 && s.isAmountWithPercent(2) && s.isAmountWithPercent(4) && !s.isAmountWithPercent(8) &&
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
		key := snapshot.Key{Namespace: names[len(names)-2], Name: s.uniqueName(names[len(names)-1])}
		node, pod := s.describedNode(), s.Pods.GetOrAdd(key)
		pod.Node = node.Key.Name
		pod.Summed = &found.SummedResources{Format: found.DescribeNode}
		pod.Summed.Request, pod.Summed.Limit = aboveZero(totals.Requested), aboveZero(totals.Limits)
		return 8
	}
	return 0
}
