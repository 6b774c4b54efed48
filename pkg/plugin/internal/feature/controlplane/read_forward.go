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

// metricsForward is a port-forward to the metrics port of a control plane component.
type metricsForward struct {
	*cluster.PortForward
	transport http.RoundTripper
	// anonymous is true if no credentials are sent, because the user has no client certificate and did not allow the
	// token to be sent.
	anonymous bool
}

func openMetricsForward(
	ctx context.Context, c *cluster.Client, pod componentPod, sendToken bool,
) (*metricsForward, error) {
	opened, err := c.OpenPortForward(ctx, pod.Key, pod.port)
	if err != nil {
		return nil, err
	}
	f := &metricsForward{PortForward: opened}
	if err := f.prepareTransport(c.RESTConfig, sendToken); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// prepareTransport sets up the transport with the user's credentials. The server cannot be verified, because its
// certificate is self-signed and exists only in its memory. A client certificate is safe to present, since the server
// cannot reuse it. The server could reuse a token, so that is sent only if sendToken is true.
func (f *metricsForward) prepareTransport(config *rest.Config, sendToken bool) error {
	userTLS, err := rest.TLSConfigFor(config)
	if err != nil {
		return err
	}
	f.anonymous = !sendToken && config.CertFile == "" && len(config.CertData) == 0
	transport := f.UnverifiedTransport()
	if userTLS != nil {
		transport.TLSClientConfig.Certificates = userTLS.Certificates
		transport.TLSClientConfig.GetClientCertificate = userTLS.GetClientCertificate
	}
	f.transport = transport
	if sendToken {
		f.transport, err = rest.HTTPWrappersForConfig(config, f.transport)
	} else {
		f.transport = clienttransport.NewUserAgentRoundTripper(config.UserAgent, f.transport)
	}
	return err
}

// openPage is the pageOpener for the port-forward.
func (f *metricsForward) openPage(ctx context.Context) (io.ReadCloser, error) {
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
		return nil, cluster.NewStatusError(response.StatusCode)
	}
	return response.Body, nil
}
