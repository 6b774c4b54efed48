package runner

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// watch shows a new frame at each interval until it is interrupted. Only a failure of the first frame ends it, because
// that is more likely a mistake than an outage.
func (r *Runner) watch(ctx context.Context, read ReadFunc) error {
	pace := time.NewTicker(r.Analyzer.Watch)
	defer pace.Stop()
	facts, answer, err := r.nextFrame(ctx, read, nil)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	r.preview.Close(true)
	r.Analyzer.Repeated = true
	// The first frame may have waited, and the next needs a whole interval to be worth reading.
	pace.Reset(r.Analyzer.Watch)
	display := r.Printer.NewDisplay()
	defer display.Close()
	if err := r.showFrame(display, facts, answer); err != nil {
		return err
	}
	for {
		select {
		case <-pace.C:
		case <-ctx.Done():
			return ctx.Err()
		}
		next, answer, err := r.nextFrame(ctx, read, facts)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			now := time.Now().Format(time.TimeOnly)
			display.Trouble(fmt.Sprintf("%s %s. Still trying.", now, report.Printable(err.Error())))
			continue
		}
		facts = next
		answer.Unchecked = nil // Pods come and go, and the first frame has shown that the gate sees them.
		if err := r.showFrame(display, facts, answer); err != nil {
			return err
		}
	}
}

// nextFrame reads and answers once. The new snapshot takes over the series of the previous one, which may be nil.
func (r *Runner) nextFrame(
	ctx context.Context, read ReadFunc, previous *snapshot.Snapshot,
) (*snapshot.Snapshot, output.Answer, error) {
	reading, err := r.read(ctx, read)
	if err != nil {
		return nil, output.Answer{}, err
	}
	reading.Facts.Follow(previous)
	answer, err := r.answer(ctx, reading)
	return reading.Facts, answer, err
}

func (r *Runner) showFrame(display output.Display, facts *snapshot.Snapshot, answer output.Answer) error {
	saveErr := r.save(facts)
	showErr := display.Show(answer)
	return cmp.Or(saveErr, showErr, r.Printer.Verdict(answer))
}
