package controlplane

import (
	"context"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// pageOpener asks a component for its /metrics.
type pageOpener func(context.Context) (io.ReadCloser, error)

// sampler measures one component. It calls begun once it has its first reading, and leaves a gap if it returns nil.
type sampler func(ctx context.Context, begun func(), windowEnded <-chan struct{}) *snapshot.Process

// samplers has one for each component but the API server that can be reached.
func samplers(r *cluster.Reading, pods []componentPod, options Options, serverVersion string) (all []sampler) {
	for _, pod := range pods {
		if pod.port != "" && options.wants(pod.Component()) {
			all = append(all, forwardedSampler(r, pod, options.ForwardToken))
		}
	}
	for kind, name := range eksNames {
		if strings.Contains(serverVersion, "-eks-") && options.wants(kind) {
			all = append(all, eksSampler(r, kind, name))
		}
	}
	return all
}

// sampleWindow scrapes a page at both ends of the window.
func sampleWindow(ctx context.Context, r *cluster.Reading, kind snapshot.Component, open pageOpener, begun func(), windowEnded <-chan struct{},
) (*snapshot.Process, error) {
	first, err := scrapeWith(ctx, r, r.ShortTimeout, open)
	begun()
	if err != nil {
		return nil, err
	}
	<-windowEnded
	last, err := scrapeWith(ctx, r, r.ShortTimeout, open)
	if err != nil {
		return nil, err
	} else if !last.SameProcess(first) {
		return nil, errOtherProcess
	}
	return new(last.Since(first, kind)), nil
}

func forwardedSampler(r *cluster.Reading, pod componentPod, sendToken bool) sampler {
	what := "what " + pod.Name + " is busy with"
	return func(ctx context.Context, begun func(), windowEnded <-chan struct{}) *snapshot.Process {
		f, err := openMetricsForward(ctx, r.Client, pod, sendToken)
		if err != nil {
			gap := cluster.GapFor(snapshot.TopicControlPlane, what, "create pods/portforward in "+pod.Namespace, err)
			if !apierrors.IsForbidden(err) {
				gap.Why = "the port-forward failed: " + gap.Why
			}
			r.Facts.AddGap(gap)
			return nil
		}
		defer f.Close()
		process, err := sampleWindow(ctx, r, pod.Component(), f.metrics, begun, windowEnded)
		if err == nil {
			process.Pod = pod.Key
			return process
		}
		gap := cluster.GapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err)
		if f.anonymous && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
			gap.Why = "it wants credentials, and your token was not sent, because its certificate cannot be verified"
			gap.Next = "Pass --insecure-forward-token if you trust whatever listens on that node's port " +
				pod.port + "."
		}
		r.Facts.AddGap(gap)
		return nil
	}
}

// EKS has no pods for these components, and serves their pages through an API group.
const eksGroup = "metrics.eks.amazonaws.com"

var eksNames = map[snapshot.Component]string{snapshot.ControllerManager: "kcm", snapshot.Scheduler: "ksh"}

func eksSampler(r *cluster.Reading, kind snapshot.Component, name string) sampler {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		path := "/apis/" + eksGroup + "/v1/" + name + "/container/metrics"
		return r.Request(path, nil).SetHeader("Accept", "*/*").Stream(ctx) // a narrower one can get a 406
	}
	return func(ctx context.Context, begun func(), windowEnded <-chan struct{}) *snapshot.Process {
		process, err := sampleWindow(ctx, r, kind, open, begun, windowEnded)
		if err != nil {
			what, permission := "what "+string(kind)+" is busy with", "get "+name+"/metrics in "+eksGroup
			gap := cluster.GapFor(snapshot.TopicControlPlane, what, permission, err)
			if apierrors.IsNotFound(err) {
				gap.Why, gap.Next = "this cluster does not serve "+eksGroup, "EKS has it from Kubernetes 1.28."
			}
			r.Facts.AddGap(gap)
		}
		return process
	}
}
