package read

import (
	"cmp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// readMessage reads a well-known Kubernetes message outside a table of events: quoted by the user, or in a status or a
// log.
func (s *scanner) readMessage() int {
	e, format := found.Event{Quoted: true}, ""
	word := strings.TrimLeft(s.at(0), `"'(`)
	switch {
	case s.cursor < s.messageEnd, s.at(-1) == "preemption:":
		return 0
	case strings.HasPrefix(word, "0/") && s.at(1) == "nodes" && s.at(2) == "are",
		word == "Insufficient" && strings.TrimRight(s.at(1), `.,"'`) == "cpu":
		e.Reason, format = snapshot.FailedScheduling, "the scheduler's message"
	case word == "enough" && s.at(1) == "resource:" && s.at(2) == "cpu,":
		e.Reason, format = snapshot.OutOfCPU, "the kubelet's message"
	case word == "missing" && s.at(1) == "request" && s.at(2) == "for",
		word == "did" && s.phrase(1, 4) == "not receive metrics for",
		word == "unable" && s.phrase(1, 5) == "to get metrics for resource":
		e.Reason, format = "FailedGetResourceMetric", "an HPA's message"
	case word == "pods" && s.at(2) == "is" && s.at(3) == "forbidden:",
		(word == "exceeded" || word == "failed") && s.at(1) == "quota:":
		e.Reason, format = snapshot.FailedCreate, "the API server's refusal"
	default:
		return 0
	}
	before := s.messageEnd
	e.Message, _ = s.message(0, true)
	switch e.Reason {
	case snapshot.FailedCreate:
		if admission.ParseRefusal(e.Message) == nil {
			s.messageEnd = before
			return 0
		}
	case snapshot.FailedScheduling, snapshot.OutOfCPU:
		e.Object.Kind = snapshot.PodKind.Kind
		if s.loose.kind == snapshot.PodKind.Kind {
			e.Namespace, e.Object.Name = s.loose.key.Namespace, s.loose.key.Name
		} else if s.described.isPod() {
			e.Namespace, e.Object.Name = s.described.key.Namespace, s.described.key.Name
		}
	default:
		e.Object.Kind = snapshot.HPAKind.Kind
	}
	e.Namespace = cmp.Or(e.Namespace, s.command.Namespace)
	if s.loose.last != "message" || e.Reason == snapshot.OutOfCPU || e.Reason == snapshot.FailedCreate {
		s.Recognise(format)
	}
	s.Events = append(s.Events, e)
	return 2
}
