package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	k9sTable = "k9s"
	// maxK9sMillicores is more than any node has, so a larger number is not a CPU cell.
	maxK9sMillicores  = 1e7
	maxK9sHeaderWords = 30
)

// readK9s reads the pod and node views of k9s. Their columns differ between releases, so a row is read only below its
// header. For a row, the cursor is at a pod's READY cell or a node's STATUS cell.
func (s *scanner) readK9s() int {
	word := s.at(0)
	switch {
	case word == "NAME":
		return s.readK9sHeader()
	case word == "K8s" && s.at(1) == "Rev:":
		s.inK9s = true
		return 2
	case word == "CPU:" && s.inK9s:
		// The banner's CPU figure is for the whole cluster, and is skipped.
		return 2
	case (strings.HasPrefix(strings.ToLower(word), "pods(") || strings.HasPrefix(strings.ToLower(word), "nodes(")) &&
		count(s.at(1)) != nil:
		// The view's title names the namespace, as in "Pods(shop)[3]".
		_, namespace, _ := strings.Cut(strings.TrimSuffix(word, ")"), "(")
		if isName(namespace) && namespace != "all" {
			s.command = commandLine{ObjectRef: kube.ObjectRef{Namespace: namespace}}
		}
		return 2
	case s.table.format != k9sTable:
		return 0
	}
	columns := s.table.columns
	ofPods := slices.Contains(columns, "%CPU/R")
	anchor := slices.Index(columns, "READY")
	if !ofPods {
		anchor = slices.Index(columns, "STATUS")
	}
	cell := func(column string) string {
		i := slices.Index(columns, column) - anchor
		if i+anchor < 0 || i > 0 && s.restOfLine(0, i+1) <= i {
			return ""
		}
		return strings.ReplaceAll(s.at(i), ",", "")
	}
	if anchor < 0 || !mayBeName(cell("NAME")) {
		return 0
	}
	usage, measured := integer(cell("CPU"))
	switch {
	case !measured || usage > maxK9sMillicores:
		return 0
	case ofPods && readyCell().MatchString(s.at(0)) && statusCell().MatchString(cell("STATUS")):
		s.addK9sPod(cell, int64(usage))
	case !ofPods && strings.Contains(s.at(0), "Ready") && count(cell("CPU/A")) != nil:
		node := s.Nodes.GetOrAdd(snapshot.Key{Name: s.uniqueName(cell("NAME"))})
		node.Reported.Usage = new(int64(usage))
		node.Allocatable = new(int64(*count(cell("CPU/A"))))
	default:
		return 0
	}
	s.Recognise(k9sTable)
	s.markRowRead(k9sTable)
	return s.restOfLine(0, len(columns)-anchor)
}

func (s *scanner) readK9sHeader() int {
	var columns []string
	if s.is(-1, "NAMESPACE") {
		columns = []string{"NAMESPACE"}
	}
	taken := 0
	for n := s.restOfLine(0, maxK9sHeaderWords); taken < n && columnName().MatchString(s.at(taken)); taken++ {
		if s.at(taken-1) != "LAST" { // The two words LAST RESTART name one column.
			columns = append(columns, s.at(taken))
		}
	}
	ofPods := slices.Contains(columns, "%CPU/R") && !slices.Contains(columns, "IMAGE")
	if !ofPods && !slices.Contains(columns, "CPU/A") {
		return 0
	}
	s.beginTable(k9sTable)
	s.table.columns = columns
	return taken
}

func (s *scanner) addK9sPod(cell func(string) string, usage int64) {
	key := snapshot.Key{Namespace: cmp.Or(cell("NAMESPACE"), s.command.Namespace), Name: s.uniqueName(cell("NAME"))}
	pod := s.podOfRow(key, s.table)
	setState(pod, cell("READY"), cell("STATUS"))
	if cell("RESTARTS") == "0" {
		pod.Age, _ = age(cell("AGE"))
	}
	if pod.Phase != snapshot.Running {
		return
	}
	pod.AddUsage(snapshot.ContainerUsage{Nanocores: new(usage * 1e6)})
	ofRequest, ofLimit := percentage(cell("%CPU/R")+"%"), percentage(cell("%CPU/L")+"%")
	impliedSetting := func(percent *int64) *int64 {
		if implied := cpu.ImpliedRequest(&usage, percent); implied != nil {
			return new(int64(*implied))
		}
		return nil
	}
	summed := &found.SummedResources{Format: k9sTable, Inferred: true}
	summed.Request, summed.Limit = impliedSetting(ofRequest), impliedSetting(ofLimit)
	// Above 100%, a pod with several containers must have one without a limit. A pod with one container can be a little
	// above its limit because of sampling error.
	if ofLimit != nil && *ofLimit > 100 && !strings.HasSuffix(cell("READY"), "/1") {
		summed.Limit = nil
		s.AddLegend(fmt.Sprintf("The %%CPU/L of %s is %d because k9s adds up only the limits that exist: "+
			"one of its containers has none.", pod.Name, *ofLimit))
	}
	if pod.Summed == nil || pod.Summed.Inferred {
		pod.Summed = summed
	}
}
