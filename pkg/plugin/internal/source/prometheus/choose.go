package prometheus

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// probeSteps is how many moments of the range a store is asked about.
const probeSteps = 12

// maxSubjects is how many workloads a store is judged by.
const maxSubjects = 5

// Coverage is at how many moments, from since ago until now, the store has the subjects' pods.
func (s *Store) Coverage(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject, since time.Duration,
) (moments int, err error) {
	over := spanOf(facts.CapturedAt, since, 1).coarser(probeSteps)
	s.learnSyntax(ctx, facts.CapturedAt)
	var parts []part
	for i, subject := range subjects[:min(len(subjects), maxSubjects)] {
		series := s.pastOf(subject, facts, over).pods.ofContainers(usageMetric)
		parts = append(parts, part{strconv.Itoa(i), "count(" + series + ")"})
	}
	_, err = s.eachPiece(ctx, joined(parts...), over, func(matrix model.Matrix) {
		for _, series := range matrix {
			moments += len(series.Values)
		}
	})
	return moments, err
}
