package cluster

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// findWorkload reads the workload of a TYPE/NAME.
func (c *Client) findWorkload(
	ctx context.Context, namespace string, target snapshot.Target,
) (*snapshot.Workload, error) {
	api, err := c.resourceNamed(target.Type)
	if err != nil {
		return nil, err
	}
	typeName := target.Type + "/" + target.Name
	w, err := c.getWorkload(ctx, api, namespace, target.Name)
	if apierrors.IsNotFound(err) {
		return nil, c.workloadNotFound(ctx, api, namespace, target)
	} else if err != nil {
		return nil, c.essential(typeName, err)
	}
	if w.Selector == "" && w.Kind != "CronJob" {
		return nil, fmt.Errorf("%s does not say which pods are its own; select them with -l", typeName)
	}
	return w, nil
}

func (c *Client) workloadNotFound(ctx context.Context, api resource, namespace string, target snapshot.Target) error {
	var names []string
	// A failure here only costs the suggestion.
	_ = list(ctx, c, api, scope{namespace: namespace}, func(page *jsonList[metav1.PartialObjectMetadata]) error {
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		return nil
	})
	if slices.Contains(names, target.Name) {
		typeName := target.Type + "/" + target.Name
		return fmt.Errorf("%s is not a workload: it has no /scale to name its pods; select them with -l", typeName)
	}
	return snapshot.NotFound(target.Type, snapshot.Key{Namespace: namespace, Name: target.Name}, names)
}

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
			page.Items[i].TypeMeta = metav1.TypeMeta{APIVersion: api.group + "/" + api.version, Kind: api.kind}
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
