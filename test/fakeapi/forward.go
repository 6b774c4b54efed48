package fakeapi

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// PortForward returns a handler for a pod's portforward subresource, which forwards the given port to the server that
// stands in for the pod. Like an API server before Kubernetes 1.31, the handler rejects WebSockets and accepts
// SPDY.
func PortForward(t testing.TB, port string, pod *httptest.Server) http.HandlerFunc {
	t.Cleanup(pod.Close)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			Status(http.StatusBadRequest)(w, r)
			return
		}
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
			return // Handshake has already sent the error response.
		}
		connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, relayTo(port, pod.Listener.Addr()))
		if connection != nil {
			<-connection.CloseChan()
			_ = connection.Close()
		}
	}
}

func relayTo(port string, pod net.Addr) httpstream.NewStreamHandler {
	return func(stream httpstream.Stream, replySent <-chan struct{}) error {
		if asked := stream.Headers().Get(corev1.PortHeader); asked != port {
			return fmt.Errorf("nothing listens on port %s", asked)
		}
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
			go func() {
				<-replySent
				relay(stream, pod)
			}()
		}
		return nil
	}
}

// relay copies data both ways between the stream and the address. It reports no errors, because the client sees a
// failure as a closed stream.
func relay(stream httpstream.Stream, to net.Addr) {
	defer stream.Close()
	pod, err := net.Dial(to.Network(), to.String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(pod, stream)
		_ = pod.Close()
	}()
	_, _ = io.Copy(stream, pod)
}
