package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// cAdvisor refreshes a container every 10 to 20 seconds, and an idle one within 30.
	kubeletRefresh = 35 * time.Second
	kubeletPoll    = 5 * time.Second
	// keptReadings is more than a window's polls.
	keptReadings = 64
)

// samplePods is readPodView with use and throttling measured over a window from now, from the kubelets' counters.
func (c *Client) samplePods(
	ctx context.Context, req request.Request, hooks Hooks,
) (*snapshot.Snapshot, snapshot.Found, error) {
	began, window := time.Now(), req.Sample
	facts, found, err := c.readPodView(ctx, req, hooks)
	if err != nil {
		return nil, found, err
	}
	start := c.now().Add(-time.Since(began))
	unread := func(pod *snapshot.Pod) bool { return len(pod.Cgroups()) == 0 || pod.Cgroups()[0].Increase }
	watched := slices.DeleteFunc(slices.Clone(found.Pods), unread)
	facts.Sampled = true
	if len(watched) == 0 {
		return facts, found, nil
	}
	end, stop := c.CountDown(ctx, window)
	for time.Now().Before(end) || !allRefreshed(watched) && time.Since(end) < kubeletRefresh {
		if !Sleep(ctx, min(max(kubeletPoll, window/12), max(time.Until(end), kubeletPoll/2))) {
			break
		}
		eachKubelet(kubeletsOf(watched), func(k *kubelet) { c.addReading(ctx, k) })
	}
	stop()

	// Read again, because pods come, go and restart meanwhile.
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

// dropStale leaves out the cached reading from before the window, if the rest cover half of it.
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
