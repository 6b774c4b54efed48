package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PortForward is a connection to a port of a pod, which works even if the pod listens only on its loopback address.
// Unlike "kubectl port-forward", it opens no local port.
type PortForward struct {
	// Port is the number of the pod's port.
	Port string

	connection httpstream.Connection
	requests   atomic.Int32
}

// OpenPortForward opens a port-forward to a pod. It tries WebSockets first, and falls back to SPDY. Unless it returns
// an error, the caller must close the port-forward.
func (c *Client) OpenPortForward(ctx context.Context, pod snapshot.Key, port string) (*PortForward, error) {
	f := &PortForward{Port: port}
	address := c.rest.Post().AbsPath(podsAPI.path(pod.Namespace, pod.Name, "portforward")).URL()
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.RESTConfig)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.RESTConfig)
	if err != nil {
		return nil, err
	}
	status := &statusRecorder{RoundTripper: transport}
	fallback := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: status}, http.MethodPost, address)
	dialer := portforward.NewFallbackDialerForStreaming(websocket, fallback, needsSPDY)

	// A dial cannot be cancelled, so the goroutine closes the connection itself if the dial succeeds after the timeout.
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	done := make(chan error)
	go func() {
		var err error
		f.connection, _, err = dialer.Dial(portforward.PortForwardProtocolV1Name)
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				f.Close()
			}
		}
	}()
	select {
	case err := <-done:
		if status.wasForbidden() {
			err = NewStatusError(http.StatusForbidden)
		}
		return f, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// UnverifiedTransport returns a transport that sends requests through the port-forward. Like the API server's proxy, it
// accepts any server certificate. It sends no credentials.
func (f *PortForward) UnverifiedTransport() *http.Transport {
	unverified := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS12}
	return &http.Transport{TLSClientConfig: unverified, DialContext: f.dial, DisableKeepAlives: true}
}

// dial opens a new connection to the pod's port, as a pair of streams in the port-forward.
func (f *PortForward) dial(context.Context, string, string) (net.Conn, error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, f.Port)
	headers.Set(corev1.PortForwardRequestIDHeader, fmt.Sprint(f.requests.Add(1)))
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	errorStream, err := f.connection.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	_ = errorStream.Close() // This closes only the sending side, which is not used.
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	dataStream, err := f.connection.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	callerEnd, podEnd := net.Pipe()
	go func() {
		_, _ = io.Copy(dataStream, podEnd) // The caller sees a failure as a closed connection.
		_ = dataStream.Reset()
	}()
	go func() {
		_, _ = io.Copy(podEnd, dataStream)
		_ = podEnd.Close()
	}()
	go func() { _, _ = io.Copy(io.Discard, errorStream) }()
	return callerEnd, nil
}

// Close closes the port-forward and all connections through it.
func (f *PortForward) Close() { _ = f.connection.Close() }
