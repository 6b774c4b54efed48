package cluster

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NamespaceQuery says which workloads ReadNamespace reads.
type NamespaceQuery struct {
	Namespace string
	// Templates are the workloads whose pod template is wanted. All workloads of their kinds are read.
	Templates []snapshot.Ref
	// Targets are the workloads of which the /scale subresource is enough.
	Targets []snapshot.Ref
	// AllWorkloads asks for the workloads of every common kind too.
	AllWorkloads bool
}

// ReadNamespace adds a namespace's pods with their usage, its autoscalers, its quotas and LimitRanges, and the wanted
// workloads to the snapshot. It makes one list request for each kind, and reads nothing outside the namespace. It
// returns an error only if the pods cannot be listed. Any other failure is a gap.
func (r *Reading) ReadNamespace(ctx context.Context, q NamespaceQuery) error {
	scope := Scope{Namespace: q.Namespace}
	var reads sync.WaitGroup
	defer reads.Wait()
	reads.Go(func() { r.addPodMetrics(ctx, scope) })
	reads.Go(func() { r.readLimitRanges(ctx, q.Namespace) })
	reads.Go(func() { r.readQuotas(ctx, q.Namespace) })
	reads.Go(func() { r.listVPAs(ctx, q.Namespace, snapshot.TopicNamespacePolicy) })
	hpas, err := r.listHPAs(ctx, scope)
	r.addHPAsGap(err)
	if err == nil {
		reads.Go(func() { r.addAllHPAs(q.Namespace, hpas, r.listScaledObjects(ctx, q.Namespace)) })
	}
	if len(hpas) > 0 {
		reads.Go(func() { r.readRescales(ctx, q.Namespace, hpas) })
	}
	pods, err := r.addPods(ctx, scope)
	if err != nil {
		return r.FatalError("pods", err)
	}
	r.addWorkloads(ctx, q, hpas, pods)
	for _, hpa := range hpas {
		r.markMissingTarget(ctx, hpa)
	}
	return nil
}

// addAllHPAs adds all HPAs of a namespace, together with those that KEDA has deleted for a pause.
func (r *Reading) addAllHPAs(namespace string, hpas, deleted []*snapshot.HPA) {
	for _, hpa := range withDeleted(slices.Clone(hpas), deleted) {
		r.Facts.AddHPA(hpa)
	}
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedHPAs, Namespace: namespace})
}

// commonKinds are the built-in kinds that people keep in manifests. The other kinds are mostly created by these, and
// can be very many.
var commonKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob"}

// addWorkloads adds the workloads that the query asks for, those that the HPAs scale, and the Argo Rollouts and
// DeploymentConfigs if any pod belongs to one.
func (r *Reading) addWorkloads(ctx context.Context, q NamespaceQuery, hpas []*snapshot.HPA, pods []*snapshot.Pod) {
	kinds := sets.New[snapshot.Ref]()
	kindOf := func(workload snapshot.Ref) snapshot.Ref {
		if kind, ok := snapshot.BuiltInOf(workload); ok {
			return builtIn(kind).ref("")
		}
		return snapshot.Ref{Group: workload.Group, Kind: workload.Kind}
	}
	for _, workload := range q.Templates {
		kinds.Insert(kindOf(workload))
	}
	if q.AllWorkloads {
		for _, kind := range commonKinds {
			kinds.Insert(kindOf(snapshot.Ref{Kind: kind}))
		}
	}
	targets := slicex.Map(hpas, func(hpa *snapshot.HPA) snapshot.Ref { return hpa.Target })
	for _, target := range slices.Concat(q.Targets, targets) {
		if _, isKnown := customWorkloadAPIOf(target); isKnown || snapshot.IsBuiltIn(target) {
			kinds.Insert(kindOf(target))
		}
	}
	for _, pod := range pods {
		if api, ok := customWorkloadAPIOf(pod.TopOwner()); ok {
			kinds.Insert(api.ref(""))
		}
	}
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for kind := range kinds {
		reads.Go(func() error { return r.addWorkloadsOfKind(ctx, q.Namespace, kind) })
	}
	for target := range sets.New(q.Targets...) {
		if !kinds.Has(kindOf(target)) {
			reads.Go(func() error { return r.addScale(ctx, q.Namespace, target) })
		}
	}
	_ = reads.Wait() // Each failure has added its gap.
}

// addWorkloadsOfKind adds all workloads of a kind, which is given as a reference without a name. A kind that the
// cluster does not serve has none.
func (r *Reading) addWorkloadsOfKind(ctx context.Context, namespace string, kind snapshot.Ref) error {
	var workloads workloadsByName
	api, err := r.resourceOf(kind)
	if err == nil {
		workloads, err = r.listWorkloadsOnce(ctx, api, namespace)
	}
	if err != nil && !isUnknownKind(err) && !apierrors.IsNotFound(err) {
		r.Facts.AddGap(GapFor(snapshot.TopicWorkloads, "the live "+kind.Kind+" objects", "list "+api.String(), err))
		return err
	}
	for _, w := range workloads {
		r.Facts.AddWorkload(w)
	}
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedWorkloads(kind.Kind), Namespace: namespace})
	return nil
}

// addScale adds a custom workload as its /scale subresource describes it.
func (r *Reading) addScale(ctx context.Context, namespace string, target snapshot.Ref) error {
	var w *snapshot.Workload
	api, err := r.resourceOf(target)
	if err == nil {
		w, err = r.getWorkload(ctx, api, namespace, target.Name)
	}
	if err != nil {
		permission := "get the /scale of a " + target.Kind
		r.Facts.AddGap(GapFor(snapshot.TopicWorkloads, "the live "+target.String(), permission, err))
		return err
	}
	r.Facts.AddWorkload(w)
	return nil
}

// markMissingTarget marks the HPA if its target is of a built-in kind and does not exist.
func (r *Reading) markMissingTarget(ctx context.Context, hpa *snapshot.HPA) {
	if kind, ok := snapshot.BuiltInOf(hpa.Target); ok {
		workloads, err := r.listWorkloadsOnce(ctx, builtIn(kind), hpa.Namespace)
		target := snapshot.Key{Namespace: hpa.Namespace, Name: hpa.Target.Name}
		hpa.TargetMissing = err == nil && workloads[target] == nil
	}
}
