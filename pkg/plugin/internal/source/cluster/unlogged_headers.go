package cluster

import (
	"context"
	"maps"
	"net/http"
)

// From -v=7, client-go logs the headers of each request, and masks only Authorization. A header for a Service may be a
// credential too, such as an API key. The two transports in this file carry such headers past the logging.

type hiddenHeadersKey struct{}

// headerHider moves a request's headers into its context. It goes outside client-go's transports.
type headerHider struct{ http.RoundTripper }

func (h headerHider) RoundTrip(request *http.Request) (*http.Response, error) {
	hidden := request.WithContext(context.WithValue(request.Context(), hiddenHeadersKey{}, request.Header))
	hidden.Header = http.Header{}
	return h.RoundTripper.RoundTrip(hidden)
}

// headerRestorer puts back the headers that headerHider moved. It goes inside client-go's transports.
type headerRestorer struct{ http.RoundTripper }

func newHeaderRestorer(next http.RoundTripper) http.RoundTripper { return headerRestorer{next} }

func (h headerRestorer) RoundTrip(request *http.Request) (*http.Response, error) {
	if hidden, found := request.Context().Value(hiddenHeadersKey{}).(http.Header); found {
		request = request.Clone(request.Context())
		maps.Copy(request.Header, hidden)
	}
	return h.RoundTripper.RoundTrip(request)
}

// WrappedRoundTripper returns the underlying transport, so that client-go can unwrap it.
func (h headerRestorer) WrappedRoundTripper() http.RoundTripper { return h.RoundTripper }
