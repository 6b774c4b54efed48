// Package fleet runs --tune for many workloads at once. It ranks them, adds up their savings, and writes the advice as
// kustomize patches. Package backtest judges each workload.
package fleet

import (
	"cmp"
	"context"
	"errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Options are the flags of the feature that are not part of the request.
type Options struct {
	// Patches is the directory to write patches to. It is empty without --patches.
	Patches string
	// AsList asks for a row even if only one workload is selected.
	AsList bool
}

// Run answers --tune for all workloads that the request selects. A single workload gets the usual, detailed answer.
func Run(ctx context.Context, r *runner.Runner, o Options) error {
	defer r.Source.Close()
	selection, err := r.Select(ctx)
	if err != nil {
		return err
	}
	workloads := selection.Found.Workloads()
	isList := selection.Request.TunesMany(selection.Found) || o.AsList && len(workloads) > 0
	if isList && r.Printer.FailOn != "" {
		return errors.New("--fail-on goes by findings, and tuning several workloads has none; leave out --tune")
	}
	patches := &patchDirectory{path: o.Patches}
	if isList {
		err = tuneMany(ctx, r, selection, patches)
	} else {
		err = tuneOne(ctx, r, selection, patches)
	}
	return patches.finish(err, r.Printer.ErrOut)
}

// tuneOne prints the usual answer of --tune, and adds the totals and the patches to it.
func tuneOne(ctx context.Context, r *runner.Runner, selection runner.Selection, patches *patchDirectory) error {
	if err := patches.checkFree(selection.Found.Workloads()); err != nil {
		return err
	}
	return r.RunWith(ctx, func(ctx context.Context) (runner.Reading, error) {
		usual := r.ReadingOf(ctx, selection)
		return runner.Reading{Facts: usual.Facts, Answer: func(a analysis.Analyzer) (output.Answer, error) {
			answer, err := usual.Answer(a)
			if err != nil {
				return answer, err
			}
			if tuned := answer.Report.Backtests; len(tuned) > 0 {
				answer.Report.Totals = &report.Totals{Sum: sumOf(tuned)}
				patches.write(snapshot.NewIndex(usual.Facts), tuned)
			}
			return answer, nil
		}}, nil
	})
}

// tuneMany judges the selected workloads and prints the list. After an interrupt it prints what it has, and neither
// saves it nor writes patches.
func tuneMany(ctx context.Context, r *runner.Runner, selection runner.Selection, patches *patchDirectory) error {
	f := newFleet(r, selection)
	if err := patches.checkFree(objectsOf(f.workloads)); err != nil {
		return err
	}
	f.openHistory(ctx, r.Source)
	if err := f.checkSavable(); err != nil {
		return err
	}
	f.screen(ctx)
	f.judgeAll(ctx)
	f.fitQuotas(ctx)

	interrupted := ctx.Err()
	answer := f.report(interrupted != nil)
	if interrupted != nil {
		ctx = context.WithoutCancel(ctx) // A second signal still ends the process.
		r.Analyzer.SavePath = ""
	} else {
		f.keepHistories()
		patches.write(f.cluster.Facts, answer.Backtests)
	}
	reading := runner.Reading{Facts: f.facts(), Answer: func(analysis.Analyzer) (output.Answer, error) {
		return output.Answer{Report: answer, View: show, Options: r.ViewOptions}, nil
	}}
	err := r.RunWith(ctx, func(context.Context) (runner.Reading, error) { return reading, nil })
	return cmp.Or(err, interrupted)
}

// fleet is the state of one run.
type fleet struct {
	analyzer analysis.Analyzer
	cluster  *measure.Cluster
	// workloads are sorted by their present requests, the largest first, so that an interrupted run has done those.
	workloads []*workload
	histories
	progress func(string)
}

func newFleet(r *runner.Runner, selection runner.Selection) *fleet {
	f := &fleet{analyzer: r.Analyzer, progress: r.Printer.Progress.Show}
	f.analyzer.Connection = r.Source.Connection()
	selection.Facts.Given = f.analyzer.Given
	f.cluster = f.analyzer.Measure(snapshot.NewIndex(selection.Facts))
	f.workloads = workloadsOf(f.cluster.Facts, selection.Found)
	return f
}

// facts returns a copy of the snapshot to which the caller may assign, since workers may outlive an interrupt.
func (f *fleet) facts() *snapshot.Snapshot { return new(*f.cluster.Facts.Snapshot) }
