package snapshot

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// KeptMessage returns what a snapshot may hold of an event's message. That is nothing unless an answer reads it,
// because the messages about hooks, probes and images quote commands and their output.
func KeptMessage(reason, message string) string {
	switch reason {
	case FailedCreate, FailedScheduling, OutOfCPU, Rescaled, ScalingReplicaSet, Nominated, TriggeredScaleUp,
		NotTriggerScaleUp, FailedScaleUp:
		return redact.Text(message)
	}
	if strings.HasPrefix(reason, "FailedGet") && strings.HasSuffix(reason, "Metric") {
		return redact.Text(message)
	}
	return ""
}

// Redact takes credentials out of all messages. It is for facts that were not converted from API objects just now.
func (s *Snapshot) Redact() {
	var conditions []*Condition
	for _, pod := range s.Pods {
		conditions = append(conditions, pod.Unschedulable, pod.Resize)
	}
	for _, w := range s.Workloads {
		conditions = append(conditions, w.Rollout.Overdue, w.Rollout.Refused)
	}
	for _, hpa := range s.HPAs {
		if status := hpa.Status; status != nil {
			conditions = append(conditions, status.AbleToScale, status.ScalingActive, status.ScalingLimited)
		}
	}
	for _, c := range conditions {
		if c != nil {
			c.Message = redact.Text(c.Message)
		}
	}
	for i, event := range s.Events {
		s.Events[i].Message = KeptMessage(event.Reason, event.Message)
	}
	for i, gap := range s.Gaps {
		s.Gaps[i].Why = redact.Text(gap.Why)
	}
}
