package cluster

import (
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
)

// connectOnce holds back other requests until the first has its connection. They can then share it over
// HTTP/2, where each would otherwise start a TLS handshake of its own.
type connectOnce struct {
	http.RoundTripper
	begun     atomic.Bool
	connected chan struct{}
}

func newConnectOnce(next http.RoundTripper) http.RoundTripper {
	return &connectOnce{RoundTripper: next, connected: make(chan struct{})}
}

func (c *connectOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.begun.Swap(true) {
		select {
		case <-c.connected:
		case <-request.Context().Done():
		}
		return c.RoundTripper.RoundTrip(request)
	}
	release := sync.OnceFunc(func() { close(c.connected) })
	defer release()
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { release() }}
	return c.RoundTripper.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
}

// WrappedRoundTripper lets client-go reach the transport below.
func (c *connectOnce) WrappedRoundTripper() http.RoundTripper { return c.RoundTripper }
