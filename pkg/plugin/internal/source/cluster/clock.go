package cluster

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// clock is the API server's, by the Date of its answers. The ages of pods and samples decide what an HPA does, and
// the user's clock may be minutes off.
type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// set keeps the user's clock, which is finer than a Date's whole seconds, as long as the two can agree.
func (c *clock) set(date, asked, answered time.Time) {
	var ahead time.Duration
	if date.After(answered) || date.Add(time.Second).Before(asked) {
		ahead = date.Add(time.Second / 2).Sub(answered)
	}
	c.ahead.Store(int64(ahead))
}

func (c *clock) setBy(next http.RoundTripper) http.RoundTripper { return &dateReader{next, c} }

type dateReader struct {
	http.RoundTripper
	clock *clock
}

func (d *dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	asked := time.Now()
	response, err := d.RoundTripper.RoundTrip(request)
	// What the API server only passes on has the Date of another machine.
	path := request.URL.Path
	if err == nil && !strings.Contains(path, "/proxy/") && !strings.Contains(path, "/apis/metrics.") {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			d.clock.set(date, asked, time.Now())
		}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (d *dateReader) WrappedRoundTripper() http.RoundTripper { return d.RoundTripper }
