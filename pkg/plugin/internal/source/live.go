package source

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/kubeconfig"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Live is the Source for a live cluster. It also reads the cluster's Prometheus where that is needed.
type Live struct {
	Kubeconfig *kubeconfig.Config
	// Prometheus finds the Prometheus to query. It is needed only to read pods or HPAs.
	Prometheus *PrometheusFinder
	// Progress receives a status message during each long read.
	Progress func(string)

	session *prometheusSession
}

func (l *Live) connect(ctx context.Context) (*cluster.Client, error) {
	return l.Kubeconfig.Connect(ctx, l.Progress)
}

// Read implements Source.
func (l *Live) Read(ctx context.Context, req request.Request, hooks Hooks) (*snapshot.Snapshot, snapshot.Found, error) {
	client, err := l.connect(ctx)
	if err != nil {
		return nil, snapshot.Found{}, err
	}
	l.session = &prometheusSession{finder: l.Prometheus, client: client, req: req}
	return client.Read(ctx, req, cluster.Hooks{
		Guide: hooks.Guide, Preview: hooks.Preview, Prometheus: l.session.addCounters,
	})
}

// maxTimelines is the largest number of timelines that one view shows. If more workloads are selected, no history is
// read.
const maxTimelines = 5

// Histories implements Source.
func (l *Live) Histories(
	ctx context.Context, req request.Request, facts *snapshot.Snapshot, workloads []snapshot.Object,
) iter.Seq[WorkloadHistory] {
	subjects := subjectsOf(workloads)
	l.session.req = req
	store, failure := l.session.open(ctx, facts, subjects)
	switch {
	case failure != nil:
		return noHistory(failure.why, failure.next)
	case len(workloads) > maxTimelines:
		why := fmt.Sprintf("a timeline is drawn for up to %d workloads, and there are %d", maxTimelines, len(workloads))
		return noHistory(why, "Name one, like deploy/api.")
	}
	from, to := req.Window.Resolve(facts.CapturedAt)
	return store.Histories(ctx, facts, subjects, from, to)
}

// noHistory returns a sequence with a single gap, which says why no workload has a history.
func noHistory(why, next string) iter.Seq[WorkloadHistory] {
	return slices.Values([]WorkloadHistory{{Gaps: []snapshot.Gap{historyGap(why, next)}}})
}

func historyGap(why, next string) snapshot.Gap {
	return snapshot.Gap{Topic: snapshot.TopicHistory, What: prometheus.PastUsage, Why: why, Next: next}
}

// OpenStore implements Source.
func (l *Live) OpenStore(
	ctx context.Context, facts *snapshot.Snapshot, workloads []snapshot.Object,
) (*prometheus.Store, *snapshot.Gap) {
	l.session.batch = true
	store, failure := l.session.open(ctx, facts, subjectsOf(workloads))
	if failure != nil {
		return nil, new(historyGap(failure.why, failure.next))
	}
	return store.Store, nil
}

// Close implements Source.
func (l *Live) Close() {
	if l.session != nil {
		l.session.close()
		l.session = nil
	}
}

// ReadWith implements Source.
func (l *Live) ReadWith(
	ctx context.Context, read func(*cluster.Client) (*snapshot.Snapshot, error),
) (*snapshot.Snapshot, error) {
	client, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	l.session = &prometheusSession{finder: l.Prometheus, client: client}
	return read(client)
}

// Connection implements Source.
func (l *Live) Connection() request.Connection { return l.Kubeconfig.Connection() }

// Notice implements Source.
func (*Live) Notice(*snapshot.Snapshot, words.Clock) string { return "" }

// Save implements Source.
func (l *Live) Save(path string, facts *snapshot.Snapshot) error {
	saved := *facts
	if l.Kubeconfig.OverridesCluster() {
		saved.Context = "" // The context supplied only the credentials, and points to a different cluster.
	}
	return files.Save(path, &saved)
}

// Namespace implements Finder.
func (l *Live) Namespace() (string, error) { return l.Kubeconfig.Namespace() }

// Lookup implements Finder.
func (l *Live) Lookup(ctx context.Context, namespace, name string) ([]snapshot.Object, error) {
	client, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	return client.Lookup(ctx, namespace, name, snapshot.AnyKind)
}

// Serves implements Finder.
func (l *Live) Serves(ctx context.Context, typed string) bool {
	served, _ := interrupt.Run(ctx, func() (bool, error) {
		client, err := l.connect(ctx)
		return err == nil && client.Serves(typed), nil
	})
	return served
}

// Names implements Finder.
func (l *Live) Names(ctx context.Context, kind snapshot.BuiltIn, namespace string) ([]string, error) {
	client, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	return client.ListNames(ctx, kind, namespace)
}

// PodSpecs implements Finder.
func (l *Live) PodSpecs(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	client, err := l.connect(ctx)
	if err != nil {
		return snapshot.Found{}, err
	}
	return client.FindPodSpecs(ctx, q)
}
