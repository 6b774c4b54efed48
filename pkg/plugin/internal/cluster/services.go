package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var servicesAPI = builtIn(snapshot.ServiceKind)

// prometheusName matches the query services of the usual charts and operators, and not their exporters.
var prometheusName = regexp.MustCompile(
	`(^|-)(prometheus(-server|-k8s|-operated)?|thanos-query)$|^vmsingle-|victoria-metrics-single-server$`)

// FindPrometheus returns the cluster's one obvious Prometheus, as NAMESPACE/SERVICE:PORT.
func (c *Client) FindPrometheus(ctx context.Context) (string, error) {
	var named, headless []string
	err := list(ctx, c, servicesAPI, scope{}, func(page *corev1.ServiceList) error {
		for _, service := range page.Items {
			ports := service.Spec.Ports
			if !prometheusName.MatchString(service.Name) || len(ports) == 0 {
				continue
			}
			i := slices.IndexFunc(ports, func(p corev1.ServicePort) bool {
				return p.Port == 9090 || slices.Contains([]string{"web", "http", "http-web"}, p.Name)
			})
			address := fmt.Sprintf("%s/%s:%d", service.Namespace, service.Name, ports[max(i, 0)].Port)
			if service.Name == "prometheus-operated" { // the operator's second name for the same pods
				headless = append(headless, address)
			} else {
				named = append(named, address)
			}
		}
		return nil
	})
	if len(named) == 0 {
		named = headless
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("no Prometheus could be looked for: %s", gapFor("", "", "list services", err).Why)
	case len(named) == 0:
		return "", errors.New("no Prometheus was found among the cluster's services")
	case len(named) > 1:
		return "", fmt.Errorf("there are several candidates for Prometheus: %s", words.List(named))
	}
	return named[0], nil
}

// ServiceProxy returns the address of a service behind the API server, and the transport that may use it.
// The API server keeps the credentials to itself.
func (c *Client) ServiceProxy(namespace, serviceAndPort string) (*url.URL, http.RoundTripper) {
	transport := http.DefaultTransport
	if client := c.rest.Client; client != nil && client.Transport != nil {
		transport = client.Transport
	}
	return c.request(servicesAPI.path(namespace, serviceAndPort, "proxy"), nil).URL(), transport
}

// Timeout is how long one request may take.
func (c *Client) Timeout() time.Duration { return c.timeout }
