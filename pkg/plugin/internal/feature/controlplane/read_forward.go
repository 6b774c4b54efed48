package controlplane

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"
	clienttransport "k8s.io/client-go/transport"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// metricsForward is a forward to a component of the control plane.
type metricsForward struct {
	*cluster.PortForward
	transport http.RoundTripper
	// anonymous says that there is nothing that may be presented to the server.
	anonymous bool
}

func openMetricsForward(ctx context.Context, c *cluster.Client, pod componentPod, sendToken bool) (*metricsForward, error) {
	opened, err := c.OpenPortForward(ctx, pod.Key, pod.port)
	if err != nil {
		return nil, err
	}
	f := &metricsForward{PortForward: opened}
	if err := f.prepareTransport(c.REST, sendToken); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// prepareTransport cannot verify the server, whose certificate is self-signed and kept in memory. A client
// certificate gives such a peer nothing to reuse; a token would, so it is sent only on request.
func (f *metricsForward) prepareTransport(config *rest.Config, sendToken bool) error {
	own, err := rest.TLSConfigFor(config)
	if err != nil {
		return err
	}
	f.anonymous = !sendToken && config.CertFile == "" && len(config.CertData) == 0
	transport := f.UnverifiedTransport()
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

func (f *metricsForward) metrics(ctx context.Context) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://localhost:"+f.Port+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := f.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("port %s did not answer in HTTPS: %w", f.Port, err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, cluster.StatusError(response.StatusCode)
	}
	return response.Body, nil
}
