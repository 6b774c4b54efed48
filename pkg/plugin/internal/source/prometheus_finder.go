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

// PrometheusFinder is the way to a store: a URL, a service that was named, or the best of those that are found.
type PrometheusFinder struct {
	// server has an address only if a URL was given.
	server   prometheus.Server
	services []cluster.ServiceAddress
	// notFound is remembered, so that a watch lists the cluster's services once.
	notFound *unreached
}

// store is a Prometheus that is ready for queries.
type store struct {
	*prometheus.Store
	close func()
}

// unreached is why there is no store, and what to do.
type unreached struct {
	why, next string
	// exists says that the cluster seems to have one.
	exists bool
}

// coverage is how much a store has of what is wanted.
type coverage func(context.Context, *prometheus.Store) (int, error)

func (p *PrometheusFinder) open(ctx context.Context, client *cluster.Client, has coverage) (*store, *unreached) {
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
			if stores[i], failures[i] = p.reach(ctx, client, service); failures[i] != nil {
				scores[i] = -2
			} else if len(p.services) > 1 {
				scores[i] = stores[i].score(ctx, has)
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
		return nil, &unreached{why, "Pass --prometheus URL, or ask for the permission to get its services/proxy.", true}
	}
	return stores[best], nil
}

// score puts a store that answers, even with nothing, before one that fails.
func (s *store) score(ctx context.Context, has coverage) int {
	if moments, err := has(ctx, s.Store); err == nil {
		return moments
	}
	return -1
}

func findServices(ctx context.Context, client *cluster.Client) ([]cluster.ServiceAddress, *unreached) {
	services, err := client.FindPrometheus(ctx)
	if err == nil {
		return services, nil
	}
	host := client.OpenShiftQuerier(ctx)
	if host == "" {
		return nil, &unreached{why: err.Error(), next: "Pass --prometheus URL, or NAMESPACE/SERVICE:PORT."}
	}
	return nil, &unreached{
		why: "OpenShift's Prometheus wants your token, which is sent only if you ask",
		next: "With the role cluster-monitoring-view, pass --prometheus=https://" + host +
			" --prometheus-token-file=<(oc whoami -t)",
		exists: true,
	}
}

func (p *PrometheusFinder) reach(ctx context.Context, client *cluster.Client, at cluster.ServiceAddress) (*store, error) {
	route, err := client.Reach(ctx, at, &url.URL{Path: "api/v1/query", RawQuery: "query=1"})
	if err != nil {
		return nil, err
	}
	s := &store{prometheus.Open(p.server), route.Close}
	s.Label, s.Address, s.Transport = at.String(), route.URL, route.Transport
	if route.Forwarded {
		s.Label += " (by port-forward)"
	}
	return s, nil
}
