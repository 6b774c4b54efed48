package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// finishForTuning completes a reading about many workloads whose settings are to be tuned. It reads what the advice
// for each would rest on if it were named alone, but with one list for each kind. It leaves out the kubelets, and gives
// no read the short timeout, since these lists can be long. hpasListed is false if the HPAs could not be read.
func (r *Reading) finishForTuning(
	ctx context.Context, req request.Request, found snapshot.Found, targets *hpaTargets, hpasListed bool,
) (*snapshot.Snapshot, error) {
	namespace := req.Query.Namespace
	scope := Scope{Namespace: namespace}
	r.Facts.AddGap(snapshot.Gap{
		Topic: snapshot.TopicThrottling, What: throttling,
		Why: "tuning several workloads does not read the kubelets", Next: "Ask without --tune.",
	})
	// A selector may match only some of a workload's pods, and an HPA may count the pods of others.
	if r.Facts.WithoutPods().Covering(snapshot.List{Of: snapshot.ListedPods, Namespace: namespace}) == nil {
		if _, err := r.listRequiredPods(ctx, scope); err != nil {
			return nil, err
		}
	}
	pods := r.Facts.Snapshot().Pods
	r.startOptional(ctx, r.readControllerFlags)
	r.background.Go(func() { r.readLimitRanges(ctx, namespace) })
	r.background.Go(func() { r.readQuotas(ctx, namespace) })
	r.background.Go(func() { r.listVPAs(ctx, namespace, snapshot.TopicNamespacePolicy) })
	r.background.Go(func() { _ = r.readRevisions(ctx, scope) }) // Without them, pods are matched by their names.
	r.background.Go(func() { r.readAllNodes(ctx, pods, namespace != "" && len(req.Query.Targets) == 0) })
	if req.GroupBy != "" {
		r.background.Go(func() { r.readNamespaceLabels(ctx, namespace) })
	}
	r.readCustomTargets(ctx, targets, func(hpa *snapshot.HPA) bool {
		return slices.Contains(found.HPAs, hpa) || mayScale(hpa, found.Pods) || found.Scales(hpa)
	})
	r.addTargets(targets, targets.hpas)
	if hpasListed {
		r.addAllHPAs(namespace, targets.hpas, r.readScaledObjects(ctx, namespace))
	}
	workloads := NamespaceQuery{Namespace: namespace, Templates: builtInOwnersOf(pods), AllWorkloads: true}
	r.addWorkloads(ctx, workloads, nil, pods)
	r.metrics.Wait()
	return r.Finish(ctx)
}

// builtInOwnersOf returns one workload of each built-in kind that owns any of the pods.
func builtInOwnersOf(pods []*snapshot.Pod) (owners []snapshot.Ref) {
	for _, pod := range pods {
		owner := pod.TopOwner()
		sameKind := func(other snapshot.Ref) bool { return other.Kind == owner.Kind }
		if pod.Workload() != nil && snapshot.IsBuiltIn(owner) && !slices.ContainsFunc(owners, sameKind) {
			owners = append(owners, owner)
		}
	}
	return owners
}

// readAllNodes lists the nodes. If withTotals is true, it also adds up the requests on each of them. A user who may
// only get nodes gets those that the pods run on.
func (r *Reading) readAllNodes(ctx context.Context, pods []*snapshot.Pod, withTotals bool) {
	err := r.listNodes(ctx, Scope{})
	switch names := nodeNames(pods); {
	case apierrors.IsForbidden(err) && len(names) <= maxSelectedNodes:
		r.readSizesOfNodes(ctx, names)
	case err != nil:
		r.addNodeSizeGap("list", err)
	default:
		r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedNodes})
		if withTotals {
			r.addNodeHeadroomGap(r.addTotalsOfAllNodes(ctx))
		}
	}
}

// addTotalsOfAllNodes adds up the requests on each node. It lists all pods of the cluster, but keeps none of them.
func (r *Reading) addTotalsOfAllNodes(ctx context.Context) error {
	totals := map[string]*snapshot.NodeBooking{}
	for _, node := range r.Facts.WithoutPods().Nodes {
		totals[node.Name] = totalRequestsOf(nil)
	}
	unfinished := Scope{
		FieldSelector: fmt.Sprintf("status.phase!=%s,status.phase!=%s", corev1.PodSucceeded, corev1.PodFailed),
	}
	err := listItems(ctx, r.Client, podsAPI, unfinished, skippedPodFields, func(pod *corev1.Pod) {
		if total := totals[pod.Spec.NodeName]; total != nil {
			addRequestsOf(convert.Pod(pod), total)
		}
	})
	if err != nil {
		return err
	}
	for name, total := range totals {
		r.Facts.AddNode(&snapshot.Node{Name: name, Booked: total})
	}
	return nil
}

var namespacesAPI = resource{"", "v1", "namespaces", "Namespace"}

// readNamespaceLabels reads the labels of one namespace, or of all if the name is empty.
func (r *Reading) readNamespaceLabels(ctx context.Context, name string) {
	add := func(namespaces ...corev1.Namespace) {
		r.Facts.Update(func(s *snapshot.Snapshot) {
			for _, n := range namespaces {
				s.Namespaces = append(s.Namespaces, snapshot.Namespace{Name: n.Name, Labels: n.Labels})
			}
		})
	}
	addGap := func(verb string, err error) {
		r.Facts.AddGap(GapFor(snapshot.TopicNamespaces, "the labels of the namespaces", verb+" namespaces", err))
	}
	if name != "" {
		one, err := getObject[corev1.Namespace](ctx, r.Client, namespacesAPI.path("", name), nil, namespacesAPI.kind)
		if err != nil {
			addGap("get", err)
			return
		}
		add(*one)
		return
	}
	err := listPages(ctx, r.Client, namespacesAPI, Scope{}, func(page *corev1.NamespaceList) error {
		add(page.Items...)
		return nil
	})
	if err != nil {
		addGap("list", err)
	}
}
