package controlplane

import (
	"context"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// pageOpener requests a component's /metrics, and returns the response body.
type pageOpener func(context.Context) (io.ReadCloser, error)

// sampler measures one component over the window. It calls started after its first scrape, and scrapes again when
// windowEnded is closed. If it fails, it adds a gap and returns nil.
type sampler func(ctx context.Context, started func(), windowEnded <-chan struct{}) *snapshot.Process

// samplers returns a sampler for each controller manager and scheduler that the options include. The API server is
// sampled separately, and etcd is not scraped.
func (r *reader) samplers() (all []sampler) {
	for _, pod := range r.pods {
		if pod.port != "" && r.options.includes(pod.Component()) {
			all = append(all, r.forwardedSampler(pod))
		}
	}
	for kind, name := range eksNames {
		if strings.Contains(r.serverVersion, "-eks-") && r.options.includes(kind) {
			all = append(all, r.eksSampler(kind, name))
		}
	}
	return all
}

// sampleWindow scrapes a component at both ends of the window, and returns what its process did in between.
func (r *reader) sampleWindow(
	ctx context.Context, kind snapshot.Component, open pageOpener, started func(), windowEnded <-chan struct{},
) (*snapshot.Process, error) {
	first, err := scrapePage(ctx, r.ShortTimeout, open)
	started()
	if err != nil {
		return nil, err
	}
	<-windowEnded
	last, err := scrapePage(ctx, r.ShortTimeout, open)
	if err != nil {
		return nil, err
	}
	if !last.SameProcess(first) {
		return nil, errOtherProcess
	}
	return new(last.Since(first, kind)), nil
}

// forwardedSampler returns a sampler that scrapes the pod over a port-forward.
func (r *reader) forwardedSampler(pod componentPod) sampler {
	what := "what " + pod.Name + " is busy with"
	return func(ctx context.Context, started func(), windowEnded <-chan struct{}) *snapshot.Process {
		f, err := openMetricsForward(ctx, r.Client, pod, r.options.ForwardToken)
		if err != nil {
			gap := cluster.GapFor(snapshot.TopicControlPlane, what, "create pods/portforward in "+pod.Namespace, err)
			if !apierrors.IsForbidden(err) {
				gap.Why = "the port-forward failed: " + gap.Why
			}
			r.Facts.AddGap(gap)
			return nil
		}
		defer f.Close()
		process, err := r.sampleWindow(ctx, pod.Component(), f.openPage, started, windowEnded)
		if err == nil {
			process.Pod = pod.Key
			return process
		}
		gap := cluster.GapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err)
		if f.anonymous && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
			gap.Why = "it needs your token, which was not sent because its certificate cannot be verified"
			gap.Next = "Pass --insecure-forward-token if you trust whatever listens on that node's port " +
				pod.port + "."
		}
		r.Facts.AddGap(gap)
		return nil
	}
}

// eksGroup is the API group through which EKS serves the metrics of the controller manager and the scheduler, whose
// pods it hides.
const eksGroup = "metrics.eks.amazonaws.com"

// eksNames has each component's resource name in eksGroup.
var eksNames = map[snapshot.Component]string{snapshot.ControllerManager: "kcm", snapshot.Scheduler: "ksh"}

// eksSampler returns a sampler that scrapes a component through eksGroup.
func (r *reader) eksSampler(kind snapshot.Component, name string) sampler {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		path := "/apis/" + eksGroup + "/v1/" + name + "/container/metrics"
		return r.NewRequest(path, nil).SetHeader("Accept", "*/*").Stream(ctx) // A narrower Accept header can get a 406.
	}
	return func(ctx context.Context, started func(), windowEnded <-chan struct{}) *snapshot.Process {
		process, err := r.sampleWindow(ctx, kind, open, started, windowEnded)
		if err != nil {
			what := "what " + string(kind) + " is busy with"
			permission := "get " + name + "/metrics in " + eksGroup
			gap := cluster.GapFor(snapshot.TopicControlPlane, what, permission, err)
			if apierrors.IsNotFound(err) {
				gap.Why, gap.Next = "this cluster does not serve "+eksGroup, "EKS has it from Kubernetes 1.28."
			}
			r.Facts.AddGap(gap)
		}
		return process
	}
}
