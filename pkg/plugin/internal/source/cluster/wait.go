package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Sleep reports false if the context ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// CountDown shows the progress of a window that starts now, until stop is called.
func (c *Client) CountDown(ctx context.Context, window time.Duration) (end time.Time, stop func()) {
	end = time.Now().Add(window)
	ctx, cancel := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for more := true; more; more = Sleep(ctx, time.Second) {
			state := "waiting for the last reading"
			if left := time.Until(end); left > time.Second/2 {
				state = words.Duration(left) + " left"
			}
			c.progress(fmt.Sprintf("Measuring for %s: %s", words.Duration(window), state))
		}
	})
	return end, func() {
		cancel()
		ticking.Wait()
	}
}
