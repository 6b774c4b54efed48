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

// ServiceAddress is NAMESPACE/[SCHEME:]SERVICE:PORT[/PATH]. The port is a number or a name.
type ServiceAddress struct{ Namespace, Scheme, Name, Port, Path string }

var serviceSyntax = lazyregexp.New(`^([a-z0-9-]+)/(?:(https?):)?([a-z0-9-]+):([a-z0-9-]+)(/[\w/:-]*)?$`)

// ParseServiceAddress reports false for any other text, such as a URL.
func ParseServiceAddress(text string) (ServiceAddress, bool) {
	match := serviceSyntax().FindStringSubmatch(text)
	if match == nil {
		return ServiceAddress{}, false
	}
	return ServiceAddress{match[1], match[2], match[3], match[4], match[5]}, true
}

func (a ServiceAddress) String() string { return a.Namespace + "/" + a.proxyName() + a.Path }

func (a ServiceAddress) proxyName() string {
	if a.Scheme != "" {
		return a.Scheme + ":" + a.Name + ":" + a.Port
	}
	return a.Name + ":" + a.Port
}

// Route is a way to a service. None of them gives it the kubeconfig's credentials.
type Route struct {
	URL       *url.URL
	Transport http.RoundTripper
	// Forwarded says that it is a port-forward, and not the API server's proxy.
	Forwarded bool
	Close     func()
}

// Reach takes the API server's proxy if that answers a quick GET of the probe, and else a port-forward. A
// NetworkPolicy or a firewall often stops only the first, and so does RBAC.
func (c *Client) Reach(ctx context.Context, service ServiceAddress, probe *url.URL) (*Route, error) {
	proxy := &Route{
		URL:       c.Request(servicesAPI.path(service.Namespace, service.proxyName(), "proxy"), nil).URL(),
		Transport: http.DefaultTransport,
		Close:     func() {},
	}
	proxy.URL = proxy.URL.JoinPath(service.Path)
	if client := c.rest.Client; client != nil && client.Transport != nil {
		proxy.Transport = client.Transport
	}
	refused := c.probe(ctx, proxy, probe)
	if refused == nil {
		return proxy, nil
	}
	route, err := c.forwardTo(ctx, service)
	if err != nil {
		why := whyFailed("get services/proxy", refused)
		return nil, fmt.Errorf("by the API server's proxy, %s; by a port-forward, %w", why, err)
	}
	return route, nil
}

// probe leaves any answer that may be the service's own to the caller's first real request.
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
	switch code := response.StatusCode; {
	case code == http.StatusForbidden:
		return StatusError(code)
	case code >= http.StatusInternalServerError:
		return fmt.Errorf("it answered %d %s", code, http.StatusText(code))
	}
	return nil
}

func (c *Client) forwardTo(ctx context.Context, address ServiceAddress) (*Route, error) {
	pod, port, err := c.podBehind(ctx, address)
	if err != nil {
		return nil, err
	}
	f, err := c.OpenPortForward(ctx, pod, port)
	if err != nil {
		return nil, lacking("create pods/portforward", err)
	}
	root := url.URL{Scheme: cmp.Or(address.Scheme, "http"), Host: "localhost:" + port, Path: "/"}
	return &Route{
		URL:       root.JoinPath(address.Path),
		Transport: f.UnverifiedTransport(),
		Forwarded: true,
		Close:     f.Close,
	}, nil
}

func lacking(permission string, err error) error { return errors.New(whyFailed(permission, err)) }

// podBehind returns a Ready pod of a service, and the pod's own number for the service's port.
func (c *Client) podBehind(ctx context.Context, address ServiceAddress) (pod snapshot.Key, port string, err error) {
	service, err := Get[corev1.Service](ctx, c, servicesAPI.path(address.Namespace, address.Name), nil, "Service")
	if err != nil {
		return pod, "", lacking("get services", err)
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Name == address.Port || strconv.Itoa(int(p.Port)) == address.Port
	})
	if i < 0 || len(service.Spec.Selector) == 0 {
		return pod, "", errors.New("the service has no such port, or no selector")
	}
	in := Scope{Namespace: address.Namespace, LabelSelector: labels.Set(service.Spec.Selector).String()}
	err = List(ctx, c, PodsAPI, in, func(page *corev1.PodList) error {
		for _, p := range page.Items {
			if number := servedAt(&p, service.Spec.Ports[i]); number > 0 && port == "" {
				pod, port = snapshot.Key{Namespace: p.Namespace, Name: p.Name}, strconv.Itoa(int(number))
			}
		}
		return nil
	})
	if err != nil {
		return pod, "", lacking("list pods", err)
	} else if port == "" {
		return pod, "", errors.New("the service has no Ready pod")
	}
	return pod, port, nil
}

// servedAt is zero if the pod does not serve the port now.
func servedAt(pod *corev1.Pod, port corev1.ServicePort) int32 {
	ready := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	if pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, ready) {
		return 0
	} else if port.TargetPort.Type == intstr.Int {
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
