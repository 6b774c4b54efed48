package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// readPodMetrics always lists, even for one pod: a 404 from a get could mean no sample or no API.
func (r *Reading) readPodMetrics(in Scope) {
	r.startMetrics(func(ctx context.Context) {
		err := r.listPodMetrics(ctx, in)
		r.noteUsageGap(err)
		if err == nil && in.FieldSelector == "" {
			listed := snapshot.List{Of: snapshot.ListedPodMetrics, Namespace: in.Namespace, Selector: in.LabelSelector}
			r.Facts.AddComplete(listed)
		}
	})
}

// maxSingleSamples is about twice the pods of a full node.
const maxSingleSamples = 250

// ReadUsageOf reads the samples of pods that no selector describes, such as a node's: the metrics API cannot
// select by node. A call for each pod is bounded by the node's size, where a list would grow with the cluster.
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
				return r.listPodMetrics(ctx, Scope{Namespace: pod.Namespace, FieldSelector: "metadata.name=" + pod.Name})
			})
		}
		r.noteUsageGap(group.Wait())
	})
}

func (r *Reading) listPodMetrics(ctx context.Context, in Scope) error {
	previous := &snapshot.Pod{}
	return r.inServedVersion(podMetricsAPI, func(api resource) error {
		return listItems(ctx, r.Client, api, in, nil, func(m *metricsv1beta1.PodMetrics) {
			pod := convert.PodMetrics(m)
			pod.ShareWith(previous)
			previous = pod
			r.Facts.AddPod(pod)
		})
	})
}

// inServedVersion asks for v1beta1 first, as the HPA controller does. v1 has the same fields.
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

func (r *Reading) noteUsageGap(err error) {
	if err != nil {
		r.Facts.AddGap(metricsGap(snapshot.TopicUsage, "CPU use", "list "+podMetricsAPI.String(), err))
	}
}

func metricsGap(topic snapshot.Topic, what, permission string, err error) snapshot.Gap {
	gap := GapFor(topic, what, permission, err)
	switch {
	case apierrors.IsNotFound(err):
		gap.Why, gap.Outage = "the cluster has no metrics API", true
		gap.Next = "Install metrics-server: https://github.com/kubernetes-sigs/metrics-server"
	case apierrors.IsServiceUnavailable(err), apierrors.IsInternalError(err), timedOut(err):
		gap.Why, gap.Outage = "the metrics API is failing: "+gap.Why, apierrors.IsServiceUnavailable(err)
		gap.Next = "See why: kubectl describe apiservice v1beta1.metrics.k8s.io"
	}
	return gap
}
