package plugin

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// runner is what the commands that read a cluster or a file have in common.
type runner struct {
	source source
	output output
	watch  watch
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
	if r.watch.on {
		return r.keepWatching(ctx, read)
	}
	current, err := r.take(ctx, read)
	if err != nil {
		return err
	}
	answer, v, err := r.answerTo(current)
	if err != nil {
		return err
	}
	if err := r.source.save(current.facts); err != nil {
		return err
	}
	v.notice = r.source.notice(current.facts)
	return r.output.finish(answer, v)
}

func (r *runner) take(ctx context.Context, read func(context.Context) (reading, error)) (reading, error) {
	current, err := read(ctx)
	r.source.progress.stop()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return reading{}, addressError(err, r.source.connection())
	}
	return current, nil
}

func (r *runner) answerTo(current reading) (*report.Report, view, error) {
	answer, v, err := current.answer()
	if err == nil {
		addressHints(answer, r.source.connection())
	}
	return answer, v, err
}
