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

// Selection is a snapshot, and the pods, HPAs or nodes in it that a request selects.
type Selection struct {
	// Request is the user's, with the kind of object that was found.
	Request request.Request
	Facts   *snapshot.Snapshot
	Found   snapshot.Found
}

// ReadSelection reads the pods, HPAs or nodes that the request selects, and their history if that was asked for.
func (r *Runner) ReadSelection(ctx context.Context) (Reading, error) {
	defer r.Source.Close()
	selection, err := r.selectObjects(ctx)
	if err != nil {
		return Reading{}, err
	}
	return r.ReadingOf(ctx, selection), nil
}

// Select reads the objects that the request selects, without their history. It is for a feature that decides by them
// how to go on. The caller has to close the source.
func (r *Runner) Select(ctx context.Context) (Selection, error) { return read(ctx, r, r.selectObjects) }

func (r *Runner) selectObjects(ctx context.Context) (Selection, error) {
	req := r.Analyzer.Request
	selection, err := r.selectKind(ctx, req)
	if req.Kind == snapshot.HPAKind && req.Recommend && errors.Is(err, snapshot.ErrNotFound) {
		// A CPU request can be recommended even for a workload that has no HPA, so try again with its pods.
		r.Source.Close()
		req.Kind = snapshot.PodKind
		if pods, podsErr := r.selectKind(ctx, req); !errors.Is(podsErr, snapshot.ErrNotFound) {
			return pods, podsErr
		}
	}
	return selection, err
}

func (r *Runner) selectKind(ctx context.Context, req request.Request) (Selection, error) {
	guide := r.Analyzer
	guide.Request = req
	facts, found, err := r.Source.Read(ctx, req, source.Hooks{Guide: guide, Preview: r.previewer(req)})
	if err != nil {
		return Selection{}, err
	}
	return Selection{req, facts, found}, ValidateWindow(req, facts)
}

// ReadingOf adds the history to a selection if the request asks for that, and returns the usual answer about it.
func (r *Runner) ReadingOf(ctx context.Context, s Selection) Reading {
	req, facts := s.Request, s.Facts
	if workloads := s.Found.Workloads(); req.Window.IsSet() && len(workloads) > 0 {
		read := CollectHistories(facts, req.Window, r.Source.Histories(ctx, req, facts, workloads))
		facts.History = cmp.Or(read, facts.History)
	}
	return r.answerAbout(req.Kind, facts, s.Found)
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
		all.Step = max(all.Step, history.Step)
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
		answer, err := r.analyze(r.answerAbout(req.Kind, facts, found))
		if err == nil && answer.Empty == "" {
			r.preview.Show(answer)
		}
	}
}
