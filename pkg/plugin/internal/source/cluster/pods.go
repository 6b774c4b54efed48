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

// readPodView reads the pods that the query selects, and everything that explains their CPU usage. It returns the
// snapshot and the selected pods.
func (c *Client) readPodView(
	ctx context.Context, req request.Request, hooks Hooks,
) (_ *snapshot.Snapshot, found snapshot.Found, err error) {
	q, err := c.resolveNamespaces(ctx, req.Query)
	if err != nil {
		return nil, found, err
	}
	ctx, r := c.StartReading(ctx)
	defer r.Cancel()

	var targets *hpaTargets
	var hpasErr error
	targetsRead := make(chan struct{})
	go func() {
		defer close(targetsRead)
		var hpas []*snapshot.HPA
		hpas, hpasErr = r.listHPAs(ctx, Scope{Namespace: q.Namespace})
		r.addHPAsGap(hpasErr)
		targets = r.readTargets(ctx, q.Namespace, hpas, nil)
	}()

	if found, err = r.findPods(ctx, q); err != nil {
		return nil, found, err
	}
	if req.TunesMany(found) {
		<-targetsRead
		req.Query = q
		s, err := r.finishForTuning(ctx, req, found, targets, hpasErr == nil)
		return s, found, err
	}
	pods := found.Pods
	oneWorkload := len(found.Groups) == 1
	r.ReadNodesOf(ctx, pods)
	r.readNodeHeadroom(ctx, pods, req.ChangesSettings())
	r.readProbeFailures(ctx, q.Namespace, pods, oneWorkload)
	r.readNodeAutoscaling(ctx, q.Namespace, pods, oneWorkload)

	<-targetsRead
	r.readCustomTargets(ctx, targets, func(hpa *snapshot.HPA) bool {
		return mayScale(hpa, pods) || found.Scales(hpa)
	})
	relevantHPAs := targets.relevantHPAs(found)
	r.startHPAReads(ctx, q.Namespace, relevantHPAs)
	r.addHPAsWithPods(ctx, q.Namespace, targets, relevantHPAs)
	if req.SavePath != "" && q.IsWhole() && hpasErr == nil {
		// With every workload and HPA, manifests can later be compared with the saved snapshot.
		r.addAllHPAs(q.Namespace, targets.hpas, r.readScaledObjects(ctx, q.Namespace))
		r.addWorkloads(ctx, NamespaceQuery{Namespace: q.Namespace, AllWorkloads: true}, targets.hpas, pods)
	}
	r.readWorkloadsOf(ctx, q.Namespace, pods)
	readsScalingEvents := r.readRolloutHistory(ctx, pods, req.Window.IsSet())
	// Without an HPA, only a Deployment's own events show that its replica count changed.
	if !readsScalingEvents && oneWorkload && len(relevantHPAs) == 0 {
		if only := found.Groups[0]; only.Kind == "Deployment" {
			r.readScalingEvents(ctx, snapshot.Key{Namespace: only.Namespace, Name: only.Name})
		}
	}
	if slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return pod.VPA() != "" }) {
		r.readVPAs(ctx, q.Namespace, snapshot.TopicNamespacePolicy)
	}
	addPaused := func() { r.background.Go(func() { r.addPausedHPAs(ctx, q.Namespace, found) }) }
	if len(relevantHPAs) == 0 && slices.ContainsFunc(r.Facts.WithoutPods().Workloads, wasAutoscaled) {
		addPaused()
	}
	subject := readSubject{found: found, pods: pods, readPolicy: func() {
		r.readNamespacePolicy(ctx, q.Namespace, pods, q.IsWhole())
		if len(relevantHPAs) < len(found.Groups) {
			addPaused()
		}
	}}
	if oneWorkload && !q.IsWhole() && !alwaysNeedsNamespacePolicy(req) {
		subject.needsNamespacePolicy = func(s *snapshot.Snapshot) bool { return hooks.NeedsNamespacePolicy(s, found) }
	}
	s, err := r.finishWithPresent(ctx, subject, req, hooks)
	if err != nil {
		return nil, found, err
	}
	return s, found.WithRefused(q, s), nil
}

// listPods lists pods and adds them to the snapshot. It also starts to read their usage in the background.
func (r *Reading) listPods(ctx context.Context, scope Scope) ([]*snapshot.Pod, error) {
	// The field selector is left out, because the metrics API cannot select by a pod's spec or status.
	r.readPodMetrics(Scope{Namespace: scope.Namespace, LabelSelector: scope.LabelSelector})
	return r.addPods(ctx, scope)
}

// addPods lists pods and adds them to the snapshot, without their usage.
func (r *Reading) addPods(ctx context.Context, scope Scope) ([]*snapshot.Pod, error) {
	pods, err := r.listPodsOnly(ctx, scope)
	if err != nil {
		return nil, err
	}
	for i, pod := range pods {
		pods[i] = r.Facts.AddPod(pod)
	}
	if scope.FieldSelector == "" {
		listed := snapshot.List{Of: snapshot.ListedPods, Namespace: scope.Namespace, Selector: scope.LabelSelector}
		r.Facts.AddComplete(listed)
	}
	return pods, nil
}

// podsPerProgressMessage is how many pods of a list are read between two progress messages.
const podsPerProgressMessage = 1000

// listPodsOnly lists pods without reading their usage, and without adding them to a snapshot.
func (c *Client) listPodsOnly(ctx context.Context, scope Scope) ([]*snapshot.Pod, error) {
	var pods []*snapshot.Pod
	err := listItems(ctx, c, podsAPI, scope, skippedPodFields, func(pod *corev1.Pod) {
		pods = append(pods, convert.Pod(pod))
		if len(pods) > 1 {
			pods[len(pods)-1].DeduplicateWith(pods[len(pods)-2])
		}
		if len(pods)%podsPerProgressMessage == 0 {
			c.progress(fmt.Sprintf("Reading pods: %d so far", len(pods)))
		}
	})
	return pods, err
}

// ListPodPages lists pods with all of their fields, and calls visit with one page at a time. It is for callers that
// need what a snapshot does not keep, such as a container's command line or ports.
func (c *Client) ListPodPages(ctx context.Context, scope Scope, visit func(*corev1.PodList) error) error {
	return listPages(ctx, c, podsAPI, scope, visit)
}
