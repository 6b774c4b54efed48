package convert

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Event converts an event. It handles both the old form, which has a count, and the new form, which has a series.
func Event(e *corev1.Event) snapshot.Event {
	involved := e.InvolvedObject
	_, container, _ := strings.Cut(strings.TrimSuffix(involved.FieldPath, "}"), "{")
	event := snapshot.Event{
		Namespace: cmp.Or(involved.Namespace, e.Namespace),
		Object:    ref(involved.APIVersion, involved.Kind, involved.Name),
		Container: container,
		Reason:    e.Reason,
		Message:   snapshot.KeptMessage(e.Reason, e.Message),
		Count:     e.Count,
		Last:      cmp.Or(e.LastTimestamp.UTC(), e.EventTime.UTC(), e.CreationTimestamp.UTC()),
	}
	if e.Series != nil {
		event.Count, event.Last = e.Series.Count, e.Series.LastObservedTime.UTC()
	}
	if e.Reason == snapshot.ProbeFailed || e.Reason == snapshot.Killing {
		event.Probe = probeFailure(e.Message)
	}
	return event
}

var (
	probeKind    = lazyregexp.New(`(?i)\b(liveness|readiness|startup) probe`)
	probeTimeout = lazyregexp.New(`(?i)timeout|timed out|deadline ?exceeded|within \d+m?s`)
)

// probeFailure returns the kind of probe and the cause of failure that an event's message names. It returns nil if the
// message mentions no probe, as when a container is killed for another reason.
func probeFailure(message string) *snapshot.ProbeFailure {
	kind := probeKind().FindStringSubmatch(message)
	if kind == nil {
		return nil
	}
	failure := &snapshot.ProbeFailure{Kind: strings.ToLower(kind[1])}
	if strings.Contains(message, "connection refused") {
		failure.Fault = snapshot.NotListening
	} else if probeTimeout().MatchString(message) {
		failure.Fault = snapshot.TimedOut
	}
	return failure
}
