package cluster

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// recentStart is how long after a pod's start, or an HPA's rescale, the plugin still looks for the cause.
const recentStart = 30 * time.Minute

func (r *Reading) startedRecently(pod *snapshot.Pod) bool {
	return pod.Phase == snapshot.Running && r.now().Sub(pod.StartedAt) < recentStart
}

// readRolloutHistory starts to read the ReplicaSets and scaling events that distinguish a rollout from a scale-up. It
// covers the Deployments that have new pods or, if withHistory is true, the Deployments of all the pods. It reads
// nothing if there are more than maxSingleReads Deployments, and reports whether it started any read. A failure adds no
// gap, because the checks simply do not name a cause that they do not know.
func (r *Reading) readRolloutHistory(ctx context.Context, pods []*snapshot.Pod, withHistory bool) bool {
	index := snapshot.NewIndex(r.Facts.WithoutPods())
	selectors := map[snapshot.Key]string{}
	for _, pod := range pods {
		w := pod.Workload()
		if w != nil && w.Kind == "Deployment" && (withHistory || r.startedRecently(pod)) {
			selector := "pod-template-hash=" + pod.Labels["pod-template-hash"]
			if known := index.Workload(w.In(pod.Namespace)); known != nil && withHistory {
				selector = known.Selector
			}
			selectors[snapshot.Key{Namespace: pod.Namespace, Name: w.Name}] = selector
		}
	}
	if len(selectors) > maxSingleReads {
		return false
	}
	for deployment, selector := range selectors {
		r.startOptional(ctx, func(ctx context.Context) {
			_ = r.readRevisions(ctx, Scope{Namespace: deployment.Namespace, LabelSelector: selector})
		})
		r.readScalingEvents(ctx, deployment)
	}
	return len(selectors) > 0
}

// readScalingEvents starts to read the ScalingReplicaSet events of a Deployment. It ignores any failure.
func (r *Reading) readScalingEvents(ctx context.Context, deployment snapshot.Key) {
	const scalingEventsOf = "involvedObject.kind=Deployment,reason=" + snapshot.ScalingReplicaSet +
		",involvedObject.name="
	scope := Scope{Namespace: deployment.Namespace, FieldSelector: scalingEventsOf + deployment.Name}
	r.startOptional(ctx, func(ctx context.Context) { _ = r.readEvents(ctx, scope, nil) })
}

// readRevisions lists ReplicaSets, and adds each to the snapshot as a revision of its Deployment.
func (r *Reading) readRevisions(ctx context.Context, scope Scope) error {
	replicaSets := resource{"apps", "v1", "replicasets", "ReplicaSet"}
	return listPages(ctx, r.Client, replicaSets, scope, func(page *appsv1.ReplicaSetList) error {
		r.Facts.Update(func(s *snapshot.Snapshot) {
			for i := range page.Items {
				s.Revisions = append(s.Revisions, convert.Revision(&page.Items[i].ObjectMeta))
			}
		})
		return nil
	})
}

func (r *Reading) justScaled(hpa *snapshot.HPA) bool {
	return hpa.Status != nil && r.now().Sub(hpa.Status.LastScaled) < recentStart
}
