package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// queryService describes how to recognize one kind of Service that answers PromQL.
type queryService struct {
	name lazyregexp.Regexp
	// app, unless empty, is a value of the app or app.kubernetes.io/name label that identifies the Service whatever its
	// name.
	app string
	// path is the prefix of the Prometheus API on the Service.
	path string
}

// queryServices match the Services of the common charts and operators, but not their exporters. If two Services have
// the same amount of a workload's history, the earlier entry wins, because a Prometheus has every sample and a
// long-term store behind it may not.
var queryServices = []queryService{
	{name: lazyregexp.New(`(^|-)prometheus(-server|-k8s)?$`), app: "kube-prometheus-stack-prometheus"},
	{name: lazyregexp.New(`^vmsingle-|victoria-metrics-single-server$`), app: "vmsingle"},
	{name: lazyregexp.New(`^vmselect-|-vmselect$`), app: "vmselect", path: "/select/0/prometheus"},
	{name: lazyregexp.New(`(^|-)thanos-quer(y|ier)(-frontend)?$`), app: "thanos-query"},
	{name: lazyregexp.New(`(^|-)mimir(-distributed)?(-query-frontend|-nginx|-gateway)?$`), path: "/prometheus"},
	{name: lazyregexp.New(`^` + operatedService + `$`)},
}

const (
	// operatedService is the additional Service that the Prometheus Operator creates for the Prometheus pods of a
	// namespace.
	operatedService = "prometheus-operated"
	// maxCandidates limits the Services that are queried for a workload's history.
	maxCandidates  = 8
	prometheusPort = 9090
)

// These are the usual query ports of Prometheus, VictoriaMetrics and Thanos, and the usual names of such a port.
var (
	queryPortNumbers = []int32{prometheusPort, 8428, 8429, 8481, 10902}
	queryPortNames   = []string{"web", "http", "http-web", "http-metrics"}
)

// rankQueryService returns the Service's rank among the kinds that answer PromQL, and the path of its API. A lower rank
// is better. The rank is -1 if the Service is not recognized.
func rankQueryService(s *corev1.Service) (rank int, path string) {
	apps := []string{s.Labels["app"], s.Labels["app.kubernetes.io/name"]}
	rank = slices.IndexFunc(queryServices, func(q queryService) bool {
		return q.name().MatchString(s.Name) || q.app != "" && slices.Contains(apps, q.app)
	})
	port := queryPort(s)
	// Google's Managed Service for Prometheus calls its Service "frontend", as many other programs do.
	isGoogleFrontend := s.Name == "frontend" && port.Port == prometheusPort &&
		(port.Name == "web" || strings.Contains(s.Namespace, "gmp"))
	switch {
	case rank >= 0:
		return rank, queryServices[rank].path
	case slices.Contains(apps, "mimir") && s.Labels["app.kubernetes.io/component"] == "query-frontend":
		return len(queryServices), "/prometheus"
	case isGoogleFrontend:
		return len(queryServices), ""
	}
	return -1, ""
}

// queryPort returns the Service's first port with a usual number or name, or else its first port.
func queryPort(s *corev1.Service) corev1.ServicePort {
	usual := func(p corev1.ServicePort) bool {
		return slices.Contains(queryPortNumbers, p.Port) || slices.Contains(queryPortNames, p.Name)
	}
	return s.Spec.Ports[max(0, slices.IndexFunc(s.Spec.Ports, usual))]
}

// FindPrometheus returns the cluster's Services that seem to answer PromQL, with the most likely first.
func (c *Client) FindPrometheus(ctx context.Context) (found []ServiceAddress, err error) {
	ranks := map[ServiceAddress]int{}
	err = listPages(ctx, c, servicesAPI, Scope{}, func(page *corev1.ServiceList) error {
		for i := range page.Items {
			s := &page.Items[i]
			// OpenShift's own Services need a token, which can only be passed through their Route.
			if len(s.Spec.Ports) == 0 || strings.HasPrefix(s.Namespace, "openshift-") {
				continue
			}
			if rank, path := rankQueryService(s); rank >= 0 {
				port := strconv.Itoa(int(queryPort(s).Port))
				address := ServiceAddress{Namespace: s.Namespace, Name: s.Name, Port: port, Path: path}
				found = append(found, address)
				ranks[address] = rank
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot search for Prometheus: %s", whyFailed("list services", err))
	case len(found) == 0:
		return nil, errors.New("no Prometheus was found among the cluster's services")
	}
	// Drop the operator's additional Service if its namespace has a regular Prometheus Service, which leads to the same
	// pods.
	found = slices.DeleteFunc(slices.Clone(found), func(a ServiceAddress) bool {
		isRegularService := func(b ServiceAddress) bool { return b.Namespace == a.Namespace && ranks[b] == 0 }
		return a.Name == operatedService && slices.ContainsFunc(found, isRegularService)
	})
	slices.SortStableFunc(found, func(a, b ServiceAddress) int { return cmp.Compare(ranks[a], ranks[b]) })
	return found[:min(len(found), maxCandidates)], nil
}

var openShiftRoutes = resource{"route.openshift.io", "v1", "routes", "Route"}

// OpenShiftQuerierHost returns the host of OpenShift's thanos-querier Route. If the Route cannot be read, it returns a
// shell substitution that prints the host. It returns an empty string on any other kind of cluster.
func (c *Client) OpenShiftQuerierHost(ctx context.Context) (host string) {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	if c.discover(ctx, openShiftRoutes) != nil {
		return ""
	}
	type route struct{ Spec struct{ Host string } }
	path := openShiftRoutes.path("openshift-monitoring", "thanos-querier")
	querier, err := getObject[route](ctx, c, path, nil, "Route")
	if err != nil || len(validation.IsDNS1123Subdomain(querier.Spec.Host)) > 0 {
		return "$(oc get route thanos-querier -n openshift-monitoring -o jsonpath={.spec.host})"
	}
	return querier.Spec.Host
}
