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
	// secondReadingTimeout allows for cAdvisor, which reads a busy container again after earliestRefresh to twice that.
	secondReadingTimeout = 25 * time.Second
	earliestRefresh      = 10 * time.Second
	// A page is asked for again after a pause, which is longer where many kubelets would be asked at once.
	shortestPause, usualPause, longestPause = 200 * time.Millisecond, 2 * time.Second, 4 * time.Second
)

// readSecond waits until cAdvisor has read the pods' cgroups again, and leaves a gap for those that it has not. It
// reports whether it waited.
func (p *presentReading) readSecond(ctx context.Context, pods []*snapshot.Pod) (waited bool) {
	gap := snapshot.Gap{Topic: snapshot.TopicSecondReading, What: "present throttling"}
	if remedy := remedyInPlaceOfWaiting(p.req); remedy != "" {
		gap.Why, gap.Next = "that takes a second reading of the counters", remedy
		p.Facts.AddGap(gap)
		return false
	}
	p.preview(ctx)
	kubelets, pause := kubeletsOf(pods), usualPause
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
	if stale := slices.DeleteFunc(kubelets, func(k *kubelet) bool { return allRefreshed(k.pods) }); len(stale) > 0 {
		gap.Nodes = nodeNames(podsOf(stale))
		gap.Why = "the kubelet gave no second reading of its counters within " + words.Duration(secondReadingTimeout)
		gap.Next = "Try again, or measure for longer with --sample=1m."
		p.Facts.AddGap(gap)
	}
	return true
}

// untilRefresh is the least time until cAdvisor can have read all of the pods again. The node's clock may be off, so
// it is kept within what cAdvisor allows.
func (c *Client) untilRefresh(pods []*snapshot.Pod) time.Duration {
	pause := shortestPause
	for _, pod := range pods {
		for _, cgroup := range pod.Cgroups() {
			pause = max(pause, cgroup.Counters[0].Time.Add(earliestRefresh).Sub(c.now()))
		}
	}
	return min(pause, earliestRefresh)
}

// allRefreshed passes over a reading without a time, which cannot be told from a later one.
func allRefreshed(pods []*snapshot.Pod) bool {
	readOnce := func(g *snapshot.Cgroup) bool { return len(g.Counters) < 2 && !g.Counters[0].Time.IsZero() }
	stale := func(pod *snapshot.Pod) bool { return slices.ContainsFunc(pod.Cgroups(), readOnce) }
	return !slices.ContainsFunc(pods, stale)
}

// remedyInPlaceOfWaiting says how the user gets a second reading if this run does not wait for one. It is empty if the
// run waits.
func remedyInPlaceOfWaiting(req request.Request) string {
	// A watch compares each frame's counters with those of the frames before, unless these are too old for that.
	hasEarlierFrame := req.Repeated && req.Watch <= snapshot.PresentWindow/2
	switch {
	case req.Sample > 0:
		return "Measure for longer with --sample."
	case hasEarlierFrame, req.Watch > 0 && !req.Wait:
		return "A later frame will have it."
	case !req.Wait:
		return "Leave out --wait=false."
	}
	return ""
}
