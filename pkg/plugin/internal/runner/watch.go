package runner

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// watch shows a new frame at each interval until it is interrupted. A failure to read the first frame ends the watch,
// because that is more likely a user's mistake than an outage. After later failures it keeps trying.
func (r *Runner) watch(ctx context.Context, from ReadFunc) error {
	ticker := time.NewTicker(r.Analyzer.Watch)
	defer ticker.Stop()
	facts, answer, err := r.nextFrame(ctx, from, nil)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	r.preview.Close(true)
	r.Analyzer.Repeated = true
	// The first frame may have taken long. Restart the ticker so that a whole interval passes before the next.
	ticker.Reset(r.Analyzer.Watch)
	display := r.Printer.NewDisplay()
	defer display.Close()
	if err := r.showFrame(display, facts, answer); err != nil {
		return err
	}
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
		next, answer, err := r.nextFrame(ctx, from, facts)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			now := words.Clock{Zone: time.Local}.TimeToTheSecond(time.Now())
			display.MarkStale(fmt.Sprintf("%s %s. Still trying.", now, report.Printable(err.Error())))
			continue
		}
		facts = next
		answer.Unchecked = nil // Pods come and go, so only the first frame fails --fail-on for having checked nothing.
		if err := r.showFrame(display, facts, answer); err != nil {
			return err
		}
	}
}

// nextFrame reads and answers once. The new snapshot carries over the samples of the previous one, which may be nil.
func (r *Runner) nextFrame(
	ctx context.Context, from ReadFunc, previous *snapshot.Snapshot,
) (*snapshot.Snapshot, output.Answer, error) {
	reading, err := read(ctx, r, from)
	if err != nil {
		return nil, output.Answer{}, err
	}
	reading.Facts.ContinueWatch(previous)
	answer, err := r.answer(ctx, reading)
	return reading.Facts, answer, err
}

func (r *Runner) showFrame(display output.Display, facts *snapshot.Snapshot, answer output.Answer) error {
	saveErr := r.save(facts)
	showErr := display.Show(answer)
	return cmp.Or(saveErr, showErr, r.Printer.CheckFailOn(answer))
}
