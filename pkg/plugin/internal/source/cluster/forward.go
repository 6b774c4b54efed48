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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PortForward reaches a port of a pod, even one that listens only on its loopback. It opens no local port.
type PortForward struct {
	connection httpstream.Connection
	Port       string
	requests   atomic.Int32
}

func (c *Client) OpenPortForward(ctx context.Context, pod snapshot.Key, port string) (*PortForward, error) {
	f := &PortForward{Port: port}
	address := c.rest.Post().AbsPath(PodsAPI.path(pod.Namespace, pod.Name, "portforward")).URL()
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.REST)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.REST)
	if err != nil {
		return nil, err
	}
	status := &lastStatus{RoundTripper: transport}
	older := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: status}, http.MethodPost, address)
	dialer := portforward.NewFallbackDialerForStreaming(websocket, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})

	// A dialer cannot be cancelled, so one that is given up on closes its own connection.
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
		if status.code == http.StatusForbidden {
			err = StatusError(status.code)
		}
		return f, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// UnverifiedTransport takes any certificate, as the API server's proxy does, and presents nothing.
func (f *PortForward) UnverifiedTransport() *http.Transport {
	unverified := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS12}
	return &http.Transport{TLSClientConfig: unverified, DialContext: f.dial, DisableKeepAlives: true}
}

func (f *PortForward) dial(context.Context, string, string) (net.Conn, error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, f.Port)
	headers.Set(corev1.PortForwardRequestIDHeader, fmt.Sprint(f.requests.Add(1)))
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	failures, err := f.connection.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	_ = failures.Close() // only our side, which sends nothing
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	data, err := f.connection.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	ours, theirs := net.Pipe()
	go func() {
		_, _ = io.Copy(data, theirs) // a failure reaches the caller as a closed connection
		_ = data.Reset()
	}()
	go func() {
		_, _ = io.Copy(theirs, data)
		_ = theirs.Close()
	}()
	go func() { _, _ = io.Copy(io.Discard, failures) }()
	return ours, nil
}

func (f *PortForward) Close() { _ = f.connection.Close() }

// lastStatus keeps the status of a refused upgrade, which the dialer would turn into text.
type lastStatus struct {
	http.RoundTripper
	code int
}

func (s *lastStatus) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil {
		s.code = response.StatusCode
	}
	return response, err
}

func StatusError(code int) error {
	return apierrors.NewGenericServerResponse(code, http.MethodGet, schema.GroupResource{}, "", "", 0, false)
}
