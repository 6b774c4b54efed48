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

// findPods takes a query whose targets each have a namespace.
func (r *Reading) findPods(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	if len(q.Targets) == 0 {
		pods, err := r.listEssentialPods(ctx, Scope{
			Namespace: q.Namespace, LabelSelector: q.Labels.String(), FieldSelector: q.Fields.String(),
		})
		return snapshot.Gather(nil, pods), err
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
	_ = reads.Wait() // failures has the errors, so that the first one named is reported
	var named []snapshot.Group
	var selected []*snapshot.Pod
	for _, group := range groups {
		if group.IsService() {
			selected = append(selected, group.Pods...)
		} else {
			named = append(named, group)
		}
	}
	return snapshot.Gather(named, selected), cmp.Or(failures...)
}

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

// findPod goes on to a workload or a Service if no pod has the name.
func (r *Reading) findPod(ctx context.Context, target snapshot.Target) (snapshot.Group, error) {
	r.readPodMetrics(Scope{Namespace: target.Namespace, FieldSelector: nameIs(target.Name)})
	object, err := Get[corev1.Pod](ctx, r.Client, PodsAPI.path(target.Namespace, target.Name), nil, PodsAPI.kind)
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
	return snapshot.Group{}, r.Essential(fmt.Sprintf("pod %q", target.Name), err)
}

func (r *Reading) listServicePods(ctx context.Context, target snapshot.Target) ([]*snapshot.Pod, error) {
	path := servicesAPI.path(target.Namespace, target.Name)
	object, err := Get[corev1.Service](ctx, r.Client, path, nil, servicesAPI.kind)
	if apierrors.IsNotFound(err) {
		return nil, r.notFound(ctx, servicesAPI, target)
	} else if err != nil {
		return nil, r.Essential(target.String(), err)
	}
	service := convert.Service(object)
	if _, err := service.Selects(); err != nil {
		return nil, err
	}
	r.Facts.AddService(service)
	return r.listEssentialPods(ctx, Scope{Namespace: target.Namespace, LabelSelector: service.Selector})
}

// listWorkloadPods goes by ownership where no selector can be read: for a CronJob, and for many custom kinds.
func (r *Reading) listWorkloadPods(ctx context.Context, api resource, target snapshot.Target) ([]*snapshot.Pod, error) {
	ref := api.ref(target.Name)
	w, readErr := r.getWorkload(ctx, api, target.Namespace, target.Name)
	if readErr == nil {
		r.Facts.AddWorkload(w)
		r.addPrimary(ctx, r.Facts, w)
		if w.Selector != "" {
			pods, err := r.listEssentialPods(ctx, Scope{Namespace: target.Namespace, LabelSelector: w.Selector})
			own, _ := snapshot.SplitByOwner(pods, ref)
			return own, err
		}
	}
	lacksScale := !snapshot.IsBuiltIn(ref) && (apierrors.IsNotFound(readErr) || apierrors.IsForbidden(readErr))
	if readErr == nil || lacksScale {
		pods, err := r.listEssentialPods(ctx, Scope{Namespace: target.Namespace})
		pods = slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return !pod.OwnedBy(ref) })
		if err != nil || len(pods) > 0 || ref.Kind == "CronJob" {
			return pods, err
		}
	}
	switch {
	case readErr == nil:
		return nil, fmt.Errorf("%s does not say which pods are its own; select them with -l", target)
	case apierrors.IsNotFound(readErr):
		return nil, r.notFound(ctx, api, target)
	}
	return nil, r.Essential(target.String(), readErr)
}

func (r *Reading) listEssentialPods(ctx context.Context, in Scope) ([]*snapshot.Pod, error) {
	pods, err := r.listPods(ctx, in)
	if err != nil {
		return nil, r.Essential("pods", err)
	}
	return pods, nil
}

func (c *Client) notFound(ctx context.Context, api resource, target snapshot.Target) error {
	var names []string
	// A failure here only costs the suggestion.
	_ = List(ctx, c, api, Scope{Namespace: target.Namespace}, func(page *jsonList[metav1.PartialObjectMetadata]) error {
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
