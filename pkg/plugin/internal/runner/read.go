package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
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
	if err := ValidateWindow(req, facts); err != nil {
		return Reading{}, err
	}
	if workloads := found.Workloads(); req.Window.IsSet() && len(workloads) > 0 {
		read := CollectHistories(facts, req.Window, r.Source.Histories(ctx, req, facts, workloads))
		facts.History = cmp.Or(read, facts.History)
	}
	return r.readingOf(req.Kind, facts, found), nil
}

// ValidateWindow returns an error if the user named a window that the facts cannot have: one that has not begun, or
// one outside a saved history.
func ValidateWindow(req request.Request, facts *snapshot.Snapshot) error {
	clock, saved := words.Clock{Zone: req.Zone}, facts.History
	switch {
	case saved == nil && facts.CapturedAt.IsZero():
		return nil // Manifests have neither a time nor a history, which a gap reports.
	case saved == nil:
		return req.Window.Validate(facts.CapturedAt, clock)
	}
	from, to := req.Window.Resolve(saved.To)
	if !from.Before(saved.To) || !to.After(saved.From) {
		return fmt.Errorf("the window is outside the saved history, which is from %s to %s",
			clock.Timestamp(saved.From), clock.Timestamp(saved.To))
	}
	return req.Window.Validate(saved.To, clock)
}

// CollectHistories returns the histories of several workloads as one, or nil if none could be read. It adds their gaps
// and the address of their store to the snapshot.
func CollectHistories(
	facts *snapshot.Snapshot, window request.Window, histories iter.Seq[source.WorkloadHistory],
) *snapshot.History {
	from, to := window.Resolve(facts.CapturedAt)
	all := &snapshot.History{From: from, To: to}
	for history := range histories {
		for _, gap := range history.Gaps {
			if !slices.ContainsFunc(facts.Gaps, gap.SameAs) {
				facts.Gaps = append(facts.Gaps, gap)
			}
		}
		if len(history.Runs) == 0 {
			continue
		}
		all.Subjects = append(all.Subjects, history.Subject)
		all.Step = max(all.Step, snapshot.Seconds(history.Step.Seconds()))
		facts.Prometheus = history.Store
	}
	if len(all.Subjects) == 0 {
		return nil
	}
	return all
}

// previewer returns the function that shows an incomplete snapshot, or nil if there is to be no preview. There is none
// for a window of the past, because the history is read last and the view is useless without it.
func (r *Runner) previewer(req request.Request) func(*snapshot.Snapshot, snapshot.Found) {
	if r.preview == nil || req.Repeated || req.Window.IsSet() {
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
