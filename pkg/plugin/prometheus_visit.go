package plugin

import (
	"cmp"
	"context"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
)

// visit is the use of Prometheus in one reading. It opens the store when that is first needed, and only once.
type visit struct {
	*past
	client  *cluster.Client
	store   *store
	failure *unreached
}

func (p *past) visit(client *cluster.Client) *visit { return &visit{past: p, client: client} }

func (v *visit) open(ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject) {
	coverage := func(ctx context.Context, s *prometheus.Store) (int, error) {
		return s.Coverage(ctx, facts, subjects, cmp.Or(v.lookBack, prometheus.ThrottlingWindow))
	}
	if v.store != nil || v.failure != nil {
		return
	}
	if v.store, v.failure = v.prometheus.open(ctx, v.client, coverage); v.failure == nil {
		v.store.Identify(ctx, facts, subjects)
	}
}

func (v *visit) close() {
	if v.store != nil {
		v.store.close()
	}
}

// addPast reads the subjects' past into the facts, if that was asked for.
func (v *visit) addPast(ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject) {
	if len(subjects) == 0 || v.lookBack == 0 {
		return
	}
	if v.open(ctx, facts, subjects); v.failure == nil {
		v.store.AddPast(ctx, facts, subjects, v.lookBack)
		return
	}
	gap := snapshot.Gap{Topic: snapshot.TopicHistory, What: prometheus.PastUse, Why: v.failure.why, Next: v.failure.next}
	facts.Gaps = append(facts.Gaps, gap)
}

// addCounters gives the pods their recent counters, in place of the kubelets.
func (v *visit) addCounters(
	ctx context.Context, facts *snapshot.Snapshot, pods []*snapshot.Pod,
) cluster.FromPrometheus {
	if !v.wanted() {
		// It was not asked for, so it gets time for one proxy that hangs, and one port-forward.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*v.client.Patience())
		defer cancel()
	}
	if v.open(ctx, facts, subjectsOf(snapshot.Gather(nil, pods).Groups)); v.failure != nil {
		return cluster.FromPrometheus{Why: v.failure.why, Next: v.failure.next, Absent: !v.failure.exists}
	}
	added := v.store.AddCounters(ctx, facts.CapturedAt, pods)
	if !added.Any {
		return cluster.FromPrometheus{Why: added.Why}
	}
	return cluster.FromPrometheus{Store: v.store.Label, Why: added.Why, Gap: added.Gap}
}

func subjectsOf(groups []snapshot.Group) (subjects []snapshot.Subject) {
	for _, group := range groups {
		subjects = append(subjects, snapshot.Subject{Object: group.Object})
	}
	return subjects
}
