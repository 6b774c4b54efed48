package source

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
)

// PrometheusFinder locates the Prometheus to query. That is the URL or the Service that the user named, or else the
// best of the Services that it discovers in the cluster.
type PrometheusFinder struct {
	// server has an address only if a URL was given.
	server   prometheus.Server
	services []cluster.ServiceAddress
	// notFound caches a failed discovery, so that a watch lists the cluster's Services only once.
	notFound *unavailable
}

// store is a Prometheus that is ready for queries.
type store struct {
	*prometheus.Store
	close func()
}

// unavailable says why no Prometheus can be queried, and what the user can do about it.
type unavailable struct {
	why, next string
	// exists is true if the cluster seems to have a Prometheus, even though it cannot be queried.
	exists bool
}

// coverageFunc returns how many steps of the wanted history a store has data for.
type coverageFunc func(context.Context, *prometheus.Store) (int, error)

// A store's score is its coverage. These scores rank the failures below a store that answers with no data.
const (
	scoreQueryFailed = -1
	scoreUnreachable = -2
)

// open returns the store to query. If there are several candidate Services, it tries them all at once and keeps the
// one with the best coverage.
func (p *PrometheusFinder) open(
	ctx context.Context, client *cluster.Client, coverage coverageFunc,
) (*store, *unavailable) {
	p.server.Timeout = client.RequestTimeout
	if p.server.Address != nil {
		return &store{prometheus.Open(p.server), func() {}}, nil
	}
	if len(p.services) == 0 && p.notFound == nil {
		p.services, p.notFound = findServices(ctx, client)
	}
	if p.notFound != nil {
		return nil, p.notFound
	}
	stores, failures := make([]*store, len(p.services)), make([]error, len(p.services))
	scores := make([]int, len(p.services))
	var attempts sync.WaitGroup
	for i, service := range p.services {
		attempts.Go(func() {
			stores[i], failures[i] = p.openService(ctx, client, service)
			if failures[i] != nil {
				scores[i] = scoreUnreachable
			} else if len(p.services) > 1 {
				scores[i] = stores[i].score(ctx, coverage)
			}
		})
	}
	attempts.Wait()
	best := slices.Index(scores, slices.Max(scores))
	for i, other := range stores {
		if i != best && other != nil {
			other.close()
		}
	}
	if err := failures[best]; err != nil {
		why := fmt.Sprintf("Prometheus at %s could not be reached: %s", p.services[best], err)
		const next = "Pass --prometheus URL, or ask for the permission to get its services/proxy."
		return nil, &unavailable{why: why, next: next, exists: true}
	}
	return stores[best], nil
}

// score returns the store's coverage, or scoreQueryFailed if the query for it fails.
func (s *store) score(ctx context.Context, coverage coverageFunc) int {
	if steps, err := coverage(ctx, s.Store); err == nil {
		return steps
	}
	return scoreQueryFailed
}

// findServices returns the cluster's Services that may answer PromQL. If there is none and the cluster is OpenShift,
// the failure tells the user how to pass OpenShift's own Prometheus.
func findServices(ctx context.Context, client *cluster.Client) ([]cluster.ServiceAddress, *unavailable) {
	services, err := client.FindPrometheus(ctx)
	if err == nil {
		return services, nil
	}
	host := client.OpenShiftQuerierHost(ctx)
	if host == "" {
		return nil, &unavailable{why: err.Error(), next: "Pass --prometheus URL, or NAMESPACE/SERVICE:PORT."}
	}
	return nil, &unavailable{
		why: "OpenShift's Prometheus needs your token, which is sent only if you pass it",
		next: "With the role cluster-monitoring-view, pass --prometheus=https://" + host +
			" --prometheus-token-file=<(oc whoami -t)",
		exists: true,
	}
}

// openService connects to a Prometheus Service through the API server's proxy or a port-forward.
func (p *PrometheusFinder) openService(
	ctx context.Context, client *cluster.Client, service cluster.ServiceAddress,
) (*store, error) {
	route, err := client.OpenRoute(ctx, service, &url.URL{Path: "api/v1/query", RawQuery: "query=1"})
	if err != nil {
		return nil, err
	}
	s := &store{prometheus.Open(p.server), route.Close}
	s.Label, s.Address, s.Transport = service.String(), route.URL, route.Transport
	if route.Forwarded {
		s.Label += " (by port-forward)"
	}
	return s, nil
}
