package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// watch is -w.
type watch struct {
	on       bool
	interval time.Duration
	// begun says that the first frame has been shown.
	begun bool
}

func (w *watch) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.on, "watch", "w", false, "Keep the view current, with a sparkline for each pod")
	cmd.Flags().DurationVar(&w.interval, "interval", 15*time.Second, "How often -w reads the cluster")
}

func (w *watch) validate(live bool) error {
	switch {
	case !w.on:
	case !live:
		return errors.New("-w needs a cluster; a file does not change")
	case w.interval < time.Second:
		return errors.New("--interval is at least 1s")
	}
	return nil
}

// display is where a watch's frames go.
type display interface {
	show(*report.Report, view) error
	// trouble says that the last frame is out of date.
	trouble(message string)
	close()
}

// keepWatching outlasts any failure but the first, which is more likely a mistake than an outage.
func (r *runner) keepWatching(ctx context.Context, read func(context.Context) (reading, error)) error {
	var out display
	var previous *snapshot.Snapshot
	pace := time.NewTicker(r.watch.interval)
	defer pace.Stop()
	for {
		current, err := r.take(ctx, read)
		var answer *report.Report
		var v view
		if err == nil {
			current.facts.Follow(previous)
			answer, v, err = r.answerTo(ctx, current)
		}
		switch {
		case ctx.Err() != nil, err != nil && out == nil:
			return cmp.Or(ctx.Err(), err)
		case err != nil:
			now := time.Now().Format(time.TimeOnly)
			out.trouble(fmt.Sprintf("%s %s. Still trying.", now, report.Printable(err.Error())))
		default:
			if out != nil {
				v.unchecked = nil // Pods come and go, and the first frame has shown that the gate sees them.
			} else {
				r.preview.close(true)
				r.watch.begun = true
				// The first frame may have waited, and the next needs a whole interval to be worth reading.
				pace.Reset(r.watch.interval)
				out = newDisplay(&r.output)
				defer out.close()
			}
			previous = current.facts
			saveErr := r.source.save(current.facts)
			showErr := out.show(answer, v)
			if err := cmp.Or(saveErr, showErr, r.output.verdict(answer, v)); err != nil {
				return err
			}
		}
		select {
		case <-pace.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func newDisplay(o *output) display {
	if o.isText() && canRedraw(o.Out) {
		return newScreen(o)
	}
	return &stream{output: o}
}

// stream appends to a pipe or a file: a document for each frame, or lines that each start with the time.
type stream struct {
	*output
	// told is the time up to which the marks have been written.
	told time.Time
}

func (s *stream) show(r *report.Report, v view) error {
	if !s.isText() {
		return s.write(s.Out, r, v)
	}
	r.Sanitize()
	err := text.Lines(s.Out, r, s.told, v.draw, s.renderOptions(v.options))
	s.told = r.CapturedAt
	return err
}

func (s *stream) trouble(message string) { _, _ = fmt.Fprintln(s.ErrOut, message) }

func (*stream) close() {}
