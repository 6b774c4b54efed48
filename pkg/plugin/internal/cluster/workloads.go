package cluster

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// getWorkload reads a built-in workload whole, for its template and owners. Of any other kind,
// only /scale says which pods the HPA counts.
func (c *Client) getWorkload(ctx context.Context, api resource, namespace, name string) (*snapshot.Workload, error) {
	var refused error
	if snapshot.IsBuiltIn(api.ref(name)) {
		object, err := get[convert.WorkloadObject](ctx, c, api.path(namespace, name), nil, api.kind)
		if err == nil {
			return convert.Workload(object)
		}
		if refused = err; !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	scale, err := get[autoscalingv1.Scale](ctx, c, api.path(namespace, name, "scale"), nil, "Scale")
	if err != nil {
		if refused != nil {
			return nil, refused
		}
		return nil, err
	}
	return convert.Scale(api.ref(name), scale), nil
}

// listWorkloads lists a built-in kind.
func (c *Client) listWorkloads(
	ctx context.Context, api resource, namespace string, each func(*snapshot.Workload),
) error {
	emit := func(w *snapshot.Workload, err error) error {
		if err == nil {
			each(w)
		}
		return err
	}
	if api.kind == "Deployment" {
		return list(ctx, c, api, scope{namespace: namespace}, func(page *appsv1.DeploymentList) error {
			for i := range page.Items {
				if err := emit(convert.Deployment(&page.Items[i])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return list(ctx, c, api, scope{namespace: namespace}, func(page *jsonList[convert.WorkloadObject]) error {
		for i := range page.Items {
			page.Items[i].TypeMeta = api.typeMeta()
			if err := emit(convert.Workload(&page.Items[i])); err != nil {
				return err
			}
		}
		return nil
	})
}

// readWorkloadsOf reads the templates that advice would change, for a few workloads.
// Without one there is only no command.
func (r *reading) readWorkloadsOf(ctx context.Context, pods []*snapshot.Pod) {
	known := snapshot.NewIndex(r.facts.WithoutPods())
	type owner struct {
		namespace string
		snapshot.Ref
	}
	unread := map[owner]bool{}
	for _, pod := range pods {
		if ref := pod.Workload(); ref != nil && snapshot.IsBuiltIn(*ref) && known.Workload(pod.Namespace, *ref) == nil {
			unread[owner{pod.Namespace, *ref}] = true
		}
	}
	if len(unread) > maxSingleReads {
		return
	}
	for o := range unread {
		r.briefly(ctx, func(ctx context.Context) {
			kind, _ := snapshot.BuiltInOf(o.Ref)
			if w, err := r.getWorkload(ctx, builtIn(kind), o.namespace, o.Name); err == nil {
				r.facts.AddWorkload(w)
			}
		})
	}
}
