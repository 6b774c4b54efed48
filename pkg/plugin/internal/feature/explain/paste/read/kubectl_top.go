package read

import (
	"cmp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var (
	millicoresCell  = lazyregexp.New(`^-?\d{1,20}m$`)
	nodePercentCell = lazyregexp.New(`^-?\d{1,20}%$`)
)

// readUsageRow reads a row of kubectl top pod or kubectl top node. The cursor is at the CPU usage.
func (s *scanner) readUsageRow() int {
	if s.hasWords("<unknown>", "<unknown>", "<unknown>", "<unknown>") && len(s.namesBefore(1, true)) == 1 {
		s.Nodes.GetOrAdd(snapshot.Key{Name: s.uniqueName(s.namesBefore(1, true)[0])})
		const why = "kubectl top shows <unknown>, so the metrics API has no sample of it"
		s.AddGap("a node's CPU usage", why, "Check that it is Ready.")
		s.Recognise("kubectl top node")
		s.markRowRead(topTable)
		return 4
	}
	if !startsWithNumber(s.at(0)) || s.table.isSkipped() || !millicoresCell().MatchString(s.at(0)) {
		return 0
	}
	header := s.header(topTable)
	cutOff := func(offset int) bool { return header.format != "" && !s.exists(offset+1) }
	usage, _ := parseUsage(s.at(0))

	if nodePercentCell().MatchString(s.at(1)) && !header.containers && (bytesCell().MatchString(s.at(2)) || cutOff(2)) {
		names := s.namesBefore(1, header.format != "")
		if len(names) == 0 {
			return 0
		}
		r := &s.Nodes.GetOrAdd(snapshot.Key{Name: s.uniqueName(names[0])}).Reported
		r.Usage = cpu.AsReported(usage)
		r.UsagePercent = percentage(s.at(1))
		r.UsageOfCapacity = s.command.ofCapacity
		s.Recognise("kubectl top node")
		s.markRowRead(topTable)
		return 4
	}
	// A third amount after CPU and memory means that the table shows something else, such as requests and limits.
	hasMore := header.format == "" && !s.startsLine(2) && isAmount(s.at(2))
	if !bytesCell().MatchString(s.at(1)) && !cutOff(1) || hasMore {
		return 0
	}
	key, container, ok := s.readUsageNames(header)
	if !ok {
		return 0
	}
	pod := s.podOfRow(key, header)
	if container != "POD" { // POD is the name of the sandbox container.
		usage.Name, usage.MemoryBytes = container, parseBytes(s.at(1))
		pod.AddUsage(usage)
	}
	s.Recognise("kubectl top pod")
	s.markRowRead(topTable)
	return 2
}

// podOfRow returns the pod that a row is about. It also records the table's number on the pod, if the table has a
// header and its command does not name a single pod.
func (s *scanner) podOfRow(key snapshot.Key, header tableHeader) *found.Pod {
	pod := s.Pods.GetOrAdd(key)
	if header.format != "" && s.command.Name == "" {
		pod.FirstTable, pod.LastTable = cmp.Or(pod.FirstTable, s.tables), s.tables
	}
	return pod
}

// readUsageNames reads [NAMESPACE] POD [CONTAINER] before the cursor. Without a header, it guesses the columns from how
// the names look.
func (s *scanner) readUsageNames(header tableHeader) (key snapshot.Key, container string, ok bool) {
	names := s.namesBefore(3, header.format != "")
	if len(names) == 0 {
		return key, "", false
	}
	if header.format == "" {
		wholeLine := s.startsLine(-len(names)) && s.startsLine(2)
		n := len(names)
		switch {
		case n > 1 && (header.containers || looksLikePodAndContainer(names[n-2], names[n-1])):
			header.containers = true
			header.namespaces = header.namespaces || n == 3 && wholeLine
		case n == 2 && wholeLine && s.Pods.Find(snapshot.Key{Name: names[0]}) == nil &&
			looksLikeNamespaceAndPod(names[0], names[1]):
			header.namespaces = true
		case n > 1 && wholeLine && s.table.format == "" && s.usageRows > 0:
			header.containers = true
			header.namespaces = n == 3
		case (!wholeLine || n > 1) && !strings.Contains(names[n-1], "-") && s.command.Kind == "":
			return key, "", false // This is prose, such as "it asks for 100m 128Mi".
		}
	}
	columns := 1
	if header.namespaces {
		columns++
	}
	if header.containers && len(names) > columns {
		names, container = names[:len(names)-1], names[len(names)-1]
	}
	key = snapshot.Key{Namespace: s.command.Namespace, Name: names[len(names)-1]}
	switch {
	case key.Name == "POD":
		return key, "", false
	case container == "":
		key.Name = s.uniqueName(key.Name)
	case isMasked(key.Name):
		// Rows with the same masked name belong to one pod until a container's name repeats.
		key.Name += strings.TrimPrefix(s.uniqueName(key.Name+container), key.Name+container)
	}
	if header.namespaces && len(names) > 1 {
		key.Namespace = names[len(names)-2]
	}
	s.usageRows++
	return key, container, true
}

func looksLikePodAndContainer(first, second string) bool {
	return found.GeneratedName().MatchString(first) && !found.GeneratedName().MatchString(second)
}

func looksLikeNamespaceAndPod(first, second string) bool {
	return strings.Count(second, "-") >= max(1, strings.Count(first, "-"))
}
