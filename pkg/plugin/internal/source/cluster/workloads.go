package cluster

import (
	"context"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// getWorkload reads one workload. It reads a built-in kind in full, for its pod template and owners, and falls back to
// the /scale subresource if that is forbidden. For any other kind it reads only /scale, which says which pods the HPA
// selects.
func (c *Client) getWorkload(ctx context.Context, api resource, namespace, name string) (*snapshot.Workload, error) {
	var forbidden error
	if snapshot.IsBuiltIn(api.ref(name)) {
		object, err := getObject[convert.WorkloadObject](ctx, c, api.path(namespace, name), nil, api.kind)
		if err == nil {
			return convert.Workload(object)
		}
		if !apierrors.IsForbidden(err) {
			return nil, err
		}
		forbidden = err
	}
	scale, err := getObject[autoscalingv1.Scale](ctx, c, api.path(namespace, name, "scale"), nil, "Scale")
	if err != nil {
		if forbidden != nil {
			return nil, forbidden
		}
		return nil, err
	}
	return convert.Scale(api.ref(name), scale), nil
}

type workloadsByName map[snapshot.Key]*snapshot.Workload

// listWorkloadsOnce is like listWorkloads, but lists each resource of a namespace only once in a reading.
func (r *Reading) listWorkloadsOnce(ctx context.Context, api resource, namespace string) (workloadsByName, error) {
	once, _ := r.workloadLists.LoadOrStore(api.path(namespace), sync.OnceValues(func() (workloadsByName, error) {
		return r.listWorkloads(ctx, api, namespace)
	}))
	return once.(func() (workloadsByName, error))()
}

// listWorkloads lists the workloads of one kind. On an error it also returns the workloads that were read before
// the error.
func (c *Client) listWorkloads(ctx context.Context, api resource, namespace string) (workloadsByName, error) {
	workloads := workloadsByName{}
	scope := Scope{Namespace: namespace}
	add := func(w *snapshot.Workload, err error) error {
		if err == nil {
			workloads[snapshot.Key{Namespace: w.Namespace, Name: w.Name}] = w
		}
		return err
	}
	if api.kind == "Deployment" {
		return workloads, listPages(ctx, c, api, scope, func(page *appsv1.DeploymentList) error {
			for i := range page.Items {
				if err := add(convert.Deployment(&page.Items[i])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workloads, listPages(ctx, c, api, scope, func(page *jsonList[convert.WorkloadObject]) error {
		for i := range page.Items {
			page.Items[i].TypeMeta = api.typeMeta()
			if err := add(convert.Workload(&page.Items[i])); err != nil {
				return err
			}
		}
		return nil
	})
}

// readWorkloadsOf starts to read the workloads that own the pods, for the pod templates that advice would change. A
// workload that cannot be read adds no gap, because the advice then only lacks its command. If there are many
// workloads, it reads only those that ignore a finding.
func (r *Reading) readWorkloadsOf(ctx context.Context, namespace string, pods []*snapshot.Pod) {
	var owners []snapshot.Object
	for _, pod := range pods {
		if ref := pod.Workload(); ref != nil && !pod.Finished() {
			owners = append(owners, snapshot.Object{Namespace: pod.Namespace, Ref: *ref})
		}
	}
	r.workloadReads.Add(1)
	r.startOptional(ctx, func(ctx context.Context) {
		defer r.workloadReads.Done()
		if !r.getWorkloads(ctx, owners, maxSingleReads) {
			r.readWorkloadsWithIgnores(ctx, namespace, pods)
		}
	})
}

// readWorkloadsWithIgnores adds the pods' workloads that have the annotation for ignoring findings. It is meant for
// many workloads, and makes one list request for each kind.
func (r *Reading) readWorkloadsWithIgnores(ctx context.Context, namespace string, pods []*snapshot.Pod) {
	owners := map[snapshot.BuiltIn]sets.Set[snapshot.Key]{}
	for _, pod := range pods {
		owner := pod.TopOwner()
		if kind, ok := snapshot.BuiltInOf(owner); ok && !pod.Finished() {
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
			all, err := r.listWorkloadsOnce(ctx, builtIn(kind), namespace)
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

// getWorkloads reads the built-in workloads among objects that are not in the snapshot yet. If there are more than
// limit, it reads none and returns false.
func (r *Reading) getWorkloads(ctx context.Context, objects []snapshot.Object, limit int) bool {
	known := snapshot.NewIndex(r.Facts.WithoutPods())
	unread := map[snapshot.Object]snapshot.BuiltIn{}
	for _, o := range objects {
		if kind, ok := snapshot.BuiltInOf(o.Ref); ok && known.Workload(o.ID()) == nil {
			unread[o] = kind
		}
	}
	if len(unread) > limit {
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

// customWorkloadAPIs are the custom kinds that are read in full, for their pod template, strategy and conditions.
var customWorkloadAPIs = []resource{
	{"argoproj.io", "v1alpha1", "rollouts", "Rollout"},
	{"apps.openshift.io", "v1", "deploymentconfigs", "DeploymentConfig"},
}

// customWorkloadAPIOf returns the entry of customWorkloadAPIs for a reference's kind.
func customWorkloadAPIOf(ref snapshot.Ref) (resource, bool) {
	for _, api := range customWorkloadAPIs {
		if api.ref(ref.Name) == ref {
			return api, true
		}
	}
	return resource{}, false
}

// readOtherTemplates reads the pod templates that readWorkloadsOf does not provide: the template of a custom workload,
// of the target of a workloadRef, or of a Job's CronJob. Without a template, advice is based on the newest pod.
func (r *Reading) readOtherTemplates(ctx context.Context, pods []*snapshot.Pod) {
	custom := map[snapshot.Object]resource{}
	consider := func(namespace string, ref *snapshot.Ref) {
		if api, ok := customWorkloadAPIOf(ptr.Deref(ref, snapshot.Ref{})); ok {
			custom[snapshot.Object{Namespace: namespace, Ref: *ref}] = api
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
			reads.Go(func() { r.readCustomWorkload(ctx, api, o) })
		}
		reads.Wait()
	}
	var templateOwners []snapshot.Object
	for _, w := range r.Facts.WithoutPods().Workloads {
		if w.TemplateFrom != nil {
			templateOwners = append(templateOwners, snapshot.Object{Namespace: w.Namespace, Ref: *w.TemplateFrom})
		}
	}
	r.getWorkloads(ctx, templateOwners, maxSingleReads)
}

// readCustomWorkload reads a custom workload in full, and adds it to the snapshot. It ignores any failure.
func (r *Reading) readCustomWorkload(ctx context.Context, api resource, o snapshot.Object) {
	object, err := getObject[convert.WorkloadObject](ctx, r.Client, api.path(o.Namespace, o.Name), nil, api.kind)
	if err != nil {
		return
	}
	if w, err := convert.Workload(object); err == nil {
		// The HPA uses the replica counts and the selector from /scale, so those take precedence.
		if scale := snapshot.NewIndex(r.Facts.WithoutPods()).Workload(o.ID()); scale != nil {
			w.Replicas, w.StatusReplicas, w.Selector = scale.Replicas, scale.StatusReplicas, scale.Selector
		}
		r.Facts.AddWorkload(w)
	}
}

// addFlaggerPrimary adds the primary copy that Flagger may have created for a workload that is scaled to 0. A failure
// adds no gap, because the answer then only lacks a pointer to that copy.
func (c *Client) addFlaggerPrimary(ctx context.Context, facts *snapshot.Builder, w *snapshot.Workload) {
	kind, isBuiltIn := snapshot.BuiltInOf(w.Ref)
	if !w.AtZero() || !isBuiltIn {
		return
	}
	if primary, err := c.getWorkload(ctx, builtIn(kind), w.Namespace, w.Name+snapshot.PrimarySuffix); err == nil {
		facts.AddWorkload(primary)
	}
}
