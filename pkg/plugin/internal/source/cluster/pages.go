package cluster

import (
	"context"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// pageOpener asks a component for its /metrics.
type pageOpener func(context.Context) (io.ReadCloser, error)

// sampler measures one component. It calls begun once it has its first reading, and leaves a gap if it returns nil.
type sampler func(ctx context.Context, begun func(), windowEnded <-chan struct{}) *snapshot.Process

// samplers has one for each component but the API server that can be reached.
func (r *reading) samplers(pods []componentPod, options ControlPlaneOptions, serverVersion string) (all []sampler) {
	for _, pod := range pods {
		if pod.port != "" && options.wants(pod.Component()) {
			all = append(all, r.forwardedSampler(pod, options.ForwardToken))
		}
	}
	for kind, name := range eksNames {
		if strings.Contains(serverVersion, "-eks-") && options.wants(kind) {
			all = append(all, r.eksSampler(kind, name))
		}
	}
	return all
}

// sampleWindow scrapes a page at both ends of the window.
func (r *reading) sampleWindow(
	ctx context.Context, kind snapshot.Component, open pageOpener, begun func(), windowEnded <-chan struct{},
) (*snapshot.Process, error) {
	first, err := r.scrapeWith(ctx, r.patience, open)
	begun()
	if err != nil {
		return nil, err
	}
	<-windowEnded
	last, err := r.scrapeWith(ctx, r.patience, open)
	if err != nil {
		return nil, err
	} else if !last.SameProcess(first) {
		return nil, errOtherProcess
	}
	return new(last.Since(first, kind)), nil
}

func (r *reading) forwardedSampler(pod componentPod, sendToken bool) sampler {
	what := "what " + pod.Name + " is busy with"
	return func(ctx context.Context, begun func(), windowEnded <-chan struct{}) *snapshot.Process {
		f, err := r.openMetricsForward(ctx, pod, sendToken)
		if err != nil {
			gap := gapFor(snapshot.TopicControlPlane, what, "create pods/portforward in "+pod.Namespace, err)
			if !apierrors.IsForbidden(err) {
				gap.Why = "the port-forward failed: " + gap.Why
			}
			r.facts.AddGap(gap)
			return nil
		}
		defer f.close()
		process, err := r.sampleWindow(ctx, pod.Component(), f.metrics, begun, windowEnded)
		if err == nil {
			process.Pod = pod.Key
			return process
		}
		gap := gapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err)
		if f.anonymous && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
			gap.Why = "it wants credentials, and your token was not sent, because its certificate cannot be verified"
			gap.Next = "Pass --insecure-forward-token if you trust whatever listens on that node's port " +
				pod.port + "."
		}
		r.facts.AddGap(gap)
		return nil
	}
}

// EKS has no pods for these components, and serves their pages through an API group.
const eksGroup = "metrics.eks.amazonaws.com"

var eksNames = map[snapshot.Component]string{snapshot.ControllerManager: "kcm", snapshot.Scheduler: "ksh"}

func (r *reading) eksSampler(kind snapshot.Component, name string) sampler {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		path := "/apis/" + eksGroup + "/v1/" + name + "/container/metrics"
		return r.request(path, nil).SetHeader("Accept", "*/*").Stream(ctx) // a narrower one can get a 406
	}
	return func(ctx context.Context, begun func(), windowEnded <-chan struct{}) *snapshot.Process {
		process, err := r.sampleWindow(ctx, kind, open, begun, windowEnded)
		if err != nil {
			what, permission := "what "+string(kind)+" is busy with", "get "+name+"/metrics in "+eksGroup
			gap := gapFor(snapshot.TopicControlPlane, what, permission, err)
			if apierrors.IsNotFound(err) {
				gap.Why, gap.Next = "this cluster does not serve "+eksGroup, "EKS has it from Kubernetes 1.28."
			}
			r.facts.AddGap(gap)
		}
		return process
	}
}
