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

// prometheusSession is the use of Prometheus in one reading. It opens the store when that is first needed, and only
// once.
type prometheusSession struct {
	finder  *PrometheusFinder
	client  *cluster.Client
	req     request.Request
	store   *store
	failure *unreached
}

func (s *prometheusSession) open(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject,
) (*store, *unreached) {
	if s.store != nil || s.failure != nil {
		return s.store, s.failure
	}
	coverage := func(ctx context.Context, candidate *prometheus.Store) (int, error) {
		return candidate.Coverage(ctx, facts, subjects, cmp.Or(s.req.Since, prometheus.ThrottlingWindow))
	}
	s.store, s.failure = s.finder.open(ctx, s.client, coverage)
	if s.failure == nil {
		s.store.Identify(ctx, facts, subjects)
	}
	return s.store, s.failure
}

func (s *prometheusSession) close() {
	if s.store != nil {
		s.store.close()
	}
}

// addCounters gives the pods their recent counters, in place of the kubelets.
func (s *prometheusSession) addCounters(
	ctx context.Context, facts *snapshot.Snapshot, pods []*snapshot.Pod,
) cluster.FromPrometheus {
	if s.req.Since == 0 && !s.req.PrometheusNamed {
		// Prometheus was not asked for, so it gets time for one proxy that hangs, and one port-forward.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*s.client.ShortTimeout)
		defer cancel()
	}
	store, failure := s.open(ctx, facts, subjectsOf(snapshot.Gather(nil, pods).Workloads()))
	if failure != nil {
		return cluster.FromPrometheus{Why: failure.why, Next: failure.next, Absent: !failure.exists}
	}
	added := store.AddCounters(ctx, facts.CapturedAt, pods)
	if !added.Any {
		return cluster.FromPrometheus{Why: added.Why}
	}
	return cluster.FromPrometheus{Store: store.Label, Why: added.Why, Gap: added.Gap}
}

func subjectsOf(workloads []snapshot.Object) []snapshot.Subject {
	return slicex.Map(workloads, func(o snapshot.Object) snapshot.Subject { return snapshot.Subject{Object: o} })
}
