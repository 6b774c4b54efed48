package cluster

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// clock follows the API server's time, using the Date header of its responses. The ages of pods and samples decide what
// an HPA does, and the user's clock may be minutes off.
type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// set updates the clock from the Date header of one response. A Date has only whole seconds, so the more precise local
// time is kept as long as the Date is consistent with it.
func (c *clock) set(date, sent, received time.Time) {
	var ahead time.Duration
	if date.After(received) || date.Add(time.Second).Before(sent) {
		ahead = date.Add(time.Second / 2).Sub(received)
	}
	c.ahead.Store(int64(ahead))
}

// wrapTransport returns a transport that sets the clock from each response.
func (c *clock) wrapTransport(next http.RoundTripper) http.RoundTripper { return &dateReader{next, c} }

type dateReader struct {
	http.RoundTripper
	clock *clock
}

func (d *dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := d.RoundTripper.RoundTrip(request)
	// A response that the API server only proxies carries the Date of another machine.
	path := request.URL.Path
	proxied := strings.Contains(path, "/proxy/") || strings.Contains(path, "/apis/metrics.")
	if err == nil && !proxied {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			d.clock.set(date, sent, time.Now())
		}
	}
	return response, err
}

// WrappedRoundTripper returns the underlying transport, so that client-go can unwrap it.
func (d *dateReader) WrappedRoundTripper() http.RoundTripper { return d.RoundTripper }

// Sleep waits for d or until the context ends. It reports whether the context is still active.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// ShowCountdown reports every second how much is left of a measuring window that starts now. It returns the end of the
// window, and a function that stops the countdown.
func (c *Client) ShowCountdown(ctx context.Context, window time.Duration) (end time.Time, stop func()) {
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
