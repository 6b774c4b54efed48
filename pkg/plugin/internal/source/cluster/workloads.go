package cluster

import (
	"context"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// getWorkload reads a built-in workload whole, for its template and owners. Of any other kind,
// only /scale says which pods the HPA counts.
func (c *Client) getWorkload(ctx context.Context, api resource, namespace, name string) (*snapshot.Workload, error) {
	var refused error
	if snapshot.IsBuiltIn(api.ref(name)) {
		object, err := Get[convert.WorkloadObject](ctx, c, api.path(namespace, name), nil, api.kind)
		if err == nil {
			return convert.Workload(object)
		}
		if refused = err; !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	scale, err := Get[autoscalingv1.Scale](ctx, c, api.path(namespace, name, "scale"), nil, "Scale")
	if err != nil {
		if refused != nil {
			return nil, refused
		}
		return nil, err
	}
	return convert.Scale(api.ref(name), scale), nil
}

type workloadsByName map[snapshot.Key]*snapshot.Workload

// workloadsOf is listWorkloads, once in a reading.
func (r *Reading) workloadsOf(ctx context.Context, api resource, namespace string) (workloadsByName, error) {
	once, _ := r.workloadLists.LoadOrStore(api, sync.OnceValues(func() (workloadsByName, error) {
		return r.listWorkloads(ctx, api, namespace)
	}))
	return once.(func() (workloadsByName, error))()
}

// listWorkloads lists a built-in kind. With an error it has those that came before it.
func (c *Client) listWorkloads(ctx context.Context, api resource, namespace string) (workloadsByName, error) {
	workloads, in := workloadsByName{}, Scope{Namespace: namespace}
	emit := func(w *snapshot.Workload, err error) error {
		if err == nil {
			workloads[snapshot.Key{Namespace: w.Namespace, Name: w.Name}] = w
		}
		return err
	}
	if api.kind == "Deployment" {
		return workloads, List(ctx, c, api, in, func(page *appsv1.DeploymentList) error {
			for i := range page.Items {
				if err := emit(convert.Deployment(&page.Items[i])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workloads, List(ctx, c, api, in, func(page *jsonList[convert.WorkloadObject]) error {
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
func (r *Reading) readWorkloadsOf(ctx context.Context, namespace string, pods []*snapshot.Pod) {
	var owners []snapshot.Object
	for _, pod := range pods {
		if ref := pod.Workload(); ref != nil && !pod.Finished() {
			owners = append(owners, snapshot.Object{Namespace: pod.Namespace, Ref: *ref})
		}
	}
	r.workloadReads.Add(1)
	r.briefly(ctx, func(ctx context.Context) {
		defer r.workloadReads.Done()
		if !r.readEach(ctx, owners, maxSingleReads) {
			r.readIgnoring(ctx, namespace, pods)
		}
	})
}

// readIgnoring finds, with a list for each kind, those of many workloads whose annotation ignores a finding.
func (r *Reading) readIgnoring(ctx context.Context, namespace string, pods []*snapshot.Pod) {
	owners := map[snapshot.BuiltIn]sets.Set[snapshot.Key]{}
	for _, pod := range pods {
		owner := pod.TopOwner()
		if kind, is := snapshot.BuiltInOf(owner); is && !pod.Finished() {
			if owners[kind] == nil {
				owners[kind] = sets.New[snapshot.Key]()
			}
			owners[kind].Insert(snapshot.Key{Namespace: pod.Namespace, Name: owner.Name})
		}
	}
	var lists sync.WaitGroup
	defer lists.Wait()
	for kind, names := range owners {
		lists.Go(func() {
			all, err := r.workloadsOf(ctx, builtIn(kind), namespace)
			if err != nil {
				what := "whether a " + kind.Kind + " has the annotation " + snapshot.IgnoreAnnotation
				r.Facts.AddGap(GapFor(snapshot.TopicNamespacePolicy, what, "list "+kind.Plural, err))
			}
			for key, w := range all {
				if len(w.Ignores) > 0 && names.Has(key) {
					r.Facts.AddWorkload(w)
				}
			}
		})
	}
}

// readEach reads the built-in workloads that are not known yet, unless there are more than most.
func (r *Reading) readEach(ctx context.Context, objects []snapshot.Object, most int) (few bool) {
	known, unread := snapshot.NewIndex(r.Facts.WithoutPods()), map[snapshot.Object]snapshot.BuiltIn{}
	for _, o := range objects {
		if kind, is := snapshot.BuiltInOf(o.Ref); is && known.Workload(o.ID()) == nil {
			unread[o] = kind
		}
	}
	if len(unread) > most {
		return false
	}
	var reads sync.WaitGroup
	defer reads.Wait()
	for o, kind := range unread {
		reads.Go(func() {
			if w, err := r.getWorkload(ctx, builtIn(kind), o.Namespace, o.Name); err == nil {
				r.Facts.AddWorkload(w)
			}
		})
	}
	return true
}

// templatedAPIs are the custom kinds whose template, strategy and conditions are read.
var templatedAPIs = []resource{
	{"argoproj.io", "v1alpha1", "rollouts", "Rollout"},
	{"apps.openshift.io", "v1", "deploymentconfigs", "DeploymentConfig"},
}

// readTemplatesElsewhere reads those that the pods' own workloads do not give: a custom kind's, a workloadRef's or
// a CronJob's. Without one, advice goes by the newest pod.
func (r *Reading) readTemplatesElsewhere(ctx context.Context, pods []*snapshot.Pod) {
	custom := map[snapshot.Object]resource{}
	consider := func(namespace string, ref *snapshot.Ref) {
		for _, api := range templatedAPIs {
			if ref != nil && *ref == api.ref(ref.Name) {
				custom[snapshot.Object{Namespace: namespace, Ref: *ref}] = api
			}
		}
	}
	for _, pod := range pods {
		consider(pod.Namespace, pod.Workload())
	}
	for _, w := range r.Facts.WithoutPods().Workloads {
		consider(w.Namespace, &w.Ref)
	}
	if len(custom) <= maxSingleReads {
		var reads sync.WaitGroup
		for o, api := range custom {
			reads.Go(func() { r.readCustomWhole(ctx, api, o) })
		}
		reads.Wait()
	}
	var holders []snapshot.Object
	for _, w := range r.Facts.WithoutPods().Workloads {
		if w.TemplateFrom != nil {
			holders = append(holders, snapshot.Object{Namespace: w.Namespace, Ref: *w.TemplateFrom})
		}
	}
	r.readEach(ctx, holders, maxSingleReads)
}

func (r *Reading) readCustomWhole(ctx context.Context, api resource, o snapshot.Object) {
	object, err := Get[convert.WorkloadObject](ctx, r.Client, api.path(o.Namespace, o.Name), nil, api.kind)
	if err != nil {
		return
	}
	if w, err := convert.Workload(object); err == nil {
		// The HPA goes by /scale.
		if scale := snapshot.NewIndex(r.Facts.WithoutPods()).Workload(o.ID()); scale != nil {
			w.Replicas, w.StatusReplicas, w.Selector = scale.Replicas, scale.StatusReplicas, scale.Selector
		}
		r.Facts.AddWorkload(w)
	}
}

// addPrimary adds the copy that Flagger may have made of a workload at 0. Without it, the answer only lacks a pointer.
func (c *Client) addPrimary(ctx context.Context, facts *snapshot.Builder, w *snapshot.Workload) {
	kind, isBuiltIn := snapshot.BuiltInOf(w.Ref)
	if !w.AtZero() || !isBuiltIn {
		return
	}
	if primary, err := c.getWorkload(ctx, builtIn(kind), w.Namespace, w.Name+snapshot.PrimarySuffix); err == nil {
		facts.AddWorkload(primary)
	}
}
