package read

import (
	"net/netip"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var (
	readyCell  = lazyregexp.New(`^(\d{1,3})/(\d{1,3})$`)
	statusCell = lazyregexp.New(`^[A-Z][a-zA-Z]+(:[\w/]+)?$`)
)

// readPodRow reads a row of kubectl get pods. The cursor is at the READY cell.
func (s *scanner) readPodRow() int {
	if !startsWithDigit(s.at(0)) || !startsWithDigit(s.at(2)) && s.exists(2) || s.table.format == k9sTable {
		return 0
	}
	if !readyCell().MatchString(s.at(0)) || !statusCell().MatchString(s.at(1)) {
		return 0
	}
	key, ok := s.rowKey(podsTable)
	if !ok {
		return 0
	}
	pod := s.Pods.GetOrAdd(key)
	setState(pod, s.at(0), s.at(1))
	taken := 4
	if s.at(4) == "ago)" {
		// RESTARTS gives the time of the last restart, as in "3 (5m ago)".
		taken = 6
		pod.Age, _ = age(strings.TrimPrefix(s.at(3), "("))
	} else if s.at(2) == "0" {
		pod.Age, _ = age(s.at(3))
	}
	if _, err := netip.ParseAddr(s.at(taken)); err == nil && isName(s.at(taken+1)) {
		// With -o wide, the node follows the pod's IP address.
		pod.Node = s.at(taken + 1)
		taken += 2
	}
	s.Recognise(podsTable)
	s.markRowRead(podsTable)
	return taken
}

// setState updates a pod from its READY and STATUS cells.
func setState(pod *found.Pod, ready, status string) {
	pod.Phase = phaseOf(status)
	pod.Deleting = status == "Terminating"
	pod.Ready = &snapshot.Condition{Status: "False"}
	if some, all, _ := strings.Cut(ready, "/"); some == all && status == "Running" {
		pod.Ready.Status = "True"
	}
	if status == snapshot.OutOfCPU && pod.Rejection == nil {
		pod.Rejection = &snapshot.Rejection{}
	}
}

// phaseOf returns the pod phase that a STATUS cell implies.
func phaseOf(status string) snapshot.Phase {
	switch {
	case status == "Completed", status == "Succeeded":
		return snapshot.Succeeded
	case status == "Evicted", status == "Failed", strings.HasPrefix(status, "OutOf"):
		return snapshot.Failed
	case status == "Pending", status == "ContainerCreating", status == "PodInitializing",
		strings.HasPrefix(status, "Init:"), strings.Contains(status, "Image"):
		return snapshot.Pending
	}
	return snapshot.Running
}
