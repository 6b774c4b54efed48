package cluster

import (
	"net/http"
	"sync/atomic"

	"k8s.io/streaming/pkg/httpstream"
)

// A port-forward and an exec both upgrade a request to a stream. This file has what they share.

// needsSPDY reports whether a WebSocket failed in a way in which SPDY may still work.
func needsSPDY(err error) bool {
	return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
}

// statusRecorder is a transport that records the status code of the last response. client-go reports a rejected
// upgrade only as text.
type statusRecorder struct {
	http.RoundTripper
	code atomic.Int32
}

func (s *statusRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil {
		s.code.Store(int32(response.StatusCode))
	}
	return response, err
}

func (s *statusRecorder) wasForbidden() bool { return s.code.Load() == http.StatusForbidden }
