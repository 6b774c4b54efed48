package paste

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// tableHeader is what the last header of a kubectl table says about its rows.
type tableHeader struct {
	// format is empty where no header has been seen.
	format                 string
	namespaces, containers bool
	hasRows                bool
}

const (
	topTable   = "kubectl top"
	hpaTable   = "get hpa"
	podsTable  = "get pods"
	nodesTable = "get nodes, which has no CPU figures"
)

// readTableHeader starts at the column after the names.
func (s *scanner) readTableHeader() int {
	var format string
	switch {
	case s.at(0) == "CPU(cores)":
		format = topTable
	case s.at(0) == "REFERENCE":
		format = hpaTable
	case s.are("READY", "STATUS"):
		format = podsTable
	case s.are("STATUS", "ROLES"):
		s.recognise(nodesTable)
		return 2
	default:
		return 0
	}
	s.endTable()
	s.endDescription()
	s.table = tableHeader{format: format, containers: s.is(-2, "POD")}
	s.table.namespaces = s.is(-2, "NAMESPACE") || s.is(-3, "NAMESPACE")
	taken := 1
	for word := s.at(taken); word != "" && word[0] >= 'A' && word[0] <= 'Z' && taken < 12; word = s.at(taken) {
		taken++
	}
	return taken
}

func (s *scanner) endTable() {
	if s.table.format != "" && !s.table.hasRows {
		const why = "its header has no row that can be read"
		s.gap("the table of "+s.table.format, why, "Paste it again, with whole lines.")
	}
	s.table = tableHeader{}
}

// header returns the header that a row of this format stands under, or none.
func (s *scanner) header(format string) tableHeader {
	if s.table.format != format {
		return tableHeader{namespaces: s.command.allNamespaces, containers: s.command.containers}
	}
	return s.table
}

func (s *scanner) rowRead(format string) {
	if s.table.format == format {
		s.table.hasRows = true
	}
}

// rowKey reads [NAMESPACE] NAME before the cursor. Without a header, a line that opens with two names has both.
func (s *scanner) rowKey(format string) (snapshot.Key, bool) {
	header, names := s.header(format), s.namesBefore(2)
	switch {
	case len(names) == 0:
		return snapshot.Key{}, false
	case len(names) == 2 && (header.namespaces || header.format == "" && s.startsLine(-2)):
		return snapshot.Key{Namespace: names[0], Name: names[1]}, true
	}
	return snapshot.Key{Namespace: s.command.namespace, Name: names[len(names)-1]}, true
}

var (
	millicoresCell = regexp.MustCompile(`^\d{1,7}m$`)
	bytesCell      = regexp.MustCompile(`^\d{1,7}[KMG]i$`)
)

// readUsageRow reads kubectl top, starting at the use.
func (s *scanner) readUsageRow() int {
	if s.are("<unknown>", "<unknown>", "<unknown>", "<unknown>") && len(s.namesBefore(1)) == 1 {
		s.nodes.get(snapshot.Key{Name: s.namesBefore(1)[0]})
		const why = "kubectl top shows <unknown>, so the metrics API has no sample of it"
		s.gap("a node's CPU use", why, "Check that it is Ready.")
		s.recognise("kubectl top node")
		s.rowRead(topTable)
		return 4
	}
	if !isDigit(s.at(0)) || !millicoresCell.MatchString(s.at(0)) {
		return 0
	}
	header, millicores := s.header(topTable), thousandths(s.at(0))
	cutOff := func(offset int) bool { return header.format != "" && !s.exists(offset+1) }
	share := percentage(s.at(1))
	hasShare := share != nil && !strings.HasPrefix(s.at(1), "(")
	if hasShare && (bytesCell.MatchString(s.at(2)) || cutOff(2)) {
		names := s.namesBefore(1)
		if len(names) == 0 {
			return 0
		}
		reported := &s.nodes.get(snapshot.Key{Name: names[0]}).Reported
		reported.Usage, reported.UsagePercent, reported.UsageOfCapacity = millicores, share, s.command.ofCapacity
		s.recognise("kubectl top node")
		s.rowRead(topTable)
		return 4
	}
	if !bytesCell.MatchString(s.at(1)) && !cutOff(1) {
		return 0
	}
	key, container, ok := s.usageNames(header)
	if !ok {
		return 0
	}
	usage := snapshot.ContainerUsage{Name: container, Nanocores: new(*millicores * 1e6)}
	if bytesCell.MatchString(s.at(1)) {
		usage.MemoryBytes = new(min(quantity(s.at(1)).Value(), snapshot.MaxFigure/1000))
	}
	switch pod := s.pods.get(key); container {
	case "":
		pod.total = &usage
	case "POD": // the sandbox
	default:
		sameName := func(c snapshot.ContainerUsage) bool { return c.Name == container }
		pod.containers = slices.DeleteFunc(pod.containers, sameName)
		pod.containers = append(pod.containers[:min(len(pod.containers), maxContainers)], usage)
	}
	s.recognise("kubectl top pod")
	s.rowRead(topTable)
	return 2
}

var generatedName = regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{5}|\d+)$`)

// usageNames reads [NAMESPACE] POD [CONTAINER].
func (s *scanner) usageNames(header tableHeader) (key snapshot.Key, container string, ok bool) {
	names := s.namesBefore(3)
	if len(names) == 0 {
		return key, "", false
	}
	if header.format == "" {
		wholeLine := s.startsLine(-len(names)) && s.startsLine(2)
		n := len(names)
		switch {
		case n > 1 && (header.containers || looksLikePodAndContainer(names[n-2], names[n-1])):
			header.containers, header.namespaces = true, header.namespaces || n == 3 && wholeLine
		case n == 2 && wholeLine && s.pods.byName[names[0]] == nil && looksLikeNamespaceAndPod(names[0], names[1]):
			header.namespaces = true
		case n > 1 && wholeLine && s.table.format == "" && s.usageRows > 0:
			header.containers, header.namespaces = true, n == 3
		case (!wholeLine || n > 1) && !strings.Contains(names[n-1], "-") && s.command.kind == "":
			return key, "", false // prose, like "it asks for 100m 128Mi"
		}
	}
	columns := 1
	if header.namespaces {
		columns++
	}
	if header.containers && len(names) > columns {
		names, container = names[:len(names)-1], names[len(names)-1]
	}
	key = snapshot.Key{Namespace: s.command.namespace, Name: names[len(names)-1]}
	if header.namespaces && len(names) > 1 {
		key.Namespace = names[len(names)-2]
	}
	s.usageRows++
	return key, container, key.Name != "POD"
}

func looksLikePodAndContainer(first, second string) bool {
	return generatedName.MatchString(first) && !generatedName.MatchString(second)
}

func looksLikeNamespaceAndPod(first, second string) bool {
	return strings.Count(second, "-") >= max(1, strings.Count(first, "-"))
}

var (
	readyCell  = regexp.MustCompile(`^(\d{1,3})/(\d{1,3})$`)
	statusCell = regexp.MustCompile(`^[A-Z][a-zA-Z]+(:[\w/]+)?$`)
)

// readPodRow reads get pods, starting at READY.
func (s *scanner) readPodRow() int {
	if !isDigit(s.at(0)) || !isDigit(s.at(2)) && s.exists(2) {
		return 0
	}
	ready := readyCell.FindStringSubmatch(s.at(0))
	if ready == nil || !statusCell.MatchString(s.at(1)) {
		return 0
	}
	key, ok := s.rowKey(podsTable)
	if !ok {
		return 0
	}
	pod, status := s.pods.get(key), s.at(1)
	pod.Phase, pod.Deleting, pod.Ready = phaseOf(status), status == "Terminating", &snapshot.Condition{Status: "False"}
	if ready[1] == ready[2] && status == "Running" {
		pod.Ready.Status = "True"
	}
	taken := 4
	if s.at(4) == "ago)" {
		taken = 6
		pod.age, _ = age(strings.TrimPrefix(s.at(3), "("))
	} else if s.at(2) == "0" {
		pod.age, _ = age(s.at(3))
	}
	if _, err := netip.ParseAddr(s.at(taken)); err == nil && isName(s.at(taken+1)) {
		pod.Node, taken = s.at(taken+1), taken+2
	}
	s.recognise(podsTable)
	s.rowRead(podsTable)
	return taken
}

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
