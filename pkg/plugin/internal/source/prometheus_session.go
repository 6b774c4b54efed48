package source

import (
	"cmp"
	"context"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
)

// prometheusSession holds the connection to Prometheus for one reading of the cluster.
type prometheusSession struct {
	finder  *PrometheusFinder
	client  *cluster.Client
	req     request.Request
	store   *store
	failure *unavailable
	// batch is true if the store is opened to read many workloads.
	batch bool
}

// open finds and opens the store on the first call, and returns the same result afterwards.
func (s *prometheusSession) open(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject,
) (*store, *unavailable) {
	if s.store != nil || s.failure != nil {
		return s.store, s.failure
	}
	coverage := func(ctx context.Context, candidate *prometheus.Store) (int, error) {
		window := cmp.Or(s.req.Window, request.Window{Since: prometheus.ThrottlingWindow})
		from, to := window.Resolve(facts.CapturedAt)
		return candidate.Coverage(ctx, facts, subjects, from, to)
	}
	s.store, s.failure = s.finder.open(ctx, s.client, coverage)
	if s.failure != nil {
		return nil, s.failure
	}
	if s.batch {
		s.store.StartBatch()
	}
	s.store.Identify(ctx, facts, subjects)
	return s.store, nil
}

func (s *prometheusSession) close() {
	if s.store != nil {
		s.store.close()
	}
}

// addCounters reads the pods' recent CPU counters from Prometheus instead of from the kubelets.
func (s *prometheusSession) addCounters(
	ctx context.Context, facts *snapshot.Snapshot, pods []*snapshot.Pod,
) cluster.PrometheusResult {
	if !s.req.Window.IsSet() && !s.req.PrometheusNamed {
		// The user did not ask for Prometheus, so allow only enough time for a proxy request that hangs and for the
		// port-forward that follows it.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*s.client.ShortTimeout)
		defer cancel()
	}
	store, failure := s.open(ctx, facts, subjectsOf(snapshot.GroupPods(nil, pods).Workloads()))
	if failure != nil {
		return cluster.PrometheusResult{Why: failure.why, Next: failure.next, Absent: !failure.exists}
	}
	added := store.AddCounters(ctx, facts.CapturedAt, pods)
	if !added.Any {
		return cluster.PrometheusResult{Why: added.Why}
	}
	return cluster.PrometheusResult{Store: store.Label, Why: added.Why, Gap: added.Gap}
}

func subjectsOf(workloads []snapshot.Object) []snapshot.Subject {
	return slicex.Map(workloads, func(o snapshot.Object) snapshot.Subject { return snapshot.Subject{Object: o} })
}
