package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// readPodView reads the pods that the query asks for, which it also returns, and all that explains their CPU.
func (c *Client) readPodView(
	ctx context.Context, req request.Request, hooks Hooks,
) (_ *snapshot.Snapshot, found snapshot.Found, err error) {
	q, err := c.locate(ctx, req.Query)
	if err != nil {
		return nil, found, err
	}
	ctx, r := c.Begin(ctx)
	defer r.Cancel()

	var autoscalers *autoscalers
	autoscalersRead := make(chan struct{})
	go func() {
		defer close(autoscalersRead)
		hpas, err := r.listHPAs(ctx, Scope{Namespace: q.Namespace})
		if err != nil {
			const what = "whether an HPA scales these pods"
			r.Facts.AddGap(GapFor(snapshot.TopicHPAs, what, "list horizontalpodautoscalers", err))
		}
		autoscalers = r.readTargets(ctx, q.Namespace, hpas, nil)
	}()

	if found, err = r.findPods(ctx, q); err != nil {
		return nil, found, err
	}
	pods, oneWorkload := found.Pods, len(found.Groups) == 1
	r.ReadNodesOf(ctx, pods)
	r.readNodeRoom(ctx, pods, req.ChangesSettings())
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
	if read := r.readTriggers(ctx, pods, req.Since > 0); !read && oneWorkload && len(scaling) == 0 {
		if only := found.Groups[0]; only.Kind == "Deployment" {
			r.readScalings(ctx, snapshot.Key{Namespace: only.Namespace, Name: only.Name})
		}
	}
	if slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return pod.VPA() != "" }) {
		r.readVPAs(ctx, q.Namespace, snapshot.TopicNamespacePolicy)
	}
	addPaused := func() { r.background.Go(func() { r.addPaused(ctx, q.Namespace, found) }) }
	if len(scaling) == 0 && slices.ContainsFunc(r.Facts.WithoutPods().Workloads, wasAutoscaled) {
		addPaused()
	}
	asked := question{found: found, pods: pods, readPolicy: func() {
		r.readNamespacePolicy(ctx, q.Namespace, pods, q.IsWhole())
		if len(scaling) < len(found.Groups) {
			addPaused()
		}
	}}
	if oneWorkload && !q.IsWhole() && !alwaysNeedsAdmissionData(req) {
		asked.needsAdmissionData = func(s *snapshot.Snapshot) bool { return hooks.NeedsAdmissionData(s, found) }
	}
	s, err := r.finishWith(ctx, asked, req, hooks)
	if err != nil {
		return nil, found, err
	}
	return s, found.WithRefused(q, s), nil
}

// listPods lists pods, and their usage in the background.
func (r *Reading) listPods(ctx context.Context, in Scope) ([]*snapshot.Pod, error) {
	// The metrics API has no other fields to select by.
	r.readPodMetrics(Scope{Namespace: in.Namespace, LabelSelector: in.LabelSelector})
	pods, err := r.listPodsOnly(ctx, in)
	if err != nil {
		return nil, err
	}
	for i, pod := range pods {
		pods[i] = r.Facts.AddPod(pod)
	}
	if in.FieldSelector == "" {
		r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedPods, Namespace: in.Namespace, Selector: in.LabelSelector})
	}
	return pods, nil
}

func (c *Client) listPodsOnly(ctx context.Context, in Scope) ([]*snapshot.Pod, error) {
	var pods []*snapshot.Pod
	err := listItems(ctx, c, PodsAPI, in, unreadOfPod, func(pod *corev1.Pod) {
		if pods = append(pods, convert.Pod(pod)); len(pods) > 1 {
			pods[len(pods)-1].ShareWith(pods[len(pods)-2])
		}
		if len(pods)%1000 == 0 {
			c.progress(fmt.Sprintf("Reading pods: %d so far", len(pods)))
		}
	})
	return pods, err
}
