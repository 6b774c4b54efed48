package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ReadPods reads the pods that the query asks for, which it also returns, and all that explains their CPU.
func (c *Client) ReadPods(
	ctx context.Context, q snapshot.Query, options Options,
) (*snapshot.Snapshot, []*snapshot.Pod, error) {
	ctx, r := c.begin(ctx)
	defer r.cancel()

	var autoscalers *autoscalers
	autoscalersRead := make(chan struct{})
	go func() {
		defer close(autoscalersRead)
		hpas, err := r.listHPAs(ctx, q.Namespace)
		if err != nil {
			const what = "whether an HPA scales these pods"
			r.facts.AddGap(gapFor(snapshot.TopicHPAs, what, "list horizontalpodautoscalers", err))
		}
		autoscalers = r.readTargets(ctx, q.Namespace, hpas, nil)
	}()

	pods, err := r.findPods(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	r.readNodesOf(ctx, pods)
	r.readKubelets(ctx, pods, options.Kubelets)
	r.readNodeRoom(ctx, pods, options.NodeRoom)

	<-autoscalersRead
	r.readCustomTargets(ctx, autoscalers, func(hpa *snapshot.HPA) bool { return mayScale(hpa, pods) })
	scaling := autoscalers.selecting(pods)
	r.readBesideHPAs(ctx, q.Namespace, scaling)
	r.readAroundHPAs(ctx, q.Namespace, autoscalers, scaling)
	r.readWorkloadsOf(ctx, pods)
	r.readTriggers(ctx, pods, options.Past)
	s, err := r.finish(ctx)
	return s, pods, err
}

func (r *reading) findPods(ctx context.Context, q snapshot.Query) ([]*snapshot.Pod, error) {
	if len(q.Targets) == 0 {
		pods, err := r.listPods(ctx, scope{q.Namespace, q.Labels.String(), q.Fields.String()})
		if err != nil {
			return nil, r.essential("pods", err)
		}
		return pods, nil
	}
	found := make([][]*snapshot.Pod, len(q.Targets))
	failures := make([]error, len(q.Targets))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, target := range q.Targets {
		group.Go(func() error {
			if target.Type == "" {
				found[i], failures[i] = r.getPod(ctx, q.Namespace, target.Name)
			} else {
				found[i], failures[i] = r.listWorkloadPods(ctx, q.Namespace, target)
			}
			return nil
		})
	}
	_ = group.Wait() // failures has the errors, so that the first one named is reported
	unique := map[snapshot.Key]*snapshot.Pod{}
	for i, pods := range found {
		if failures[i] != nil {
			return nil, failures[i]
		}
		for _, pod := range pods {
			unique[pod.Key] = pod
		}
	}
	return slices.SortedFunc(maps.Values(unique), func(a, b *snapshot.Pod) int { return a.Compare(b.Key) }), nil
}

func (r *reading) getPod(ctx context.Context, namespace, name string) ([]*snapshot.Pod, error) {
	r.readPodMetrics(scope{namespace: namespace, fields: "metadata.name=" + name})
	pod, err := get[corev1.Pod](ctx, r.Client, podsAPI.path(namespace, name), nil, podsAPI.kind)
	if apierrors.IsNotFound(err) {
		others, _ := r.listPodsOnly(ctx, scope{namespace: namespace}) // only for a suggestion
		return nil, snapshot.PodNotFound(namespace, name, others)
	} else if err != nil {
		return nil, r.essential(fmt.Sprintf("pod %q", name), err)
	}
	return []*snapshot.Pod{r.facts.AddPod(convert.Pod(pod))}, nil
}

func (r *reading) listWorkloadPods(
	ctx context.Context, namespace string, target snapshot.Target,
) ([]*snapshot.Pod, error) {
	w, err := r.findWorkload(ctx, namespace, target)
	if err != nil {
		return nil, err
	}
	r.facts.AddWorkload(w)
	pods, err := r.listPods(ctx, scope{namespace: namespace, labels: w.Selector})
	if err != nil {
		return nil, r.essential("pods", err)
	}
	if w.Selector == "" {
		return slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return !pod.OwnedBy(w.Ref) }), nil
	}
	own, _ := snapshot.SplitByOwner(pods, w.Ref)
	return own, nil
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
