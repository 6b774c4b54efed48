package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// ReadPods reads the pods that the query asks for, which it also returns, and all that explains their CPU.
func (c *Client) ReadPods(
	ctx context.Context, q snapshot.Query, options Options,
) (_ *snapshot.Snapshot, found snapshot.Found, err error) {
	if q, err = c.locate(ctx, q); err != nil {
		return nil, found, err
	}
	ctx, r := c.begin(ctx)
	defer r.cancel()

	var autoscalers *autoscalers
	autoscalersRead := make(chan struct{})
	go func() {
		defer close(autoscalersRead)
		hpas, err := r.listHPAs(ctx, scope{namespace: q.Namespace})
		if err != nil {
			const what = "whether an HPA scales these pods"
			r.facts.AddGap(gapFor(snapshot.TopicHPAs, what, "list horizontalpodautoscalers", err))
		}
		autoscalers = r.readTargets(ctx, q.Namespace, hpas, nil)
	}()

	if found, err = r.findPods(ctx, q); err != nil {
		return nil, found, err
	}
	pods, oneWorkload := found.Pods, len(found.Groups) == 1
	r.readNodesOf(ctx, pods)
	r.readNodeRoom(ctx, pods, options.NodeRoom)
	r.readProbeFailures(ctx, q.Namespace, pods, oneWorkload)
	r.readNodeAutoscaling(ctx, q.Namespace, pods, oneWorkload)

	<-autoscalersRead
	r.readCustomTargets(ctx, autoscalers, func(hpa *snapshot.HPA) bool {
		return mayScale(hpa, pods) || found.Scales(hpa)
	})
	scaling := autoscalers.concerning(found)
	r.readBesideHPAs(ctx, q.Namespace, scaling)
	r.readAroundHPAs(ctx, q.Namespace, autoscalers, scaling)
	r.readWorkloadsOf(ctx, q.Namespace, pods)
	// Without an HPA, only a Deployment's own events tell of a change in its count.
	if read := r.readTriggers(ctx, pods, options.Past); !read && oneWorkload && len(scaling) == 0 {
		if only := found.Groups[0]; only.Kind == "Deployment" {
			r.readScalings(ctx, snapshot.Key{Namespace: only.Namespace, Name: only.Name})
		}
	}
	if slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return pod.VPA() != "" }) {
		r.readVPAs(ctx, q.Namespace, snapshot.TopicSurroundings)
	}
	addPaused := func() { r.background.Go(func() { r.addPaused(ctx, q.Namespace, found) }) }
	if len(scaling) == 0 && slices.ContainsFunc(r.facts.WithoutPods().Workloads, wasAutoscaled) {
		addPaused()
	}
	asked := question{found: found, pods: pods, surround: func() {
		r.readSurroundings(ctx, q.Namespace, pods, q.IsWhole())
		if len(scaling) < len(found.Groups) {
			addPaused()
		}
	}}
	if oneWorkload && !q.IsWhole() && options.Troubled != nil {
		asked.troubled = func(s *snapshot.Snapshot) bool { return options.Troubled(s, found, nil) }
	}
	s, err := r.finishWith(ctx, asked, options.Present)
	if err != nil {
		return nil, found, err
	}
	return s, found.WithRefused(q, s), nil
}

// listPods lists pods, and their usage in the background.
func (r *reading) listPods(ctx context.Context, in scope) ([]*snapshot.Pod, error) {
	// The metrics API has no other fields to select by.
	r.readPodMetrics(scope{namespace: in.namespace, labels: in.labels})
	pods, err := r.listPodsOnly(ctx, in)
	if err != nil {
		return nil, err
	}
	for i, pod := range pods {
		pods[i] = r.facts.AddPod(pod)
	}
	if in.fields == "" {
		r.facts.AddComplete(snapshot.List{Of: snapshot.ListedPods, Namespace: in.namespace, Selector: in.labels})
	}
	return pods, nil
}

func (c *Client) listPodsOnly(ctx context.Context, in scope) ([]*snapshot.Pod, error) {
	var pods []*snapshot.Pod
	err := listItems(ctx, c, podsAPI, in, unreadOfPod, func(pod *corev1.Pod) {
		if pods = append(pods, convert.Pod(pod)); len(pods) > 1 {
			pods[len(pods)-1].ShareWith(pods[len(pods)-2])
		}
		if len(pods)%1000 == 0 {
			c.progress(fmt.Sprintf("Reading pods: %d so far", len(pods)))
		}
	})
	return pods, err
}
