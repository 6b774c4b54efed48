package cluster

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// connectOnce is a transport that delays all other requests until the first request has a connection. They can then
// share that connection over HTTP/2, instead of each starting its own TLS handshake.
type connectOnce struct {
	http.RoundTripper
	started   atomic.Bool
	connected chan struct{}
}

func newConnectOnce(next http.RoundTripper) http.RoundTripper {
	return &connectOnce{RoundTripper: next, connected: make(chan struct{})}
}

func (c *connectOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.started.Swap(true) {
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

// WrappedRoundTripper returns the underlying transport, so that client-go can unwrap it.
func (c *connectOnce) WrappedRoundTripper() http.RoundTripper { return c.RoundTripper }

// FetchCredentials runs the credential plugin now, so that the plugin does not count against the timeout of the first
// request. client-go caches the credentials for every client with this configuration. It has no function that only runs
// the plugin, so FetchCredentials sends a request through a transport that discards it.
func FetchCredentials(ctx context.Context, config *rest.Config) error {
	transport, err := rest.HTTPWrappersForConfig(config, discardTransport{})
	if err != nil {
		return fmt.Errorf("cannot log in: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("cannot log in: %w", err)
	}
	return response.Body.Close()
}

// discardTransport answers every request with an empty response, without sending it.
type discardTransport struct{}

func (discardTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}
