// Package runner carries out a request: it reads the source, runs the analysis, saves the snapshot and prints the
// answer.
package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Runner holds everything that is needed to run one command.
type Runner struct {
	// Analyzer runs the analysis, and also holds the request.
	Analyzer analysis.Analyzer
	Source   source.Source
	Printer  *output.Printer
	// ViewOptions holds the options of the view that flags and features have set.
	ViewOptions view.Options

	// preview shows partial answers while the source is being read. It is nil unless the output is a terminal.
	preview *output.Preview
}

// Reading is the result of reading the source once: a snapshot, and a function that answers the request from it.
type Reading struct {
	Facts  *snapshot.Snapshot
	Answer func(analysis.Analyzer) (output.Answer, error)
}

// ReadFunc reads the source once.
type ReadFunc func(context.Context) (Reading, error)

// Run answers a request about pods, HPAs or nodes.
func (r *Runner) Run(ctx context.Context) error { return r.RunWith(ctx, r.ReadSelection) }

// RunWith is like Run, but takes a custom function to read the source and answer from it.
func (r *Runner) RunWith(ctx context.Context, from ReadFunc) error {
	r.preview = r.Printer.NewPreview()
	defer r.preview.Close(false) // After an interrupt the preview stays on the screen, since it is the only answer.
	if r.Analyzer.Watch > 0 {
		return r.watch(ctx, from)
	}
	reading, err := read(ctx, r, from)
	if err != nil {
		return err
	}
	answer, err := r.answer(ctx, reading)
	if err != nil {
		return err
	}
	r.preview.Close(true)
	saveErr := r.save(reading.Facts) // Save before printing, because writing to a closed pipe ends the process.
	answer.Options.Notice = words.Sentences(r.notice(reading.Facts, answer.Report), r.Analyzer.RulesNotice())
	return cmp.Or(saveErr, r.Printer.Finish(ctx, answer))
}

// read calls a function that reads the source. It returns at once on an interrupt.
func read[T any](ctx context.Context, r *Runner, from func(context.Context) (T, error)) (T, error) {
	result, err := interrupt.Run(ctx, func() (T, error) { return from(ctx) })
	err = cmp.Or(ctx.Err(), err)
	if err != nil {
		r.Printer.Progress.Stop()
		var none T
		return none, r.Source.Connection().AddToError(err)
	}
	return result, nil
}

// answer analyzes the reading. It returns at once on an interrupt, because a search for settings can take seconds.
func (r *Runner) answer(ctx context.Context, reading Reading) (output.Answer, error) {
	defer r.Printer.Progress.Stop()
	return interrupt.Run(ctx, func() (output.Answer, error) { return r.analyze(reading) })
}

func (r *Runner) analyze(reading Reading) (output.Answer, error) {
	analyzer := r.Analyzer
	analyzer.Connection = r.Source.Connection()
	reading.Facts.Given = analyzer.Given
	answer, err := reading.Answer(analyzer)
	if err == nil {
		analyzer.Connection.AddToReport(answer.Report)
	}
	return answer, err
}

func (r *Runner) save(facts *snapshot.Snapshot) error {
	if r.Analyzer.SavePath == "" {
		return nil
	}
	return r.Source.Save(r.Analyzer.SavePath, facts)
}

// notice returns the line above the view that says where the facts come from, or an empty string.
func (r *Runner) notice(facts *snapshot.Snapshot, answer *report.Report) string {
	if isSimulated(facts.History, answer) {
		return "Demo: pods from a real test cluster, not yours, with a simulated history."
	}
	return r.Source.Notice(facts, words.Clock{Zone: r.Printer.Zone()})
}

// isSimulated reports whether an answer rests on a simulated history. The history may be nil.
func isSimulated(history *snapshot.History, answer *report.Report) bool {
	isUsed := func(s snapshot.Subject) bool {
		return slices.ContainsFunc(answer.Timelines, func(t report.Timeline) bool { return t.Object == s.ID() }) ||
			answer.Totals != nil &&
				slices.ContainsFunc(answer.Backtests, func(b report.Backtest) bool { return b.Workload == s.ID() })
	}
	return history != nil &&
		slices.ContainsFunc(history.Subjects, func(s snapshot.Subject) bool { return s.Simulated && isUsed(s) })
}
