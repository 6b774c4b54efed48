package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var servicesAPI = builtIn(snapshot.ServiceKind)

// ServiceAddress identifies a port of a Service, written as NAMESPACE/[SCHEME:]SERVICE:PORT[/PATH]. The port is a
// number or a name.
type ServiceAddress struct{ Namespace, Scheme, Name, Port, Path string }

var serviceSyntax = lazyregexp.New(`^([a-z0-9-]+)/(?:(https?):)?([a-z0-9-]+):([a-z0-9-]+)(/[\w/:-]*)?$`)

// ParseServiceAddress parses the text form of a ServiceAddress. It returns false for any other text, such as a URL.
func ParseServiceAddress(text string) (ServiceAddress, bool) {
	match := serviceSyntax().FindStringSubmatch(text)
	if match == nil {
		return ServiceAddress{}, false
	}
	return ServiceAddress{match[1], match[2], match[3], match[4], match[5]}, true
}

// String returns the address in the form that ParseServiceAddress accepts.
func (a ServiceAddress) String() string { return a.Namespace + "/" + a.proxyName() + a.Path }

// proxyName returns the Service's name in the form that the API server's proxy expects.
func (a ServiceAddress) proxyName() string {
	if a.Scheme != "" {
		return a.Scheme + ":" + a.Name + ":" + a.Port
	}
	return a.Name + ":" + a.Port
}

// Route is a connection to a Service. No route passes the kubeconfig's credentials on to the Service.
type Route struct {
	URL       *url.URL
	Transport http.RoundTripper
	// Forwarded is true if the route is a port-forward, and false if it is the API server's proxy.
	Forwarded bool
	Close     func()
}

// OpenRoute returns a route to a Service. It uses the API server's proxy if a quick GET of the probe URL gets through,
// and a port-forward otherwise. A NetworkPolicy, a firewall or RBAC often blocks only the proxy.
func (c *Client) OpenRoute(ctx context.Context, service ServiceAddress, probe *url.URL) (*Route, error) {
	proxy := &Route{
		URL:       c.NewRequest(servicesAPI.path(service.Namespace, service.proxyName(), "proxy"), nil).URL(),
		Transport: http.DefaultTransport,
		Close:     func() {},
	}
	proxy.URL = proxy.URL.JoinPath(service.Path)
	if client := c.rest.Client; client != nil && client.Transport != nil {
		proxy.Transport = headerHider{client.Transport}
	}
	proxyErr := c.probe(ctx, proxy, probe)
	if proxyErr == nil {
		return proxy, nil
	}
	route, err := c.forwardTo(ctx, service)
	if err != nil {
		why := whyFailed("get services/proxy", proxyErr)
		return nil, fmt.Errorf("through the API server's proxy, %s; through a port-forward, %w", why, err)
	}
	return route, nil
}

// probe returns an error if a request through the route fails, is forbidden or gets a server error. Any other status
// may come from the Service itself, so it is left for the caller's first real request to handle.
func (c *Client) probe(ctx context.Context, route *Route, probe *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	address := route.URL.JoinPath(probe.Path)
	address.RawQuery = probe.RawQuery
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := route.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	code := response.StatusCode
	switch {
	case code == http.StatusForbidden:
		return NewStatusError(code)
	case code >= http.StatusInternalServerError:
		return fmt.Errorf("it answered %d %s", code, http.StatusText(code))
	}
	return nil
}

// forwardTo returns a route that is a port-forward to a Ready pod of the Service.
func (c *Client) forwardTo(ctx context.Context, address ServiceAddress) (*Route, error) {
	pod, port, err := c.podBehind(ctx, address)
	if err != nil {
		return nil, err
	}
	f, err := c.OpenPortForward(ctx, pod, port)
	if err != nil {
		return nil, readError("create pods/portforward", err)
	}
	root := url.URL{Scheme: cmp.Or(address.Scheme, "http"), Host: "localhost:" + port, Path: "/"}
	return &Route{
		URL:       root.JoinPath(address.Path),
		Transport: f.UnverifiedTransport(),
		Forwarded: true,
		Close:     f.Close,
	}, nil
}

// readError returns whyFailed's text as an error.
func readError(permission string, err error) error { return errors.New(whyFailed(permission, err)) }

// podBehind returns a Ready pod of the Service, and the number of the pod's port that the Service's port targets.
func (c *Client) podBehind(ctx context.Context, address ServiceAddress) (pod snapshot.Key, port string, err error) {
	service, err := getObject[corev1.Service](ctx, c, servicesAPI.path(address.Namespace, address.Name), nil, "Service")
	if err != nil {
		return pod, "", readError("get services", err)
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Name == address.Port || strconv.Itoa(int(p.Port)) == address.Port
	})
	if i < 0 || len(service.Spec.Selector) == 0 {
		return pod, "", errors.New("the service has no such port, or no selector")
	}
	scope := Scope{Namespace: address.Namespace, LabelSelector: labels.Set(service.Spec.Selector).String()}
	err = c.ListPodPages(ctx, scope, func(page *corev1.PodList) error {
		for _, p := range page.Items {
			if number := targetPortOf(&p, service.Spec.Ports[i]); number > 0 && port == "" {
				pod, port = snapshot.Key{Namespace: p.Namespace, Name: p.Name}, strconv.Itoa(int(number))
			}
		}
		return nil
	})
	if err != nil {
		return pod, "", readError("list pods", err)
	}
	if port == "" {
		return pod, "", errors.New("the service has no Ready pod")
	}
	return pod, port, nil
}

// targetPortOf returns the pod's port number for a Service port. It returns zero if the pod is terminating, is not
// Ready, or has no port with the target's name.
func targetPortOf(pod *corev1.Pod, port corev1.ServicePort) int32 {
	ready := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	if pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, ready) {
		return 0
	}
	if port.TargetPort.Type == intstr.Int {
		return cmp.Or(port.TargetPort.IntVal, port.Port)
	}
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, p := range c.Ports {
			if p.Name == port.TargetPort.StrVal {
				return p.ContainerPort
			}
		}
	}
	return 0
}
