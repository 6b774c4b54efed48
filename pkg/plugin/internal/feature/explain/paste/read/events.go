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
	// repeats follows an age: "4m (x253 over 2h)".
	repeats = lazyregexp.New(`^\(x(\d{1,9}) over (\S+)\)`)
	// blockStarts end a message where lines have been joined.
	blockStarts = slices.Concat(hpaConditions, []string{
		"kubectl", "Normal", "Warning", "Events:", "Name:", "NAME", "NAMESPACE", "$", "apiVersion:",
	})
)

const longestMessage = 80

// message returns the rest of the line from an offset and, if it may have been folded, the lines that go on with it.
// Only a first line that it fills is taken: its other words stay open to the other readers.
func (s *scanner) message(from int, mayBeFolded bool) (text string, taken int) {
	var told strings.Builder
	end, taken := from, from
	for ; s.exists(end) && end-from < longestMessage; end++ {
		if end > 0 && s.startsLine(end) {
			if taken == from {
				taken = end
			}
			if !mayBeFolded || !s.goesOn(end) {
				break
			}
		}
		isHeading := end > from && s.keyAt(end) != "" && s.at(end)[0] >= 'A' && s.at(end)[0] <= 'Z'
		if slices.Contains(blockStarts, s.at(end)) || isHeading || s.startsEvent(end) {
			break
		}
		if end > from && (!s.startsLine(end) || !isFoldedWord(s.at(end-1), s.at(end))) {
			gap := s.gapBefore(end)
			told.WriteString(spaceRun().ReplaceAllString(gap[:min(len(gap), longestWord)], " "))
		}
		told.WriteString(s.at(end))
	}
	s.messageEnd = s.cursor + end
	return told.String(), taken
}

var spaceRun = lazyregexp.New("[\\s`|>]+")

func isEventType(word string) bool { return word == "Normal" || word == "Warning" }

// startsEvent is true of an age before a type, as in a row of get events.
func (s *scanner) startsEvent(offset int) bool {
	if !isEventType(s.at(offset + 1)) {
		return false
	}
	_, isAge := age(s.at(offset))
	return isAge
}

// goesOn reports whether the line that starts at an offset is more of the message before it.
func (s *scanner) goesOn(offset int) bool {
	gap, first := s.gapBefore(offset), s.at(offset)
	if first == "fit" || first == "preemption:" {
		return true
	} else if strings.Count(gap, "\n") > 1 || strings.Contains(gap, "`") || strings.HasSuffix(s.at(offset-1), ".") {
		return false
	}
	for i := range s.restOfLine(offset, 9) {
		if word := s.at(offset + i); slices.Contains(blockStarts, word) || columnName().MatchString(word) &&
			len(word) > 3 {
			return false
		}
	}
	return true
}

// foldedWords are those that a message is read by. A terminal folds a line in the middle of any.
var foldedWords = []string{
	"Insufficient", "cpu", "memory", "available", "nodes", "node(s)", "preemption", "taint", "selector", "missing",
	"request", "container", "exceeded", "quota", "requested", "used", "limited", "resource", "capacity", "enough",
}

func isFoldedWord(end, start string) bool {
	whole := end + start
	isList := strings.Contains(whole, "=") && !strings.HasSuffix(end, ",") && !strings.HasSuffix(end, ":")
	return slices.Contains(foldedWords, strings.TrimRight(whole, ".,:")) || isList && !strings.HasSuffix(start, ":")
}

// readEvent starts at the type. In describe the age follows the reason; in get events it comes first.
func (s *scanner) readEvent() int {
	if !isEventType(s.at(0)) || !reasonCell().MatchString(s.at(1)) {
		return 0
	}
	e := found.Event{Event: snapshot.Event{Reason: s.at(1), Count: 1}}
	readAge := func(offset int) (taken int) {
		var ok bool
		if e.Ago, ok = age(s.at(offset)); !ok && s.at(offset) != "<unknown>" {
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
		if from += taken; strings.HasSuffix(s.at(from-1), ",") { // "kubelet, node-1"
			from++
		}
		e.Namespace, e.Object = s.describedObject(e.Reason, s.at(2+taken))
	} else if source := oldSources[e.Reason]; source != "" { // the oldest layouts have the times and the source first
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

var oldSources = map[string]string{
	snapshot.FailedScheduling: "default-scheduler",
	snapshot.OutOfCPU:         "kubelet",
	snapshot.FailedCreate:     "replicaset-controller",
	"FailedGetResourceMetric": "horizontal-pod-autoscaler",
	snapshot.Rescaled:         "horizontal-pod-autoscaler",
}

func kindNamed(typed string) string {
	others := []snapshot.BuiltIn{snapshot.PodKind, snapshot.HPAKind, snapshot.NodeKind}
	for _, kind := range slices.Concat(others, snapshot.WorkloadKinds) {
		if kind.Named(typed) {
			return kind.Kind
		}
	}
	return typed
}

func (s *scanner) describedObject(reason, source string) (namespace string, object snapshot.Ref) {
	switch d := &s.described; {
	case source == "horizontal-pod-autoscaler":
		h := s.describedHPA()
		return h.Namespace, snapshot.Ref{Kind: snapshot.HPAKind.Kind, Name: h.Name}
	case source == "deployment-controller":
		s.Recognise("events")
		return d.key.Namespace, snapshot.Ref{Kind: "Deployment", Name: d.key.Name}
	case reason == snapshot.FailedCreate:
		s.Recognise("events")
		return d.key.Namespace, snapshot.Ref{} // its message names the pod
	case d.node != nil && reason != snapshot.FailedScheduling:
		return "", snapshot.Ref{Kind: snapshot.NodeKind.Kind, Name: d.node.Key.Name}
	}
	s.Recognise("events")
	key := s.describedKey(snapshot.PodKind)
	return key.Namespace, snapshot.Ref{Kind: snapshot.PodKind.Kind, Name: key.Name}
}
