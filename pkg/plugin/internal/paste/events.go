package paste

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var (
	reasonCell = regexp.MustCompile(`^[A-Z][a-zA-Z]{3,}$`)
	// repeats follows an age: "4m (x253 over 2h)".
	repeats = regexp.MustCompile(`^\(x(\d{1,9}) over \S+\)`)
	// blockStarts end a message where lines have been joined.
	blockStarts = slices.Concat(hpaConditions, []string{
		"kubectl", "Normal", "Warning", "Events:", "Name:", "NAME", "NAMESPACE", "$", "apiVersion:",
	})
)

const longestMessage = 80

// message returns the rest of the line from an offset. Where the line does not end, its words stay open to
// other readers.
func (s *scanner) message(from int) (text string, taken int) {
	end := from
	for ; !s.startsLine(end); end++ {
		_, isAge := age(s.at(end))
		startsEvent := isAge && (s.at(end+1) == "Normal" || s.at(end+1) == "Warning")
		if end-from == longestMessage || slices.Contains(blockStarts, s.at(end)) || startsEvent {
			return s.phrase(from, end-from), from
		}
	}
	if !s.exists(end) {
		return s.phrase(from, end-from), from
	}
	return s.phrase(from, end-from), end
}

// readEvent starts at the type. In describe the age follows the reason; in get events it comes first.
func (s *scanner) readEvent() int {
	if s.at(0) != "Normal" && s.at(0) != "Warning" || !reasonCell.MatchString(s.at(1)) {
		return 0
	}
	e := pastedEvent{Event: snapshot.Event{Reason: s.at(1), Count: 1}}
	readAge := func(offset int) (taken int) {
		var ok bool
		if e.ago, ok = age(s.at(offset)); !ok && s.at(offset) != "<unknown>" {
			return 0
		}
		if match := repeats.FindStringSubmatch(s.phrase(offset+1, 3)); match != nil {
			e.Count = *count(match[1])
			return 4
		}
		return 1
	}
	from := 3
	if kind, name, isObject := strings.Cut(s.at(2), "/"); isObject && isName(name) {
		if readAge(-1) == 0 {
			readAge(-4)
		}
		e.Namespace, e.Object = s.command.namespace, snapshot.Ref{Kind: kindNamed(kind), Name: name}
		s.recognise("events")
	} else if taken := readAge(2); taken > 0 {
		if from += taken; strings.HasSuffix(s.at(from-1), ",") { // "kubelet, node-1"
			from++
		}
		e.Namespace, e.Object = s.describedObject(e.Reason, s.at(2+taken))
	} else if source := oldSources[e.Reason]; source != "" { // the oldest layouts have the times and the source first
		from = 2
		e.Namespace, e.Object = s.describedObject(e.Reason, source)
		e.ago, _ = age(s.at(-3))
	} else {
		return 0
	}
	var taken int
	e.Message, taken = s.message(from)
	s.events = append(s.events, e)
	return taken
}

var oldSources = map[string]string{
	"FailedScheduling":        "default-scheduler",
	"FailedGetResourceMetric": "horizontal-pod-autoscaler",
	"SuccessfulRescale":       "horizontal-pod-autoscaler",
}

// readLoneMessage notes the two messages that people quote by themselves. They count only where nothing else has them.
func (s *scanner) readLoneMessage() int {
	switch {
	case s.are("missing", "request", "for"):
		s.quoted.missingRequest = s.phrase(0, 7)
	case s.at(0) == "Insufficient" && strings.TrimRight(s.at(1), `.,"`) == "cpu":
		s.quoted.insufficientCPU = true
	}
	return 0
}

type loneMessages struct {
	missingRequest  string
	insufficientCPU bool
}

func (s *scanner) addLoneMessages() {
	if !s.objects.Empty() {
		return
	}
	has := func(reason string) bool {
		return slices.ContainsFunc(s.events, func(e pastedEvent) bool { return e.Reason == reason })
	}
	add := func(about snapshot.Ref, reason, message string) {
		event := snapshot.Event{Object: about, Reason: reason, Message: message}
		s.events = append(s.events, pastedEvent{Event: event})
	}
	hasCondition := func(h *pastedHPA) bool { return h.Status != nil && h.Status.ScalingActive != nil }
	failureKnown := slices.ContainsFunc(s.hpas.all, hasCondition) || has("FailedGetResourceMetric")
	if message := s.quoted.missingRequest; message != "" && !failureKnown && len(s.hpas.all) < 2 {
		about := snapshot.Ref{Kind: snapshot.HPAKind.Kind}
		if len(s.hpas.all) == 1 {
			about.Name = s.hpas.all[0].Name
		}
		add(about, "FailedGetResourceMetric", message)
		s.recognise("an HPA's message")
	}
	isRefused := func(p *pastedPod) bool { return p.Phase == snapshot.Pending && p.Unschedulable != nil }
	refusalKnown := slices.ContainsFunc(s.pods.all, isRefused) || has("FailedScheduling")
	if s.quoted.insufficientCPU && !refusalKnown {
		add(snapshot.Ref{Kind: snapshot.PodKind.Kind}, "FailedScheduling", "Insufficient cpu")
		s.recognise("the scheduler's message")
	}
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
		s.recognise("events")
		return d.key.Namespace, snapshot.Ref{Kind: "Deployment", Name: d.key.Name}
	case d.node != nil && reason != "FailedScheduling":
		return "", snapshot.Ref{Kind: snapshot.NodeKind.Kind, Name: d.node.key.Name}
	}
	s.recognise("events")
	key := s.describedKey(snapshot.PodKind)
	return key.Namespace, snapshot.Ref{Kind: snapshot.PodKind.Kind, Name: key.Name}
}
