package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// findPods reads the pods that the query selects. Each target of the query must have a namespace, as it does after
// resolveNamespaces.
func (r *Reading) findPods(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	if len(q.Targets) == 0 {
		pods, err := r.listRequiredPods(ctx, Scope{
			Namespace: q.Namespace, LabelSelector: q.Labels.String(), FieldSelector: q.Fields.String(),
		})
		return snapshot.GroupPods(nil, pods), err
	}
	groups := make([]snapshot.Group, len(q.Targets))
	failures := make([]error, len(q.Targets))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, target := range q.Targets {
		reads.Go(func() error {
			groups[i], failures[i] = r.findTarget(ctx, target)
			return nil
		})
	}
	_ = reads.Wait() // The errors are in failures, so that the first target's error is the one reported.
	var named []snapshot.Group
	var selected []*snapshot.Pod
	for _, group := range groups {
		if group.IsService() {
			selected = append(selected, group.Pods...)
		} else {
			named = append(named, group)
		}
	}
	return snapshot.GroupPods(named, selected), cmp.Or(failures...)
}

// findTarget reads the pods of one NAME or TYPE/NAME argument.
func (r *Reading) findTarget(ctx context.Context, target snapshot.Target) (group snapshot.Group, err error) {
	if target.Type == "" {
		return r.findPod(ctx, target)
	}
	api, err := r.resourceNamed(target.Type)
	if err != nil {
		return group, err
	}
	group.Object = snapshot.Object{Namespace: target.Namespace, Ref: api.ref(target.Name)}
	if api == servicesAPI {
		group.Pods, err = r.listServicePods(ctx, target)
	} else {
		group.Pods, err = r.listWorkloadPods(ctx, api, target)
	}
	return group, err
}

// findPod reads the named pod. If no pod has that name, it looks for a workload or a Service with the name, and reads
// its pods.
func (r *Reading) findPod(ctx context.Context, target snapshot.Target) (snapshot.Group, error) {
	r.readPodMetrics(Scope{Namespace: target.Namespace, FieldSelector: nameIs(target.Name)})
	path := podsAPI.path(target.Namespace, target.Name)
	object, err := getObject[corev1.Pod](ctx, r.Client, path, nil, podsAPI.kind)
	if err == nil {
		pod := r.Facts.AddPod(convert.Pod(object))
		return snapshot.Group{Object: pod.Object(), Pods: []*snapshot.Pod{pod}}, nil
	}
	if apierrors.IsNotFound(err) {
		objects, lookupErr := r.Lookup(ctx, target.Namespace, target.Name, snapshot.PodOwners)
		if lookupErr != nil {
			return snapshot.Group{}, lookupErr
		}
		if other := snapshot.Targets(objects)[0]; other.Type != "" {
			return r.findTarget(ctx, other)
		}
	}
	return snapshot.Group{}, r.FatalError(fmt.Sprintf("pod %q", target.Name), err)
}

func (r *Reading) listServicePods(ctx context.Context, target snapshot.Target) ([]*snapshot.Pod, error) {
	path := servicesAPI.path(target.Namespace, target.Name)
	object, err := getObject[corev1.Service](ctx, r.Client, path, nil, servicesAPI.kind)
	if apierrors.IsNotFound(err) {
		return nil, r.notFound(ctx, servicesAPI, target)
	}
	if err != nil {
		return nil, r.FatalError(target.String(), err)
	}
	service := convert.Service(object)
	if _, err := service.PodSelector(); err != nil {
		return nil, err
	}
	r.Facts.AddService(service)
	return r.listRequiredPods(ctx, Scope{Namespace: target.Namespace, LabelSelector: service.Selector})
}

// listWorkloadPods reads a workload and lists its pods by its selector. If no selector can be read, as for a CronJob
// and many custom kinds, it finds the pods by their owner references.
func (r *Reading) listWorkloadPods(ctx context.Context, api resource, target snapshot.Target) ([]*snapshot.Pod, error) {
	ref := api.ref(target.Name)
	w, readErr := r.getWorkload(ctx, api, target.Namespace, target.Name)
	if readErr == nil {
		r.Facts.AddWorkload(w)
		r.addFlaggerPrimary(ctx, r.Facts, w)
		if w.Selector != "" {
			pods, err := r.listRequiredPods(ctx, Scope{Namespace: target.Namespace, LabelSelector: w.Selector})
			own, _ := snapshot.SplitByOwner(pods, ref)
			return own, err
		}
	}
	lacksScale := !snapshot.IsBuiltIn(ref) && (apierrors.IsNotFound(readErr) || apierrors.IsForbidden(readErr))
	if readErr == nil || lacksScale {
		pods, err := r.listRequiredPods(ctx, Scope{Namespace: target.Namespace})
		pods = slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return !pod.OwnedBy(ref) })
		if err != nil || len(pods) > 0 || ref.Kind == "CronJob" {
			return pods, err
		}
	}
	switch {
	case readErr == nil:
		return nil, fmt.Errorf("%s does not say which pods belong to it; select them with -l", target)
	case apierrors.IsNotFound(readErr):
		return nil, r.notFound(ctx, api, target)
	}
	return nil, r.FatalError(target.String(), readErr)
}

// listRequiredPods is like listPods, but words a failure as a fatal error.
func (r *Reading) listRequiredPods(ctx context.Context, scope Scope) ([]*snapshot.Pod, error) {
	pods, err := r.listPods(ctx, scope)
	if err != nil {
		return nil, r.FatalError("pods", err)
	}
	return pods, nil
}

// notFound returns the error for a target whose read returned NotFound. It lists the kind to suggest similar names, and
// to detect a custom resource that exists but has no /scale subresource.
func (c *Client) notFound(ctx context.Context, api resource, target snapshot.Target) error {
	var names []string
	// The error is ignored, because the names only improve the message.
	scope := Scope{Namespace: target.Namespace}
	_ = listPages(ctx, c, api, scope, func(page *jsonList[metav1.PartialObjectMetadata]) error {
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		return nil
	})
	if slices.Contains(names, target.Name) {
		return fmt.Errorf("%s is not a workload: it has no /scale and owns no pod; select pods with -l", target)
	}
	return snapshot.NotFound(target.Type, snapshot.Key{Namespace: target.Namespace, Name: target.Name}, names)
}
