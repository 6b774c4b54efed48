package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Guide decides which further reads are worthwhile, given the facts that were read so far. The analysis implements it.
type Guide interface {
	// FurtherReads returns the further reads that could change the answer about the pods.
	FurtherReads(*snapshot.Snapshot, []*snapshot.Pod) snapshot.FurtherReads
	// NeedsNamespacePolicy reports whether the ResourceQuotas and LimitRanges matter to the objects that were found.
	NeedsNamespacePolicy(*snapshot.Snapshot, snapshot.Found) bool
}

// Hooks are the callbacks that a reading makes to the rest of the plugin.
type Hooks struct {
	Guide
	// Prometheus reads the pods' counters from Prometheus. It is called if the user named a Prometheus, or if the
	// kubelets are forbidden or too many.
	Prometheus func(context.Context, *snapshot.Snapshot, []*snapshot.Pod) PrometheusResult
	// Preview, unless nil, is called with the facts read so far before each slow step.
	Preview func(*snapshot.Snapshot, snapshot.Found)
}

// Read reads the objects that the request selects, and everything that explains their CPU usage.
func (c *Client) Read(
	ctx context.Context, req request.Request, hooks Hooks,
) (*snapshot.Snapshot, snapshot.Found, error) {
	switch {
	case req.Kind == snapshot.NodeKind:
		facts, err := c.readNodeView(ctx, req.Query)
		if err != nil {
			return nil, snapshot.Found{}, err
		}
		return facts, snapshot.Found{Nodes: facts.Nodes}, nil
	case req.Kind == snapshot.HPAKind:
		return c.readHPAView(ctx, req, hooks)
	case req.Sample > 0:
		return c.samplePods(ctx, req, hooks)
	}
	return c.readPodView(ctx, req, hooks)
}

// alwaysNeedsNamespacePolicy reports whether ResourceQuotas and LimitRanges must be read even for a workload that looks
// healthy. A what-if needs them, and the user may run a what-if on a saved file later. History, --sample and the
// processes are read last, and may reveal a problem that the first reading does not show.
func alwaysNeedsNamespacePolicy(req request.Request) bool {
	readsMoreLater := req.Window.IsSet() || req.PrometheusNamed || req.Sample > 0 || req.Processes
	return req.WhatIf != nil || req.SavePath != "" || readsMoreLater
}

// Reading builds one snapshot of a cluster. Reads whose result the next step does not need run in the background. Call
// Client.StartReading to create a Reading, and Finish to get the snapshot.
type Reading struct {
	*Client
	// Facts collects the objects that were read, and the gaps for the reads that failed.
	Facts *snapshot.Builder
	// Cancel stops all reads. The caller of StartReading must call it when done.
	Cancel context.CancelFunc

	background sync.WaitGroup

	// workloadReads tracks the background reads of workloads, which readNamespacePolicy has to wait for.
	workloadReads               sync.WaitGroup
	vpasRead, scaledObjectsRead sync.Once
	deletedHPAs                 []*snapshot.HPA
	// workloadLists maps the path of each list of workloads to a function that reads it once and caches the result.
	workloadLists sync.Map

	// metrics tracks the reads of the metrics API. They are separate from the other background reads, so that Finish
	// can cancel them when nothing else delays the answer.
	metrics       sync.WaitGroup
	startMetrics  func(read func(context.Context))
	cancelMetrics context.CancelFunc
}

// StartReading starts a new snapshot, and reads the server's version in the background. All reads for the snapshot must
// use the returned context.
func (c *Client) StartReading(ctx context.Context) (context.Context, *Reading) {
	r := &Reading{Client: c, Facts: snapshot.NewBuilder(snapshot.ClusterSource)}
	ctx, r.Cancel = context.WithCancel(ctx)
	metricsCtx, cancelMetrics := context.WithCancel(ctx)
	r.cancelMetrics = cancelMetrics
	r.startMetrics = func(read func(context.Context)) {
		r.metrics.Go(func() { read(metricsCtx) })
	}
	// This read does not get the short timeout, because it may also have to wait for a credential plugin.
	r.background.Go(func() { r.readVersion(ctx) })
	return ctx, r
}

// Finish waits for the background reads and returns the snapshot. The timeout of the metrics API runs during that wait,
// so that the two waits do not add up. Finish may be called again after further reads.
func (r *Reading) Finish(ctx context.Context) (*snapshot.Snapshot, error) {
	deadline := time.Now().Add(r.ShortTimeout)
	r.background.Wait()
	timer := time.AfterFunc(time.Until(deadline), r.cancelMetrics)
	r.metrics.Wait()
	timer.Stop()
	return r.snapshot(), ctx.Err()
}

// snapshot returns the facts that have been read so far.
func (r *Reading) snapshot() *snapshot.Snapshot {
	s := r.Facts.Snapshot()
	s.Context, s.ServerDigest = r.context, snapshot.DigestOf(r.host)
	s.CapturedAt = r.now().UTC().Truncate(time.Second)
	return s
}

// startOptional runs a read that only adds detail in the background. The short timeout keeps the read from delaying the
// answer for long.
func (r *Reading) startOptional(ctx context.Context, read func(context.Context)) {
	r.background.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, r.ShortTimeout)
		defer cancel()
		read(ctx)
	})
}

// readVersion records the server's version. A failure adds no gap, because the report then says which version's rules
// it assumes.
func (r *Reading) readVersion(ctx context.Context) {
	if info, err := r.ServerVersion(ctx); err == nil {
		r.Facts.Update(func(s *snapshot.Snapshot) { s.ServerVersion = info.GitVersion })
	}
}
