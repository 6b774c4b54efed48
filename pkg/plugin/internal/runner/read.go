package runner

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
)

// readSelection reads the pods, HPAs or nodes that the request selects.
func (r *Runner) readSelection(ctx context.Context) (Reading, error) {
	req := r.Analyzer.Request
	reading, err := r.readKind(ctx, req)
	if req.Kind == snapshot.HPAKind && req.Recommend && errors.Is(err, snapshot.ErrNotFound) {
		// A CPU request can be recommended even for a workload that has no HPA, so try again with its pods.
		req.Kind = snapshot.PodKind
		if pods, podsErr := r.readKind(ctx, req); !errors.Is(podsErr, snapshot.ErrNotFound) {
			return pods, podsErr
		}
	}
	return reading, err
}

func (r *Runner) readKind(ctx context.Context, req request.Request) (Reading, error) {
	defer r.Source.Close()
	guide := r.Analyzer
	guide.Request = req
	facts, found, err := r.Source.Read(ctx, req, source.Hooks{Guide: guide, Preview: r.previewer(req)})
	if err != nil {
		return Reading{}, err
	}
	if workloads := found.Workloads(); req.Since > 0 && len(workloads) > 0 {
		addHistories(facts, req.Since, r.Source.Histories(ctx, req, facts, workloads))
	}
	return r.readingOf(req.Kind, facts, found), nil
}

// addHistories stores each workload's history in the snapshot. For a history that could not be read, it stores only the
// gaps.
func addHistories(facts *snapshot.Snapshot, since time.Duration, histories iter.Seq[source.WorkloadHistory]) {
	all := &snapshot.History{From: facts.CapturedAt.Add(-since), To: facts.CapturedAt}
	for history := range histories {
		facts.Gaps = append(facts.Gaps, history.Gaps...)
		if len(history.Runs) == 0 {
			continue
		}
		all.Subjects = append(all.Subjects, history.Subject)
		all.Step = max(all.Step, snapshot.Seconds(history.Step.Seconds()))
		facts.Prometheus = history.Store
	}
	if len(all.Subjects) > 0 {
		facts.History = all
	}
}

// previewer returns the function that shows an incomplete snapshot, or nil if there is to be no preview. There is none
// with --since, because the history is read last and the view is useless without it.
func (r *Runner) previewer(req request.Request) func(*snapshot.Snapshot, snapshot.Found) {
	if r.preview == nil || req.Repeated || req.Since > 0 {
		return nil
	}
	return func(facts *snapshot.Snapshot, found snapshot.Found) {
		if req.Kind == snapshot.PodKind {
			found = found.WithRefused(req.Query, facts)
		}
		answer, err := r.analyze(r.readingOf(req.Kind, facts, found))
		if err == nil && answer.Empty == "" {
			r.preview.Show(answer)
		}
	}
}
