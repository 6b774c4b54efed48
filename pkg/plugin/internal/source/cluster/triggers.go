package cluster

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// recentStart is how long after a pod's start its cause is worth reading.
const recentStart = 30 * time.Minute

func (r *Reading) startedRecently(pod *snapshot.Pod) bool {
	return pod.Phase == snapshot.Running && r.now().Sub(pod.StartedAt) < recentStart
}

// readTriggers reads what tells a rollout from a scale-up: for a few Deployments with new pods, or with past for
// any few. It leaves no gap, because a finding names only a cause that it knows.
func (r *Reading) readTriggers(ctx context.Context, pods []*snapshot.Pod, past bool) (read bool) {
	index := snapshot.NewIndex(r.Facts.WithoutPods())
	selectors := map[snapshot.Key]string{}
	for _, pod := range pods {
		if w := pod.Workload(); w != nil && w.Kind == "Deployment" && (past || r.startedRecently(pod)) {
			selector := "pod-template-hash=" + pod.Labels["pod-template-hash"]
			if known := index.Workload(w.In(pod.Namespace)); known != nil && past {
				selector = known.Selector
			}
			selectors[snapshot.Key{Namespace: pod.Namespace, Name: w.Name}] = selector
		}
	}
	if len(selectors) > maxSingleReads {
		return false
	}
	for deployment, selector := range selectors {
		r.briefly(ctx, func(ctx context.Context) {
			_ = r.readRevisions(ctx, Scope{Namespace: deployment.Namespace, LabelSelector: selector})
		})
		r.readScalings(ctx, deployment)
	}
	return len(selectors) > 0
}

func (r *Reading) readScalings(ctx context.Context, deployment snapshot.Key) {
	const scalingEventsOf = "involvedObject.kind=Deployment,reason=" + snapshot.ScalingReplicaSet +
		",involvedObject.name="
	r.briefly(ctx, func(ctx context.Context) {
		_ = r.readEvents(ctx, Scope{Namespace: deployment.Namespace, FieldSelector: scalingEventsOf + deployment.Name}, nil)
	})
}

func (r *Reading) readRevisions(ctx context.Context, in Scope) error {
	replicaSets := resource{"apps", "v1", "replicasets", "ReplicaSet"}
	return List(ctx, r.Client, replicaSets, in, func(page *appsv1.ReplicaSetList) error {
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
