package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// readPodMetrics starts to read the pods' usage from the metrics API. It uses a list even for one pod, because a 404
// from a get could mean either that the pod has no sample or that the cluster has no metrics API.
func (r *Reading) readPodMetrics(scope Scope) {
	r.startMetrics(func(ctx context.Context) { r.addPodMetrics(ctx, scope) })
}

// addPodMetrics adds the pods' usage to the snapshot, or else a gap.
func (r *Reading) addPodMetrics(ctx context.Context, scope Scope) {
	err := r.listPodMetrics(ctx, scope)
	r.addUsageGap(err)
	if err == nil && scope.FieldSelector == "" {
		r.Facts.AddComplete(snapshot.List{
			Of: snapshot.ListedPodMetrics, Namespace: scope.Namespace, Selector: scope.LabelSelector,
		})
	}
}

// maxSingleSamples is how many pods' metrics are read one by one before a cluster-wide list is used instead. It is
// about twice the pods of a full node.
const maxSingleSamples = 250

// ReadUsageOf starts to read the usage of the pods from the metrics API, in the background. It is for pods that no
// label selector describes, such as the pods of a node, because the metrics API cannot select by node. It makes a
// request for each pod, so that the cost depends on the node's size and not on the cluster's.
func (r *Reading) ReadUsageOf(pods []*snapshot.Pod) {
	if len(pods) > maxSingleSamples {
		r.readPodMetrics(Scope{})
		return
	}
	var group errgroup.Group
	group.SetLimit(parallelReads)
	r.startMetrics(func(ctx context.Context) {
		for _, pod := range pods {
			group.Go(func() error {
				scope := Scope{Namespace: pod.Namespace, FieldSelector: "metadata.name=" + pod.Name}
				return r.listPodMetrics(ctx, scope)
			})
		}
		r.addUsageGap(group.Wait())
	})
}

func (r *Reading) listPodMetrics(ctx context.Context, scope Scope) error {
	previous := &snapshot.Pod{}
	return r.inServedVersion(podMetricsAPI, func(api resource) error {
		return listItems(ctx, r.Client, api, scope, nil, func(m *metricsv1beta1.PodMetrics) {
			pod := convert.PodMetrics(m)
			pod.DeduplicateWith(previous)
			previous = pod
			r.Facts.AddPod(pod)
		})
	})
}

// inServedVersion calls read with v1beta1 of the metrics API, which the HPA controller uses. If that version is not
// served, it tries v1, which has the same fields.
func (r *Reading) inServedVersion(api resource, read func(resource) error) error {
	err := read(api)
	if !apierrors.IsNotFound(err) {
		return err
	}
	api.version = "v1"
	if err = read(api); err == nil && api.plural == podMetricsAPI.plural {
		r.Facts.Update(func(s *snapshot.Snapshot) { s.MetricsOnlyV1 = true })
	}
	return err
}

func (r *Reading) addUsageGap(err error) {
	if err != nil {
		r.Facts.AddGap(metricsGap(snapshot.TopicUsage, "CPU usage", "list "+podMetricsAPI.String(), err))
	}
}

// metricsGap is like GapFor, but explains the failures that mean the metrics API is missing or down.
func metricsGap(topic snapshot.Topic, what, permission string, err error) snapshot.Gap {
	gap := GapFor(topic, what, permission, err)
	switch {
	case apierrors.IsNotFound(err):
		gap.Why = "the cluster has no metrics API"
		gap.Outage = true
		gap.Next = "Install metrics-server: https://github.com/kubernetes-sigs/metrics-server"
	case apierrors.IsServiceUnavailable(err), apierrors.IsInternalError(err), timedOut(err):
		gap.Why = "the metrics API is failing: " + gap.Why
		gap.Outage = apierrors.IsServiceUnavailable(err)
		gap.Next = "See why: kubectl describe apiservice v1beta1.metrics.k8s.io"
	}
	return gap
}
