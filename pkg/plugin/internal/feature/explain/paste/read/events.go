package read

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var (
	reasonCell = lazyregexp.New(`^[A-Z][a-zA-Z]{3,}$`)
	// repeats matches the count after the age of a repeated event, as in "4m (x253 over 2h)".
	repeats = lazyregexp.New(`^\(x(\d{1,9}) over (\S+)\)`)
	// blockStarts are words that start another block. They end a message where lines have been joined.
	blockStarts = slices.Concat(hpaConditions, []string{
		"kubectl", "Normal", "Warning", "Events:", "Name:", "NAME", "NAMESPACE", "$", "apiVersion:",
	})
)

// longestMessage is the most words of a message that are read.
const longestMessage = 80

// message returns the text from an offset to the end of its line. With mayBeWrapped it adds the lines that continue the
// message. The count taken includes the first line only if the message runs to the end of that line, and never the
// later lines, so other readers can still read those words.
func (s *scanner) message(from int, mayBeWrapped bool) (text string, taken int) {
	var joined strings.Builder
	end, taken := from, from
	for ; s.exists(end) && end-from < longestMessage; end++ {
		if end > 0 && s.startsLine(end) {
			if taken == from {
				taken = end
			}
			if !mayBeWrapped || !s.continuesMessage(end) {
				break
			}
		}
		isHeading := end > from && s.keyAt(end) != "" && s.at(end)[0] >= 'A' && s.at(end)[0] <= 'Z'
		if slices.Contains(blockStarts, s.at(end)) || isHeading || s.startsEvent(end) {
			break
		}
		if end > from && (!s.startsLine(end) || !isWrappedWord(s.at(end-1), s.at(end))) {
			separator := s.separatorBefore(end)
			joined.WriteString(spaceRun().ReplaceAllString(separator[:min(len(separator), longestWord)], " "))
		}
		joined.WriteString(s.at(end))
	}
	s.messageEnd = s.cursor + end
	return joined.String(), taken
}

var spaceRun = lazyregexp.New("[\\s`|>]+")

func isEventType(word string) bool { return word == "Normal" || word == "Warning" }

// startsEvent reports whether an age and an event type are at the offset, as at the start of a row of kubectl get
// events.
func (s *scanner) startsEvent(offset int) bool {
	if !isEventType(s.at(offset + 1)) {
		return false
	}
	_, isAge := age(s.at(offset))
	return isAge
}

// continuesMessage reports whether the line that starts at an offset continues the message before it.
func (s *scanner) continuesMessage(offset int) bool {
	separator, first := s.separatorBefore(offset), s.at(offset)
	if first == "fit" || first == "preemption:" {
		return true // The scheduler starts the later lines of its messages with these words.
	}
	afterBlankLine := strings.Count(separator, "\n") > 1
	if afterBlankLine || strings.Contains(separator, "`") || strings.HasSuffix(s.at(offset-1), ".") {
		return false
	}
	// A short word in capitals, such as CPU, is as likely to be prose as the name of a column.
	const lookAhead, longestAcronym = 9, 3
	for i := range s.restOfLine(offset, lookAhead) {
		word := s.at(offset + i)
		if slices.Contains(blockStarts, word) || columnName().MatchString(word) && len(word) > longestAcronym {
			return false
		}
	}
	return true
}

// messageKeywords are the words that the parsers of messages look for. A terminal may wrap a line in the middle of any
// of them.
var messageKeywords = []string{
	"Insufficient", "cpu", "memory", "available", "nodes", "node(s)", "preemption", "taint", "selector", "missing",
	"request", "container", "exceeded", "quota", "requested", "used", "limited", "resource", "capacity", "enough",
}

// isWrappedWord reports whether the end of one line and the start of the next are two halves of one word.
func isWrappedWord(end, start string) bool {
	whole := end + start
	isList := strings.Contains(whole, "=") && !strings.HasSuffix(end, ",") && !strings.HasSuffix(end, ":")
	return slices.Contains(messageKeywords, strings.TrimRight(whole, ".,:")) || isList && !strings.HasSuffix(start, ":")
}

// readEvent reads one event. The cursor is at its type, Normal or Warning. In kubectl describe the age follows the
// reason, while in kubectl get events it comes before the type.
func (s *scanner) readEvent() int {
	if !isEventType(s.at(0)) || !reasonCell().MatchString(s.at(1)) {
		return 0
	}
	e := found.Event{Event: snapshot.Event{Reason: s.at(1), Count: 1}}
	readAge := func(offset int) (taken int) {
		var ok bool
		e.Ago, ok = age(s.at(offset))
		if !ok && s.at(offset) != "<unknown>" {
			return 0
		}
		if match := repeats().FindStringSubmatch(s.phrase(offset+1, 3)); match != nil {
			e.Count = *count(match[1])
			e.FirstAgo, _ = age(match[2])
			return 4
		}
		return 1
	}
	from := 3
	if kind, name, isObject := strings.Cut(s.at(2), "/"); isObject && mayBeName(name) {
		if readAge(-1) == 0 {
			readAge(-4)
		}
		e.Namespace, e.Object = s.command.Namespace, snapshot.Ref{Kind: kindNamed(kind), Name: name}
		s.Recognise("events")
	} else if taken := readAge(2); taken > 0 {
		from += taken
		if strings.HasSuffix(s.at(from-1), ",") {
			from++ // The source has two words, as in "kubelet, node-1".
		}
		e.Namespace, e.Object = s.describedObject(e.Reason, s.at(2+taken))
	} else if source := sourceByReason[e.Reason]; source != "" {
		// The oldest layouts have the times and the source before the type.
		from = 2
		e.Namespace, e.Object = s.describedObject(e.Reason, source)
		e.Ago, _ = age(s.at(-3))
	} else {
		return 0
	}
	var taken int
	e.Message, taken = s.message(from, s.at(0) == "Warning")
	s.Events = append(s.Events, e)
	return taken
}

// sourceByReason gives the component that reports each reason, for the layouts whose source column is not read.
var sourceByReason = map[string]string{
	snapshot.FailedScheduling: "default-scheduler",
	snapshot.OutOfCPU:         "kubelet",
	snapshot.FailedCreate:     "replicaset-controller",
	"FailedGetResourceMetric": "horizontal-pod-autoscaler",
	snapshot.Rescaled:         "horizontal-pod-autoscaler",
}

// kindNamed returns the kind for a name that kubectl accepts, such as hpa. It returns an unknown name unchanged.
func kindNamed(typed string) string {
	others := []snapshot.BuiltIn{snapshot.PodKind, snapshot.HPAKind, snapshot.NodeKind}
	for _, kind := range slices.Concat(others, snapshot.WorkloadKinds) {
		if kind.Named(typed) {
			return kind.Kind
		}
	}
	return typed
}

// describedObject returns the object that an event in kubectl describe is about, judging by its reason and source.
func (s *scanner) describedObject(reason, source string) (namespace string, object snapshot.Ref) {
	d := &s.described
	switch {
	case source == "horizontal-pod-autoscaler":
		h := s.describedHPA()
		return h.Namespace, snapshot.Ref{Kind: snapshot.HPAKind.Kind, Name: h.Name}
	case source == "deployment-controller":
		s.Recognise("events")
		return d.key.Namespace, snapshot.Ref{Kind: "Deployment", Name: d.key.Name}
	case reason == snapshot.FailedCreate:
		s.Recognise("events")
		return d.key.Namespace, snapshot.Ref{} // The workload is found later, from the pod that the message names.
	case d.node != nil && reason != snapshot.FailedScheduling:
		return "", snapshot.Ref{Kind: snapshot.NodeKind.Kind, Name: d.node.Key.Name}
	}
	s.Recognise("events")
	key := s.describedKey(snapshot.PodKind)
	return key.Namespace, snapshot.Ref{Kind: snapshot.PodKind.Kind, Name: key.Name}
}
