package plugin

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// runner is what the commands that read a cluster or a file have in common.
type runner struct {
	source source
	output output
	watch  watch
	// preview is nil unless a terminal shows the view while it is being completed.
	preview *preview
}

func newRunner(g *globals) runner {
	return runner{source: source{globals: g}, output: output{globals: g}}
}

// reading is a snapshot, with the way to answer the command's question from it.
type reading struct {
	facts  *snapshot.Snapshot
	answer func() (*report.Report, view, error)
}

func (r *runner) addFlags(cmd *cobra.Command) {
	r.source.addFlags(cmd)
	r.output.addFlags(cmd)
}

func (r *runner) complete() error {
	return cmp.Or(r.source.validate(), r.output.complete(), r.watch.validate(r.source.live()))
}

// run reads, answers, saves and writes.
func (r *runner) run(ctx context.Context, read func(context.Context) (reading, error)) error {
	r.preview = newPreview(&r.output)
	defer r.preview.close(false) // After an interrupt, what was shown is all the answer that there is.
	if r.watch.on {
		return r.keepWatching(ctx, read)
	}
	current, err := r.take(ctx, read)
	if err != nil {
		return err
	}
	answer, v, err := r.answerTo(ctx, current)
	if err != nil {
		return err
	}
	r.preview.close(true)
	saveErr := r.source.save(current.facts) // first, because a closed pipe ends the process
	v.notice = words.Sentences(r.source.notice(current.facts, answer), rulesNotice(r.source.given))
	return cmp.Or(saveErr, r.output.finish(ctx, answer, v))
}

// previewer returns the function that shows a snapshot which is not complete yet. It is nil if there is no preview.
// The history is read last, and no view of it is worth showing without that.
func (r *runner) previewer(p past, answer answerFunc) func(*snapshot.Snapshot, snapshot.Found, []*snapshot.HPA) {
	if r.preview == nil || r.watch.begun || p.since != "" {
		return nil
	}
	return func(facts *snapshot.Snapshot, found snapshot.Found, hpas []*snapshot.HPA) {
		facts.Given = r.source.given
		if partial, v, err := answer(facts, found, hpas); err == nil && v.empty == "" {
			addressHints(partial, r.source.connection())
			r.preview.show(partial, v)
		}
	}
}

// answerFunc answers about the pods or the HPAs, whichever were asked for.
type answerFunc func(*snapshot.Snapshot, snapshot.Found, []*snapshot.HPA) (*report.Report, view, error)

func (r *runner) take(ctx context.Context, read func(context.Context) (reading, error)) (reading, error) {
	current, err := interruptible(ctx, func() (reading, error) { return read(ctx) })
	if err = cmp.Or(ctx.Err(), err); err != nil {
		r.source.progress.stop()
		return reading{}, addressError(err, r.source.connection())
	}
	current.facts.Given = r.source.given
	return current, nil
}

// answerTo gives up on an interrupt, because a search takes seconds.
func (r *runner) answerTo(ctx context.Context, current reading) (*report.Report, view, error) {
	type answered struct {
		report *report.Report
		view   view
	}
	defer r.source.progress.stop()
	a, err := interruptible(ctx, func() (a answered, err error) {
		a.report, a.view, err = current.answer()
		return a, err
	})
	if err == nil {
		addressHints(a.report, r.source.connection())
	}
	return a.report, a.view, err
}
