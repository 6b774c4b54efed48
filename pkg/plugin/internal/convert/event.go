package convert

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Event converts an event, in the old form with a count or the new one with a series.
func Event(e *corev1.Event) snapshot.Event {
	about := e.InvolvedObject
	event := snapshot.Event{
		Namespace: cmp.Or(about.Namespace, e.Namespace),
		Object:    ref(about.APIVersion, about.Kind, about.Name),
		Reason:    e.Reason,
		Message:   e.Message,
		Count:     e.Count,
		Last:      cmp.Or(e.LastTimestamp.UTC(), e.EventTime.UTC(), e.CreationTimestamp.UTC()),
	}
	if e.Series != nil {
		event.Count, event.Last = e.Series.Count, e.Series.LastObservedTime.UTC()
	}
	return event
}
