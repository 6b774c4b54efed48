package cluster

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/version"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Options say what to read beyond the essentials.
type Options struct {
	Present
	// NodeRoom asks for the pods' nodes with all that runs on them, to tell what else would fit.
	NodeRoom bool
	// Past asks for the rollouts of old pods too.
	Past bool
	// Troubled, unless nil, spares one healthy workload the reads of its quotas and the like.
	// It is asked about the pods or the HPAs, whichever were found.
	Troubled func(*snapshot.Snapshot, snapshot.Found, []*snapshot.HPA) bool
}

// reading is one snapshot in the making. Reads that the next step does not need run in the background.
type reading struct {
	*Client
	facts *snapshot.Builder
	// cancel ends the whole reading.
	cancel     context.CancelFunc
	background sync.WaitGroup

	// workloadReads are those of the background that the surroundings go on from.
	workloadReads               sync.WaitGroup
	vpasRead, scaledObjectsRead sync.Once
	deletedHPAs                 []*snapshot.HPA
	// workloadLists has, for each resource, the function that lists it once.
	workloadLists sync.Map

	// The metrics API has reads of its own, which are given up when they alone hold up the answer.
	metrics       sync.WaitGroup
	startMetrics  func(read func(context.Context))
	giveUpMetrics context.CancelFunc
}

func (c *Client) begin(ctx context.Context) (context.Context, *reading) {
	r := &reading{Client: c, facts: snapshot.NewBuilder(snapshot.ClusterSource)}
	ctx, r.cancel = context.WithCancel(ctx)
	metricsCtx, giveUp := context.WithCancel(ctx)
	r.giveUpMetrics = giveUp
	r.startMetrics = func(read func(context.Context)) {
		r.metrics.Go(func() { read(metricsCtx) })
	}
	r.background.Go(func() { r.readVersion(ctx) }) // not briefly: it also waits for a credential helper
	return ctx, r
}

// finish waits for the background reads. The metrics API's patience runs meanwhile, so that the waits do not add up.
func (r *reading) finish(ctx context.Context) (*snapshot.Snapshot, error) {
	deadline := time.Now().Add(r.patience)
	r.background.Wait()
	timer := time.AfterFunc(time.Until(deadline), r.giveUpMetrics)
	r.metrics.Wait()
	timer.Stop()
	return r.snapshot(), ctx.Err()
}

// snapshot is what has been read so far.
func (r *reading) snapshot() *snapshot.Snapshot {
	s := r.facts.Snapshot()
	s.Context, s.ServerDigest = r.context, snapshot.DigestOf(r.host)
	s.CapturedAt = r.now().UTC().Truncate(time.Second)
	return s
}

// briefly runs a read that only adds detail in the background, and does not let it hold up the answer for long.
func (r *reading) briefly(ctx context.Context, read func(context.Context)) {
	r.background.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, r.patience)
		defer cancel()
		read(ctx)
	})
}

func (r *reading) readVersion(ctx context.Context) {
	// Without it the report says which version's rules it assumes.
	if info, err := get[version.Info](ctx, r.Client, "/version", nil, ""); err == nil {
		r.facts.Update(func(s *snapshot.Snapshot) { s.ServerVersion = info.GitVersion })
	}
}
