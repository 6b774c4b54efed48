package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// sleep reports false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// countDown shows the progress of a wait that starts now, until stop is called.
func (c *Client) countDown(
	ctx context.Context, wait time.Duration, tell func(left time.Duration) string,
) (stop func()) {
	end := time.Now().Add(wait)
	ctx, cancel := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for more := true; more; more = sleep(ctx, time.Second) {
			c.progress(tell(time.Until(end)))
		}
	})
	return func() {
		cancel()
		ticking.Wait()
	}
}

// countWindow is countDown for a window that the user asked for.
func (c *Client) countWindow(ctx context.Context, window time.Duration) (end time.Time, stop func()) {
	return time.Now().Add(window), c.countDown(ctx, window, func(left time.Duration) string {
		state := "waiting for the last reading"
		if left > time.Second/2 {
			state = words.Duration(left) + " left"
		}
		return fmt.Sprintf("Measuring for %s: %s", words.Duration(window), state)
	})
}
