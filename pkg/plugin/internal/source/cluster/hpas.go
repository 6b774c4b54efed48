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
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// readHPAView reads the HPAs that the query asks for, which it also returns, and all that their controller reads.
func (c *Client) readHPAView(
	ctx context.Context, req request.Request, hooks Hooks,
) (*snapshot.Snapshot, snapshot.Found, error) {
	q := req.Query
	ctx, r := c.Begin(ctx)
	defer r.Cancel()

	// Even one HPA needs the others of its namespace: two that share pods both stop.
	all, err := r.listHPAs(ctx, Scope{Namespace: q.Namespace})
	if err != nil {
		return nil, snapshot.Found{}, r.Essential("HPAs", err)
	}
	q.Targets = slices.Clone(q.Targets)
	for i, target := range q.Targets {
		if target.Type == "" {
			continue
		}
		api, err := r.resourceNamed(target.Type)
		if err != nil {
			return nil, snapshot.Found{}, err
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
		return nil, snapshot.Found{}, err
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
	found := snapshot.Found{HPAs: wanted}
	asked := question{found: found, readPolicy: func() { r.readNamespacePolicy(ctx, q.Namespace, nil, false) }}
	pods := r.Facts.Snapshot().Pods
	if len(wanted) == 1 {
		asked.pods = slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return pod.Node == "" })
		r.readProbeFailures(ctx, q.Namespace, pods, true)
		if r.justScaled(wanted[0]) || req.Since > 0 {
			r.readTriggers(ctx, pods, req.Since > 0)
		}
	}
	if len(wanted) == 1 || req.ChangesSettings() {
		r.ReadNodesOf(ctx, pods)
		r.readNodeRoom(ctx, pods, req.ChangesSettings())
	}
	r.readNodeAutoscaling(ctx, q.Namespace, pods, len(wanted) == 1)
	if len(wanted) <= 1 && !alwaysNeedsAdmissionData(req) {
		asked.needsAdmissionData = func(s *snapshot.Snapshot) bool { return hooks.NeedsAdmissionData(s, found) }
	}
	s, err := r.finishWith(ctx, asked, req, hooks)
	return s, found, err
}

// listHPAs tries the versions newest first, which needs no discovery.
func (c *Client) listHPAs(ctx context.Context, in Scope) (hpas []*snapshot.HPA, err error) {
	api := builtIn(snapshot.HPAKind)
	api.version = "v2"
	err = List(ctx, c, api, in, func(page *autoscalingv2.HorizontalPodAutoscalerList) error {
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
		err = List(ctx, c, api, in, func(page *jsonList[json.RawMessage]) error {
			for _, item := range page.Items {
				decode := func(into metav1.Object) error { return quantity.Decode(item, into, json.Unmarshal) }
				hpa, err := convert.HPA(api.group+"/"+api.version, decode)
				if err != nil {
					return fmt.Errorf("%w: %w", ErrUnexpectedAnswer, err)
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
func (r *Reading) readBesideHPAs(ctx context.Context, namespace string, hpas []*snapshot.HPA) {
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
func (r *Reading) readAroundHPAs(ctx context.Context, namespace string, a *autoscalers, hpas []*snapshot.HPA) {
	if len(hpas) == 0 {
		return
	}
	r.readSelectedPods(ctx, namespace, a, hpas)

	var listed []*snapshot.Pod
	for _, pod := range r.Facts.Snapshot().Pods {
		if pod.From == snapshot.FromPod {
			listed = append(listed, pod)
		}
	}
	r.addPrimaries(a, hpas)
	for _, hpa := range slices.Concat(hpas, a.concerning(snapshot.Found{Pods: listed})) {
		r.Facts.AddHPA(hpa)
		if w := a.targets[hpa]; w != nil {
			r.Facts.AddWorkload(w)
		} else if err := a.failures[hpa]; err != nil && !hpa.TargetMissing {
			permission := "get the /scale of a " + hpa.Target.Kind
			r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, "which pods the HPA counts", permission, err))
		}
	}
}

func (r *Reading) readSelectedPods(ctx context.Context, namespace string, a *autoscalers, hpas []*snapshot.HPA) {
	known := r.Facts.WithoutPods()
	var scopes []Scope
	for _, hpa := range hpas {
		w := a.targets[hpa]
		if w == nil || w.Selector == "" {
			continue
		}
		selected := snapshot.List{Of: snapshot.ListedPods, Namespace: w.Namespace, Selector: w.Selector}
		if known.Covering(selected) != nil {
			continue
		}
		if in := (Scope{Namespace: w.Namespace, LabelSelector: w.Selector}); !slices.Contains(scopes, in) {
			scopes = append(scopes, in)
		}
		if len(scopes) > maxSingleReads {
			scopes = []Scope{{Namespace: namespace}}
			break
		}
	}
	var lists sync.WaitGroup
	for _, in := range scopes {
		lists.Go(func() {
			if _, err := r.listPods(ctx, in); err != nil {
				r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, "the pods that the HPA counts", "list pods", err))
			}
		})
	}
	lists.Wait()
}

// readControllerFlags leaves no gap: the pod is hidden on most clusters, and the report says what it assumes.
func (r *Reading) readControllerFlags(ctx context.Context) {
	for _, key := range []string{"component", "k8s-app"} { // kubeadm's label, then that of kOps and Talos
		var flags *snapshot.ControllerFlags
		in := Scope{Namespace: metav1.NamespaceSystem, LabelSelector: key + "=kube-controller-manager"}
		err := List(ctx, r.Client, PodsAPI, in, func(page *corev1.PodList) error {
			for i := range page.Items {
				flags = cmp.Or(flags, convert.ControllerFlags(&page.Items[i]))
			}
			return nil
		})
		if flags != nil || err != nil {
			r.Facts.Update(func(s *snapshot.Snapshot) { s.Controller = flags })
			return
		}
	}
}
