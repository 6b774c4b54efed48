package read

import (
	"cmp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var millicoresCell = lazyregexp.New(`^-?\d{1,20}m$`)

var nodeShareCell = lazyregexp.New(`^-?\d{1,20}%$`)

// readUsageRow reads kubectl top, starting at the use.
func (s *scanner) readUsageRow() int {
	if s.are("<unknown>", "<unknown>", "<unknown>", "<unknown>") && len(s.namesBefore(1, true)) == 1 {
		s.Nodes.Get(snapshot.Key{Name: s.distinct(s.namesBefore(1, true)[0])})
		const why = "kubectl top shows <unknown>, so the metrics API has no sample of it"
		s.Gap("a node's CPU use", why, "Check that it is Ready.")
		s.Recognise("kubectl top node")
		s.rowRead(topTable)
		return 4
	}
	if !isSigned(s.at(0)) || s.table.isForeign() || !millicoresCell().MatchString(s.at(0)) {
		return 0
	}
	header := s.header(topTable)
	cutOff := func(offset int) bool { return header.format != "" && !s.exists(offset+1) }
	use, _ := useOf(s.at(0))

	if nodeShareCell().MatchString(s.at(1)) && !header.containers && (bytesCell().MatchString(s.at(2)) || cutOff(2)) {
		names := s.namesBefore(1, header.format != "")
		if len(names) == 0 {
			return 0
		}
		r := &s.Nodes.Get(snapshot.Key{Name: s.distinct(names[0])}).Reported
		r.Usage, r.UsagePercent, r.UsageOfCapacity = cpu.AsReported(use), percentage(s.at(1)), s.command.ofCapacity
		s.Recognise("kubectl top node")
		s.rowRead(topTable)
		return 4
	}
	// More amounts after these two show a table of something else, such as requests and limits.
	hasMore := header.format == "" && !s.startsLine(2) && isAmount(s.at(2))
	if !bytesCell().MatchString(s.at(1)) && !cutOff(1) || hasMore {
		return 0
	}
	key, container, ok := s.usageNames(header)
	if !ok {
		return 0
	}
	if pod := s.listed(key, header); container != "POD" { // the sandbox
		use.Name, use.MemoryBytes = container, bytesOf(s.at(1))
		pod.AddUsage(use)
	}
	s.Recognise("kubectl top pod")
	s.rowRead(topTable)
	return 2
}

// listed is the pod of a row. It notes the table, if that is a whole list.
func (s *scanner) listed(key snapshot.Key, header tableHeader) *found.Pod {
	pod := s.Pods.Get(key)
	if header.format != "" && s.command.Name == "" {
		pod.FirstList, pod.LastList = cmp.Or(pod.FirstList, s.tables), s.tables
	}
	return pod
}

// usageNames reads [NAMESPACE] POD [CONTAINER].
func (s *scanner) usageNames(header tableHeader) (key snapshot.Key, container string, ok bool) {
	names := s.namesBefore(3, header.format != "")
	if len(names) == 0 {
		return key, "", false
	}
	if header.format == "" {
		wholeLine := s.startsLine(-len(names)) && s.startsLine(2)
		n := len(names)
		switch {
		case n > 1 && (header.containers || looksLikePodAndContainer(names[n-2], names[n-1])):
			header.containers, header.namespaces = true, header.namespaces || n == 3 && wholeLine
		case n == 2 && wholeLine && s.Pods.Find(snapshot.Key{Name: names[0]}) == nil &&
			looksLikeNamespaceAndPod(names[0], names[1]):
			header.namespaces = true
		case n > 1 && wholeLine && s.table.format == "" && s.usageRows > 0:
			header.containers, header.namespaces = true, n == 3
		case (!wholeLine || n > 1) && !strings.Contains(names[n-1], "-") && s.command.Kind == "":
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
	key = snapshot.Key{Namespace: s.command.Namespace, Name: names[len(names)-1]}
	switch {
	case key.Name == "POD":
		return key, "", false
	case container == "":
		key.Name = s.distinct(key.Name)
	case isMasked(key.Name): // its containers' rows follow each other
		key.Name += strings.TrimPrefix(s.distinct(key.Name+container), key.Name+container)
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
