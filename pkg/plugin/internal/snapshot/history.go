package snapshot

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// TopicHistory is the past, as Prometheus has it.
const TopicHistory Topic = "history"

// History is the CPU counters of some workloads over a stretch of the past.
type History struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Step is the least time between two readings.
	Step     Seconds   `json:"stepSeconds"`
	Subjects []Subject `json:"subjects,omitempty"`
}

// Subject is a workload, or a single pod, with all that ran for it.
type Subject struct {
	Namespace string `json:"namespace,omitempty"`
	Ref
	Runs []Run `json:"runs,omitempty"`
}

// Includes reports whether a pod is the subject, or belongs to it.
func (s *Subject) Includes(pod *Pod) bool {
	return pod.Namespace == s.Namespace && (s.Kind == PodKind.Kind && s.Name == pod.Name || pod.OwnedBy(s.Ref))
}

// Run is one life of a container. Its pod may no longer exist.
type Run struct {
	Pod       string    `json:"pod"`
	Container string    `json:"container"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Readings are oldest first.
	Readings []Reading `json:"readings"`
}

// Reading is a time in Unix seconds, and the CPU seconds used until then. It is a pair to keep a file small.
type Reading [2]float64

// At is when it was taken, in Unix seconds.
func (r Reading) At() float64 { return r[0] }

// Seconds is the counter.
func (r Reading) Seconds() float64 { return r[1] }

// Revision is a ReplicaSet of a Deployment. Its creation is the start of a rollout.
type Revision struct {
	Key
	Number    int       `json:"number,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

func (h *History) validate() error {
	if h == nil {
		return nil
	}
	if !h.To.After(h.From) || h.Step < 1 || h.Step > MaxFigure/1e6 {
		return errors.New("history: its range or step is not valid")
	}
	for _, subject := range h.Subjects {
		for _, run := range subject.Runs {
			for i, r := range run.Readings {
				outOfRange := r.At() < 0 || r.At() > math.MaxUint32 || r.Seconds() < 0 || r.Seconds() > MaxFigure
				outOfOrder := i > 0 && r.At() <= run.Readings[i-1].At()
				if outOfRange || outOfOrder {
					return fmt.Errorf("history of pod %q: a reading is out of order or out of range", run.Pod)
				}
			}
		}
	}
	return nil
}
