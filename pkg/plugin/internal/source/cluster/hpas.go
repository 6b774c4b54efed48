package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// ReadHPAs reads the HPAs that the query asks for, which it also returns, and all that their controller reads.
func (c *Client) ReadHPAs(
	ctx context.Context, q snapshot.Query, options Options,
) (*snapshot.Snapshot, []*snapshot.HPA, error) {
	ctx, r := c.begin(ctx)
	defer r.cancel()

	// Even one HPA needs the others of its namespace: two that share pods both stop.
	all, err := r.listHPAs(ctx, scope{namespace: q.Namespace})
	if err != nil {
		return nil, nil, r.essential("HPAs", err)
	}
	q.Targets = slices.Clone(q.Targets)
	for i, target := range q.Targets {
		if target.Type == "" {
			continue
		}
		api, err := r.resourceNamed(target.Type)
		if err != nil {
			return nil, nil, err
		}
		if !api.ref("").Named(target.Type) {
			q.Targets[i].Type = api.kind // a custom kind's short name
		}
	}
	wanted, err := snapshot.FindHPAs(all, q)
	if errors.Is(err, snapshot.ErrNotFound) || len(q.Targets) == 0 {
		all = withDeleted(all, r.readScaledObjects(ctx, q.Namespace))
		wanted, err = snapshot.FindHPAs(all, q)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(wanted) == 1 { // even with -A, the other namespaces have no part in it
		q.Namespace = wanted[0].Namespace
		all = slices.DeleteFunc(all, func(hpa *snapshot.HPA) bool { return hpa.Namespace != q.Namespace })
	}
	r.readBesideHPAs(ctx, q.Namespace, wanted)
	a := r.readTargets(ctx, q.Namespace, all, wanted)
	r.readCustomTargets(ctx, a, func(hpa *snapshot.HPA) bool {
		sameTarget := func(w *snapshot.HPA) bool { return w.Namespace == hpa.Namespace && w.Target == hpa.Target }
		return slices.ContainsFunc(wanted, sameTarget)
	})
	r.readAroundHPAs(ctx, q.Namespace, a, wanted)
	asked := question{hpas: wanted, surround: func() { r.readSurroundings(ctx, q.Namespace, nil, false) }}
	pods := r.facts.Snapshot().Pods
	if len(wanted) == 1 {
		asked.pods = slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return pod.Node == "" })
		r.readProbeFailures(ctx, q.Namespace, pods, true)
		if r.justScaled(wanted[0]) || options.Past {
			r.readTriggers(ctx, pods, options.Past)
		}
	}
	if len(wanted) == 1 || options.NodeRoom {
		r.readNodesOf(ctx, pods)
		r.readNodeRoom(ctx, pods, options.NodeRoom)
	}
	r.readNodeAutoscaling(ctx, q.Namespace, pods, len(wanted) == 1)
	if len(wanted) <= 1 && options.Troubled != nil {
		asked.troubled = func(s *snapshot.Snapshot) bool { return options.Troubled(s, snapshot.Found{}, wanted) }
	}
	s, err := r.finishWith(ctx, asked, options.Present)
	return s, wanted, err
}

// listHPAs tries the versions newest first, which needs no discovery.
func (c *Client) listHPAs(ctx context.Context, in scope) (hpas []*snapshot.HPA, err error) {
	api := builtIn(snapshot.HPAKind)
	api.version = "v2"
	err = list(ctx, c, api, in, func(page *autoscalingv2.HorizontalPodAutoscalerList) error {
		for i := range page.Items {
			hpas = append(hpas, convert.HPAV2(&page.Items[i]))
		}
		return nil
	})
	for _, api.version = range []string{"v2beta2", "v1"} {
		if !apierrors.IsNotFound(err) {
			break
		}
		hpas = nil
		err = list(ctx, c, api, in, func(page *jsonList[json.RawMessage]) error {
			for _, item := range page.Items {
				decode := func(into metav1.Object) error { return quantity.Decode(item, into, json.Unmarshal) }
				hpa, err := convert.HPA(api.group+"/"+api.version, decode)
				if err != nil {
					return fmt.Errorf("%w: %w", errGarbage, err)
				}
				hpas = append(hpas, hpa)
			}
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return hpas, nil
}

// readBesideHPAs starts the reads that their replay needs and that do not wait for their targets.
func (r *reading) readBesideHPAs(ctx context.Context, namespace string, hpas []*snapshot.HPA) {
	if len(hpas) > 0 {
		r.briefly(ctx, r.readControllerFlags)
		r.readVPAs(ctx, namespace, snapshot.TopicHPAInput)
		if slices.ContainsFunc(hpas, (*snapshot.HPA).ByKEDA) {
			r.background.Go(func() { r.readScaledObjects(ctx, namespace) })
		}
		r.background.Go(func() { r.readRescales(ctx, namespace, hpas) })
	}
}

// readAroundHPAs reads the pods that the given HPAs count, and adds the HPAs and their rivals to the snapshot.
func (r *reading) readAroundHPAs(ctx context.Context, namespace string, a *autoscalers, hpas []*snapshot.HPA) {
	if len(hpas) == 0 {
		return
	}
	r.readSelectedPods(ctx, namespace, a, hpas)

	var listed []*snapshot.Pod
	for _, pod := range r.facts.Snapshot().Pods {
		if pod.From == snapshot.FromPod {
			listed = append(listed, pod)
		}
	}
	r.addPrimaries(a, hpas)
	for _, hpa := range slices.Concat(hpas, a.concerning(snapshot.Found{Pods: listed})) {
		r.facts.AddHPA(hpa)
		if w := a.targets[hpa]; w != nil {
			r.facts.AddWorkload(w)
		} else if err := a.failures[hpa]; err != nil && !hpa.TargetMissing {
			permission := "get the /scale of a " + hpa.Target.Kind
			r.facts.AddGap(gapFor(snapshot.TopicHPAInput, "which pods the HPA counts", permission, err))
		}
	}
}

func (r *reading) readSelectedPods(ctx context.Context, namespace string, a *autoscalers, hpas []*snapshot.HPA) {
	known := r.facts.WithoutPods()
	var scopes []scope
	for _, hpa := range hpas {
		w := a.targets[hpa]
		if w == nil || w.Selector == "" {
			continue
		}
		selected := snapshot.List{Of: snapshot.ListedPods, Namespace: w.Namespace, Selector: w.Selector}
		if known.Covering(selected) != nil {
			continue
		}
		if in := (scope{namespace: w.Namespace, labels: w.Selector}); !slices.Contains(scopes, in) {
			scopes = append(scopes, in)
		}
		if len(scopes) > maxSingleReads {
			scopes = []scope{{namespace: namespace}}
			break
		}
	}
	var lists sync.WaitGroup
	for _, in := range scopes {
		lists.Go(func() {
			if _, err := r.listPods(ctx, in); err != nil {
				r.facts.AddGap(gapFor(snapshot.TopicHPAInput, "the pods that the HPA counts", "list pods", err))
			}
		})
	}
	lists.Wait()
}

// readControllerFlags leaves no gap: the pod is hidden on most clusters, and the report says what it assumes.
func (r *reading) readControllerFlags(ctx context.Context) {
	for _, key := range []string{"component", "k8s-app"} { // kubeadm's label, then that of kOps and Talos
		var flags *snapshot.ControllerFlags
		in := scope{namespace: metav1.NamespaceSystem, labels: key + "=kube-controller-manager"}
		err := list(ctx, r.Client, podsAPI, in, func(page *corev1.PodList) error {
			for i := range page.Items {
				flags = cmp.Or(flags, convert.ControllerFlags(&page.Items[i]))
			}
			return nil
		})
		if flags != nil || err != nil {
			r.facts.Update(func(s *snapshot.Snapshot) { s.Controller = flags })
			return
		}
	}
}
