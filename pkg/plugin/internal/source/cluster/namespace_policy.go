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

// readNamespacePolicy starts the reads that are needed only to give advice, or to explain why a pod is not created:
// LimitRanges, ResourceQuotas, VPAs, resize events, further pod templates and FailedCreate events. wholeNamespace is
// true if the user asked about all pods of a namespace or of the cluster.
func (r *Reading) readNamespacePolicy(
	ctx context.Context, namespace string, pods []*snapshot.Pod, wholeNamespace bool,
) {
	r.startOptional(ctx, func(ctx context.Context) { r.readLimitRanges(ctx, namespace) })
	r.startOptional(ctx, func(ctx context.Context) { r.readQuotas(ctx, namespace) })
	r.readVPAs(ctx, namespace, snapshot.TopicNamespacePolicy)
	r.readResizes(ctx, namespace, pods, len(snapshot.GroupPods(nil, pods).Groups) == 1)
	r.background.Go(func() {
		r.workloadReads.Wait() // Wait here, so that the wait does not count against the timeout below.
		r.startOptional(ctx, func(ctx context.Context) {
			r.readOtherTemplates(ctx, pods)
			r.readFailedCreateEvents(ctx, namespace, wholeNamespace)
		})
	})
}

func (r *Reading) readLimitRanges(ctx context.Context, namespace string) {
	var all []*snapshot.LimitRange
	scope := Scope{Namespace: namespace}
	err := listPages(ctx, r.Client, limitRangesAPI, scope, func(page *corev1.LimitRangeList) error {
		for i := range page.Items {
			all = append(all, convert.LimitRange(&page.Items[i]))
		}
		return nil
	})
	if err != nil {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, "what LimitRanges allow", "list limitranges", err))
		return
	}
	r.Facts.Update(func(s *snapshot.Snapshot) { s.LimitRanges = append(s.LimitRanges, all...) })
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedLimitRanges, Namespace: namespace})
}

func (r *Reading) readQuotas(ctx context.Context, namespace string) {
	var all []*snapshot.Quota
	scope := Scope{Namespace: namespace}
	err := listPages(ctx, r.Client, quotasAPI, scope, func(page *corev1.ResourceQuotaList) error {
		for i := range page.Items {
			all = append(all, convert.Quota(&page.Items[i]))
		}
		return nil
	})
	if err != nil {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, "what quotas allow", "list resourcequotas", err))
		return
	}
	r.Facts.Update(func(s *snapshot.Snapshot) { s.Quotas = append(s.Quotas, all...) })
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedQuotas, Namespace: namespace})
}

// readResizes starts to read the resize events of the pods whose spec has changed, unless the pod itself records the
// resize.
func (r *Reading) readResizes(ctx context.Context, namespace string, pods []*snapshot.Pod, oneWorkload bool) {
	needsNoEvents := func(pod *snapshot.Pod) bool { return pod.Generation <= 1 || pod.Resized != nil }
	r.readPodEvents(ctx, podEventQuery{
		namespace: namespace, reason: snapshot.ResizeCompleted,
		pods: slices.DeleteFunc(slices.Clone(pods), needsNoEvents), oneWorkload: oneWorkload,
		topic: snapshot.TopicNamespacePolicy, what: "whether a pod was resized",
	})
}

// readFailedCreateEvents reads the FailedCreate events of workloads that lack pods and have no status condition that
// says why. For a whole namespace, these events are also the only way to find the workloads that have no pod at all.
func (r *Reading) readFailedCreateEvents(ctx context.Context, namespace string, wholeNamespace bool) {
	needsEvents := func(w *snapshot.Workload) bool {
		return w.LacksPods() && w.Rollout.Refused == nil && w.Kind != "Deployment"
	}
	lacking := slices.DeleteFunc(r.Facts.WithoutPods().Workloads, func(w *snapshot.Workload) bool {
		return !needsEvents(w)
	})
	if !wholeNamespace && len(lacking) == 0 {
		return
	}
	scope := Scope{Namespace: namespace, FieldSelector: "reason=" + snapshot.FailedCreate}
	if !wholeNamespace && len(lacking) == 1 && lacking[0].CreatesItsPods() {
		scope.FieldSelector += ",involvedObject.name=" + lacking[0].Name
	}
	var failing []snapshot.Object
	err := r.readEvents(ctx, scope, func(e snapshot.Event) bool {
		failing = append(failing, snapshot.Object{Namespace: e.Namespace, Ref: e.Workload()})
		return true
	})
	if err != nil && !apierrors.IsNotFound(err) {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, "whether pods are being refused", "list events", err))
	}
	if wholeNamespace {
		r.getWorkloads(ctx, failing, parallelReads)
	}
}
