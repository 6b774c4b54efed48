package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// earliestRefresh is the shortest time after which cAdvisor refreshes a busy container. It can take twice as long.
	earliestRefresh = 10 * time.Second
	// secondReadingTimeout is how long to wait for that refresh.
	secondReadingTimeout = 25 * time.Second

	// shortestPause is the least time before the first poll of a kubelet.
	shortestPause = 200 * time.Millisecond
	// usualPause is the time between further polls. longestPause replaces it if many kubelets are polled.
	usualPause   = 2 * time.Second
	longestPause = 4 * time.Second
)

// readSecond polls the kubelets until cAdvisor has refreshed the pods' counters, and adds a gap for the pods that get
// no second reading. It reports whether it waited.
func (p *presentReading) readSecond(ctx context.Context, pods []*snapshot.Pod) (waited bool) {
	gap := snapshot.Gap{Topic: snapshot.TopicSecondReading, What: "present throttling"}
	if remedy := remedyInPlaceOfWaiting(p.req); remedy != "" {
		gap.Why, gap.Next = "that needs a second reading of the counters", remedy
		p.Facts.AddGap(gap)
		return false
	}
	p.preview(ctx)
	kubelets := kubeletsOf(pods)
	pause := usualPause
	if len(kubelets) > maxSingleReads {
		pause = longestPause
	}
	p.progress("Waiting up to " + words.Duration(secondReadingTimeout) +
		" for the kubelet's next reading (--wait=false skips this)")
	ctx, cancel := context.WithTimeout(ctx, secondReadingTimeout)
	defer cancel()
	var polls sync.WaitGroup
	slots := make(chan struct{}, parallelReads)
	for _, k := range kubelets {
		polls.Go(func() {
			for next := p.untilRefresh(k.pods); !allRefreshed(k.pods) && Sleep(ctx, next); next = pause {
				slots <- struct{}{}
				p.addReading(ctx, k)
				<-slots
			}
		})
	}
	polls.Wait()
	stale := slices.DeleteFunc(kubelets, func(k *kubelet) bool { return allRefreshed(k.pods) })
	if len(stale) > 0 {
		gap.Nodes = nodeNames(podsOf(stale))
		gap.Why = "the kubelet gave no second reading of its counters within " + words.Duration(secondReadingTimeout)
		gap.Next = "Try again, or measure for longer with --sample=1m."
		p.Facts.AddGap(gap)
	}
	return true
}

// untilRefresh returns the shortest time after which cAdvisor can have refreshed all of the pods. The result is at most
// earliestRefresh, because the node's clock may be off.
func (c *Client) untilRefresh(pods []*snapshot.Pod) time.Duration {
	pause := shortestPause
	for _, pod := range pods {
		for _, cgroup := range pod.Cgroups() {
			pause = max(pause, cgroup.Counters[0].Time.Add(earliestRefresh).Sub(c.now()))
		}
	}
	return min(pause, earliestRefresh)
}

// allRefreshed reports whether each cgroup of the pods has a second reading. It ignores a cgroup whose reading has no
// timestamp, because a later reading could not be recognized as new.
func allRefreshed(pods []*snapshot.Pod) bool {
	readOnce := func(g *snapshot.Cgroup) bool { return len(g.Counters) < 2 && !g.Counters[0].Time.IsZero() }
	stale := func(pod *snapshot.Pod) bool { return slices.ContainsFunc(pod.Cgroups(), readOnce) }
	return !slices.ContainsFunc(pods, stale)
}

// remedyInPlaceOfWaiting returns the advice on how to get a second reading, if this run does not wait for one. It
// returns an empty string if the run waits.
func remedyInPlaceOfWaiting(req request.Request) string {
	// A watch compares each frame's counters with those of earlier frames, unless the frames are too far apart.
	hasEarlierFrame := req.Repeated && req.Watch <= snapshot.PresentWindow/2
	switch {
	case req.Sample > 0:
		return "Measure for longer with --sample."
	case hasEarlierFrame, req.Watch > 0 && !req.Wait:
		return "A later refresh will show it."
	case !req.Wait:
		return "Leave out --wait=false."
	}
	return ""
}
