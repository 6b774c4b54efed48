package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// refreshTimeout is how long polling may go on after the window, until every cgroup has a second reading. cAdvisor
	// refreshes a container every 10 to 20 seconds, and an idle container within 30 seconds.
	refreshTimeout = 35 * time.Second
	// The kubelets are polled every pollInterval, or pollsPerWindow times if the window is long.
	pollInterval   = 5 * time.Second
	pollsPerWindow = 12
	// keptReadings limits the readings that are kept for a cgroup. It is more than the polls in any window.
	keptReadings = 64
)

// samplePods is like readPodView, but measures usage and throttling from the kubelets' counters over a window that
// starts now. It implements --sample.
func (c *Client) samplePods(
	ctx context.Context, req request.Request, hooks Hooks,
) (*snapshot.Snapshot, snapshot.Found, error) {
	began := time.Now()
	window := req.Sample
	facts, found, err := c.readPodView(ctx, req, hooks)
	if err != nil {
		return nil, found, err
	}
	start := c.now().Add(-time.Since(began))
	lacksKubeletCounters := func(pod *snapshot.Pod) bool { return len(pod.Cgroups()) == 0 || pod.Cgroups()[0].Increase }
	watched := slices.DeleteFunc(slices.Clone(found.Pods), lacksKubeletCounters)
	facts.Sampled = true
	if len(watched) == 0 {
		return facts, found, nil
	}
	end, stop := c.ShowCountdown(ctx, window)
	interval := max(pollInterval, window/pollsPerWindow)
	for time.Now().Before(end) || !allRefreshed(watched) && time.Since(end) < refreshTimeout {
		untilEnd := max(time.Until(end), pollInterval/2)
		if !Sleep(ctx, min(interval, untilEnd)) {
			break
		}
		eachKubelet(kubeletsOf(watched), func(k *kubelet) { c.addReading(ctx, k) })
	}
	stop()

	// Read everything again, because pods may have been created, deleted or restarted during the window.
	if facts, found, err = c.readPodView(ctx, req, hooks); err != nil {
		return nil, found, err
	}
	earlier := map[snapshot.Key]*snapshot.Pod{}
	for _, pod := range watched {
		earlier[pod.Key] = pod
	}
	for _, pod := range found.Pods {
		if before := earlier[pod.Key]; before != nil {
			pod.KeepCounters(before, keptReadings)
		}
		for _, cgroup := range pod.Cgroups() {
			dropStale(cgroup, start, window)
		}
	}
	facts.Sampled = true
	return facts, found, nil
}

// dropStale removes a cgroup's first reading if cAdvisor cached it before the window started, provided that the other
// readings cover at least half of the window.
func dropStale(cgroup *snapshot.Cgroup, start time.Time, window time.Duration) {
	readings := cgroup.Counters
	if len(readings) <= 2 || !readings[0].Time.Before(start) {
		return
	}
	rest := readings[1:]
	if covered := rest[len(rest)-1].Time.Sub(rest[0].Time); covered >= window/2 {
		cgroup.Counters = rest
	}
}
