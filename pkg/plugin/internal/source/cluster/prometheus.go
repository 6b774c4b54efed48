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

// queryService is a kind of service that answers PromQL.
type queryService struct {
	name lazyregexp.Regexp
	// app, unless empty, is a label that marks it under any name.
	app  string
	path string
}

// queryServices are those of the usual charts and operators, and not their exporters. Between two that have as much
// of a workload's past, the earlier is taken: a Prometheus has every sample, and what stands behind it may not.
var queryServices = []queryService{
	{name: lazyregexp.New(`(^|-)prometheus(-server|-k8s)?$`), app: "kube-prometheus-stack-prometheus"},
	{name: lazyregexp.New(`^vmsingle-|victoria-metrics-single-server$`), app: "vmsingle"},
	{name: lazyregexp.New(`^vmselect-|-vmselect$`), app: "vmselect", path: "/select/0/prometheus"},
	{name: lazyregexp.New(`(^|-)thanos-quer(y|ier)(-frontend)?$`), app: "thanos-query"},
	{name: lazyregexp.New(`(^|-)mimir(-distributed)?(-query-frontend|-nginx|-gateway)?$`), path: "/prometheus"},
	{name: lazyregexp.New(`^` + operated + `$`)},
}

const (
	// operated is the Prometheus Operator's second name for the pods of a namespace.
	operated = "prometheus-operated"
	// mostCandidates bounds the services that are asked whether they have a workload.
	mostCandidates = 8
)

func kindOfQueryService(s *corev1.Service) (rank int, path string) {
	kinds := queryServices
	apps := []string{s.Labels["app"], s.Labels["app.kubernetes.io/name"]}
	rank = slices.IndexFunc(kinds, func(q queryService) bool {
		return q.name().MatchString(s.Name) || q.app != "" && slices.Contains(apps, q.app)
	})
	switch port := queryPort(s); {
	case rank >= 0:
		return rank, kinds[rank].path
	case slices.Contains(apps, "mimir") && s.Labels["app.kubernetes.io/component"] == "query-frontend":
		return len(kinds), "/prometheus"
	case s.Name == "frontend" && port.Port == 9090 && (port.Name == "web" || strings.Contains(s.Namespace, "gmp")):
		return len(kinds), "" // Google's, under a name that many programs have
	}
	return -1, ""
}

func queryPort(s *corev1.Service) corev1.ServicePort {
	usual := func(p corev1.ServicePort) bool {
		return slices.Contains([]int32{9090, 8428, 8429, 8481, 10902}, p.Port) ||
			slices.Contains([]string{"web", "http", "http-web", "http-metrics"}, p.Name)
	}
	return s.Spec.Ports[max(0, slices.IndexFunc(s.Spec.Ports, usual))]
}

// FindPrometheus returns the cluster's services that look as if they answer PromQL, the likeliest first.
func (c *Client) FindPrometheus(ctx context.Context) (found []ServiceAddress, err error) {
	ranks := map[ServiceAddress]int{}
	err = List(ctx, c, servicesAPI, Scope{}, func(page *corev1.ServiceList) error {
		for i := range page.Items {
			// OpenShift's own want a token, which only its route passes on.
			s := &page.Items[i]
			if len(s.Spec.Ports) == 0 || strings.HasPrefix(s.Namespace, "openshift-") {
				continue
			}
			if rank, path := kindOfQueryService(s); rank >= 0 {
				port := strconv.Itoa(int(queryPort(s).Port))
				address := ServiceAddress{Namespace: s.Namespace, Name: s.Name, Port: port, Path: path}
				found, ranks[address] = append(found, address), rank
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("no Prometheus could be looked for: %s", whyFailed("list services", err))
	case len(found) == 0:
		return nil, errors.New("no Prometheus was found among the cluster's services")
	}
	found = slices.DeleteFunc(slices.Clone(found), func(a ServiceAddress) bool {
		firstName := func(b ServiceAddress) bool { return b.Namespace == a.Namespace && ranks[b] == 0 }
		return a.Name == operated && slices.ContainsFunc(found, firstName)
	})
	slices.SortStableFunc(found, func(a, b ServiceAddress) int { return cmp.Compare(ranks[a], ranks[b]) })
	return found[:min(len(found), mostCandidates)], nil
}

var openShiftRoutes = resource{"route.openshift.io", "v1", "routes", "Route"}

// OpenShiftQuerier returns the host of OpenShift's thanos-querier or, if its route may not be read, a command that
// prints it. It is empty on any other cluster.
func (c *Client) OpenShiftQuerier(ctx context.Context) (host string) {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	if c.discover(ctx, openShiftRoutes) != nil {
		return ""
	}
	type route struct{ Spec struct{ Host string } }
	querier, err := Get[route](ctx, c, openShiftRoutes.path("openshift-monitoring", "thanos-querier"), nil, "Route")
	if err != nil || len(validation.IsDNS1123Subdomain(querier.Spec.Host)) > 0 {
		return "$(oc get route thanos-querier -n openshift-monitoring -o jsonpath={.spec.host})"
	}
	return querier.Spec.Host
}
