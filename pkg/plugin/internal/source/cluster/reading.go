package cluster

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/version"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Guide tells a reading what else is worth reading, from what it has so far. The analysis implements it.
type Guide interface {
	// Wanted returns the further reads that could change the answer about the pods.
	Wanted(*snapshot.Snapshot, []*snapshot.Pod) snapshot.Wanted
	// NeedsAdmissionData reports whether the quotas and LimitRanges matter to what was found.
	NeedsAdmissionData(*snapshot.Snapshot, snapshot.Found) bool
}

// Hooks are the calls that a reading makes to the rest of the plugin.
type Hooks struct {
	Guide
	// Prometheus gives the pods their counters where the kubelets are forbidden or too many.
	Prometheus func(context.Context, *snapshot.Snapshot, []*snapshot.Pod) FromPrometheus
	// Preview is shown what is known before each part that takes time. It may be nil.
	Preview func(*snapshot.Snapshot, snapshot.Found)
}

// Read reads the objects that the request selects, and all that explains their CPU.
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

// alwaysNeedsAdmissionData reports whether quotas and LimitRanges are read even for a healthy workload. A what-if needs
// them, and one may be tried on a saved file later. The history and a sample come last, and may show trouble that the
// present does not.
func alwaysNeedsAdmissionData(req request.Request) bool {
	return req.WhatIf != nil || req.SavePath != "" || req.Since > 0 || req.PrometheusNamed || req.Sample > 0
}

// Reading is one snapshot in the making. Reads that the next step does not need run in the background.
type Reading struct {
	*Client
	Facts *snapshot.Builder
	// Cancel ends the whole reading.
	Cancel     context.CancelFunc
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

func (c *Client) Begin(ctx context.Context) (context.Context, *Reading) {
	r := &Reading{Client: c, Facts: snapshot.NewBuilder(snapshot.ClusterSource)}
	ctx, r.Cancel = context.WithCancel(ctx)
	metricsCtx, giveUp := context.WithCancel(ctx)
	r.giveUpMetrics = giveUp
	r.startMetrics = func(read func(context.Context)) {
		r.metrics.Go(func() { read(metricsCtx) })
	}
	r.background.Go(func() { r.readVersion(ctx) }) // not briefly: it also waits for a credential helper
	return ctx, r
}

// Finish waits for the background reads. The metrics API's patience runs meanwhile, so that the waits do not add up.
func (r *Reading) Finish(ctx context.Context) (*snapshot.Snapshot, error) {
	deadline := time.Now().Add(r.ShortTimeout)
	r.background.Wait()
	timer := time.AfterFunc(time.Until(deadline), r.giveUpMetrics)
	r.metrics.Wait()
	timer.Stop()
	return r.snapshot(), ctx.Err()
}

// snapshot is what has been read so far.
func (r *Reading) snapshot() *snapshot.Snapshot {
	s := r.Facts.Snapshot()
	s.Context, s.ServerDigest = r.context, snapshot.DigestOf(r.host)
	s.CapturedAt = r.now().UTC().Truncate(time.Second)
	return s
}

// briefly runs a read that only adds detail in the background, and does not let it hold up the answer for long.
func (r *Reading) briefly(ctx context.Context, read func(context.Context)) {
	r.background.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, r.ShortTimeout)
		defer cancel()
		read(ctx)
	})
}

func (r *Reading) readVersion(ctx context.Context) {
	// Without it the report says which version's rules it assumes.
	if info, err := Get[version.Info](ctx, r.Client, "/version", nil, ""); err == nil {
		r.Facts.Update(func(s *snapshot.Snapshot) { s.ServerVersion = info.GitVersion })
	}
}
