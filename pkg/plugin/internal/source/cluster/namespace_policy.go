package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

var (
	limitRangesAPI = resource{"", "v1", "limitranges", "LimitRange"}
	quotasAPI      = resource{"", "v1", "resourcequotas", "ResourceQuota"}
)

// readNamespacePolicy starts the reads that only advice needs, or a pod that is not made.
func (r *Reading) readNamespacePolicy(ctx context.Context, namespace string, pods []*snapshot.Pod, whole bool) {
	r.briefly(ctx, func(ctx context.Context) { r.readLimitRanges(ctx, namespace) })
	r.briefly(ctx, func(ctx context.Context) { r.readQuotas(ctx, namespace) })
	r.readVPAs(ctx, namespace, snapshot.TopicNamespacePolicy)
	r.readResizes(ctx, namespace, pods, len(snapshot.Gather(nil, pods).Groups) == 1)
	r.background.Go(func() {
		r.workloadReads.Wait() // before the deadline starts
		r.briefly(ctx, func(ctx context.Context) {
			r.readTemplatesElsewhere(ctx, pods)
			r.readFailuresToCreate(ctx, namespace, whole)
		})
	})
}

func (r *Reading) readLimitRanges(ctx context.Context, namespace string) {
	var all []*snapshot.LimitRange
	err := List(ctx, r.Client, limitRangesAPI, Scope{Namespace: namespace}, func(page *corev1.LimitRangeList) error {
		for i := range page.Items {
			all = append(all, convert.LimitRange(&page.Items[i]))
		}
		return nil
	})
	if err != nil {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, "what LimitRanges allow", "list limitranges", err))
		return
	}
	r.Facts.Update(func(s *snapshot.Snapshot) { s.LimitRanges = all })
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedLimitRanges, Namespace: namespace})
}

func (r *Reading) readQuotas(ctx context.Context, namespace string) {
	var all []*snapshot.Quota
	err := List(ctx, r.Client, quotasAPI, Scope{Namespace: namespace}, func(page *corev1.ResourceQuotaList) error {
		for i := range page.Items {
			all = append(all, convert.Quota(&page.Items[i]))
		}
		return nil
	})
	if err != nil {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, "what quotas allow", "list resourcequotas", err))
		return
	}
	r.Facts.Update(func(s *snapshot.Snapshot) { s.Quotas = all })
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedQuotas, Namespace: namespace})
}

// readResizes is for a pod whose spec has changed, and that does not itself say how.
func (r *Reading) readResizes(ctx context.Context, namespace string, pods []*snapshot.Pod, oneWorkload bool) {
	isPlain := func(pod *snapshot.Pod) bool { return pod.Generation <= 1 || pod.Resized != nil }
	r.readPodEvents(ctx, podEvents{
		namespace: namespace, reason: snapshot.ResizeCompleted,
		pods: slices.DeleteFunc(slices.Clone(pods), isPlain), oneWorkload: oneWorkload,
		topic: snapshot.TopicNamespacePolicy, what: "whether a pod was resized",
	})
}

// readFailuresToCreate is for the kinds that keep no condition. For a whole namespace it is also the only way to
// the workloads that have no pod at all.
func (r *Reading) readFailuresToCreate(ctx context.Context, namespace string, whole bool) {
	leavesOnlyEvents := func(w *snapshot.Workload) bool {
		return w.LacksPods() && w.Rollout.Refused == nil && w.Kind != "Deployment"
	}
	lacking := slices.DeleteFunc(r.Facts.WithoutPods().Workloads, func(w *snapshot.Workload) bool {
		return !leavesOnlyEvents(w)
	})
	if !whole && len(lacking) == 0 {
		return
	}
	in := Scope{Namespace: namespace, FieldSelector: "reason=" + snapshot.FailedCreate}
	if !whole && len(lacking) == 1 && lacking[0].CreatesItsPods() {
		in.FieldSelector += ",involvedObject.name=" + lacking[0].Name
	}
	var refused []snapshot.Object
	err := r.readEvents(ctx, in,
		func(e snapshot.Event) bool {
			refused = append(refused, snapshot.Object{Namespace: e.Namespace, Ref: e.Workload()})
			return true
		})
	if err != nil && !apierrors.IsNotFound(err) {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, "whether pods are being refused", "list events", err))
	}
	if whole {
		r.readEach(ctx, refused, parallelReads)
	}
}
