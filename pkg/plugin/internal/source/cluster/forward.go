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
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	clienttransport "k8s.io/client-go/transport"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// forward reaches a port of a pod, even one that listens only on its loopback. It opens no local port.
type forward struct {
	connection httpstream.Connection
	port       string
	requests   atomic.Int32
}

// metricsForward is a forward to a component of the control plane.
type metricsForward struct {
	*forward
	transport http.RoundTripper
	// anonymous says that there is nothing that may be presented to the server.
	anonymous bool
}

func (c *Client) openMetricsForward(ctx context.Context, pod componentPod, sendToken bool) (*metricsForward, error) {
	opened, err := c.openForward(ctx, pod.Key, pod.port)
	if err != nil {
		return nil, err
	}
	f := &metricsForward{forward: opened}
	if err := f.prepareTransport(c.config, sendToken); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (c *Client) openForward(ctx context.Context, pod snapshot.Key, port string) (*forward, error) {
	f := &forward{port: port}
	address := c.rest.Post().AbsPath(podsAPI.path(pod.Namespace, pod.Name, "portforward")).URL()
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	status := &lastStatus{RoundTripper: transport}
	older := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: status}, http.MethodPost, address)
	dialer := portforward.NewFallbackDialerForStreaming(websocket, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})

	// A dialer cannot be cancelled, so one that is given up on closes its own connection.
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	done := make(chan error)
	go func() {
		var err error
		f.connection, _, err = dialer.Dial(portforward.PortForwardProtocolV1Name)
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				f.close()
			}
		}
	}()
	select {
	case err := <-done:
		if status.code == http.StatusForbidden {
			err = statusError(status.code)
		}
		return f, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// prepareTransport cannot verify the server, whose certificate is self-signed and kept in memory. A client
// certificate gives such a peer nothing to reuse; a token would, so it is sent only on request.
func (f *metricsForward) prepareTransport(config *rest.Config, sendToken bool) error {
	own, err := rest.TLSConfigFor(config)
	if err != nil {
		return err
	}
	f.anonymous = !sendToken && config.CertFile == "" && len(config.CertData) == 0
	transport := f.unverifiedTransport()
	if presented := transport.TLSClientConfig; own != nil {
		presented.Certificates, presented.GetClientCertificate = own.Certificates, own.GetClientCertificate
	}
	f.transport = transport
	if sendToken {
		f.transport, err = rest.HTTPWrappersForConfig(config, f.transport)
	} else {
		f.transport = clienttransport.NewUserAgentRoundTripper(config.UserAgent, f.transport)
	}
	return err
}

// unverifiedTransport takes any certificate, as the API server's proxy does, and presents nothing.
func (f *forward) unverifiedTransport() *http.Transport {
	unverified := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS12}
	return &http.Transport{TLSClientConfig: unverified, DialContext: f.dial, DisableKeepAlives: true}
}

func (f *forward) dial(context.Context, string, string) (net.Conn, error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, f.port)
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

func (f *metricsForward) metrics(ctx context.Context) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://localhost:"+f.port+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := f.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("port %s did not answer in HTTPS: %w", f.port, err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response.Body, nil
}

func (f *forward) close() { _ = f.connection.Close() }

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

func statusError(code int) error {
	return apierrors.NewGenericServerResponse(code, http.MethodGet, schema.GroupResource{}, "", "", 0, false)
}
