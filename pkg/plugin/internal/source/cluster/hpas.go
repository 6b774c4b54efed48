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

// readHPAView reads the HPAs that the query selects, and everything that the HPA controller reads for them. It returns
// the snapshot and the selected HPAs.
func (c *Client) readHPAView(
	ctx context.Context, req request.Request, hooks Hooks,
) (*snapshot.Snapshot, snapshot.Found, error) {
	q := req.Query
	ctx, r := c.StartReading(ctx)
	defer r.Cancel()

	// All HPAs of the namespace are needed even to explain one, because two HPAs that select the same pods both stop
	// scaling.
	all, err := r.listHPAs(ctx, Scope{Namespace: q.Namespace})
	if err != nil {
		return nil, snapshot.Found{}, r.FatalError("HPAs", err)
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
			q.Targets[i].Type = api.kind // The user typed a custom kind's short name.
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
	found := snapshot.Found{HPAs: wanted}
	if req.TunesMany(found) {
		s, err := r.finishForTuning(ctx, req, found, r.readTargets(ctx, q.Namespace, all, wanted), true)
		return s, found, err
	}
	if len(wanted) == 1 { // Other namespaces cannot affect a single HPA, even with -A.
		q.Namespace = wanted[0].Namespace
		all = slices.DeleteFunc(all, func(hpa *snapshot.HPA) bool { return hpa.Namespace != q.Namespace })
	}
	r.startHPAReads(ctx, q.Namespace, wanted)
	targets := r.readTargets(ctx, q.Namespace, all, wanted)
	r.readCustomTargets(ctx, targets, func(hpa *snapshot.HPA) bool {
		sameTarget := func(w *snapshot.HPA) bool { return w.Namespace == hpa.Namespace && w.Target == hpa.Target }
		return slices.ContainsFunc(wanted, sameTarget)
	})
	r.addHPAsWithPods(ctx, q.Namespace, targets, wanted)
	subject := readSubject{found: found, readPolicy: func() { r.readNamespacePolicy(ctx, q.Namespace, nil, false) }}
	pods := r.Facts.Snapshot().Pods
	if len(wanted) == 1 {
		subject.pods = slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return pod.Node == "" })
		r.readProbeFailures(ctx, q.Namespace, pods, true)
		if r.justScaled(wanted[0]) || req.Window.IsSet() {
			r.readRolloutHistory(ctx, pods, req.Window.IsSet())
		}
	}
	if len(wanted) == 1 || req.ChangesSettings() {
		r.ReadNodesOf(ctx, pods)
		r.readNodeHeadroom(ctx, pods, req.ChangesSettings())
	}
	r.readNodeAutoscaling(ctx, q.Namespace, pods, len(wanted) == 1)
	if len(wanted) <= 1 && !alwaysNeedsNamespacePolicy(req) {
		subject.needsNamespacePolicy = func(s *snapshot.Snapshot) bool { return hooks.NeedsNamespacePolicy(s, found) }
	}
	s, err := r.finishWithPresent(ctx, subject, req, hooks)
	return s, found, err
}

// listHPAs lists HPAs in the newest API version that the server has. It tries each version in turn, which avoids
// discovery.
func (c *Client) listHPAs(ctx context.Context, scope Scope) (hpas []*snapshot.HPA, err error) {
	api := builtIn(snapshot.HPAKind)
	api.version = "v2"
	err = listPages(ctx, c, api, scope, func(page *autoscalingv2.HorizontalPodAutoscalerList) error {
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
		err = listPages(ctx, c, api, scope, func(page *jsonList[json.RawMessage]) error {
			for _, item := range page.Items {
				decode := func(into metav1.Object) error { return quantity.Decode(item, into, json.Unmarshal) }
				hpa, err := convert.HPA(api.group+"/"+api.version, decode)
				if err != nil {
					return fmt.Errorf("%w: %w", ErrUnexpectedResponse, err)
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

// startHPAReads starts the background reads that a replay of the HPAs needs and that do not depend on their targets:
// the controller's flags, VPAs, KEDA's ScaledObjects and the rescale events.
func (r *Reading) startHPAReads(ctx context.Context, namespace string, hpas []*snapshot.HPA) {
	if len(hpas) > 0 {
		r.startOptional(ctx, r.readControllerFlags)
		r.readVPAs(ctx, namespace, snapshot.TopicHPAInput)
		if slices.ContainsFunc(hpas, (*snapshot.HPA).ByKEDA) {
			r.background.Go(func() { r.readScaledObjects(ctx, namespace) })
		}
		r.background.Go(func() { r.readRescales(ctx, namespace, hpas) })
	}
}

// addHPAsWithPods reads the pods that the given HPAs select. It then adds those HPAs, any overlapping HPAs, and their
// targets to the snapshot.
func (r *Reading) addHPAsWithPods(ctx context.Context, namespace string, targets *hpaTargets, hpas []*snapshot.HPA) {
	if len(hpas) == 0 {
		return
	}
	r.readSelectedPods(ctx, namespace, targets, hpas)

	var listed []*snapshot.Pod
	for _, pod := range r.Facts.Snapshot().Pods {
		if pod.From == snapshot.FromPod {
			listed = append(listed, pod)
		}
	}
	r.addFlaggerPrimaries(targets, hpas)
	hpas = slices.Concat(hpas, targets.relevantHPAs(snapshot.Found{Pods: listed}))
	for _, hpa := range hpas {
		r.Facts.AddHPA(hpa)
	}
	r.addTargets(targets, hpas)
}

// addTargets adds the workloads that the HPAs scale to the snapshot, or a gap for those that could not be read.
func (r *Reading) addTargets(targets *hpaTargets, hpas []*snapshot.HPA) {
	for _, hpa := range hpas {
		if w := targets.workloads[hpa]; w != nil {
			r.Facts.AddWorkload(w)
		} else if err := targets.failures[hpa]; err != nil && !hpa.TargetMissing {
			permission := "get the /scale of a " + hpa.Target.Kind
			r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, "which pods the HPA counts", permission, err))
		}
	}
}

// readSelectedPods lists the pods that the HPAs select, unless an earlier list already covers them. If that would take
// many lists, it lists all pods of the namespace instead.
func (r *Reading) readSelectedPods(ctx context.Context, namespace string, targets *hpaTargets, hpas []*snapshot.HPA) {
	known := r.Facts.WithoutPods()
	var scopes []Scope
	for _, hpa := range hpas {
		w := targets.workloads[hpa]
		if w == nil || w.Selector == "" {
			continue
		}
		selected := snapshot.List{Of: snapshot.ListedPods, Namespace: w.Namespace, Selector: w.Selector}
		if known.Covering(selected) != nil {
			continue
		}
		scope := Scope{Namespace: w.Namespace, LabelSelector: w.Selector}
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
		if len(scopes) > maxSingleReads {
			scopes = []Scope{{Namespace: namespace}}
			break
		}
	}
	var lists sync.WaitGroup
	for _, scope := range scopes {
		lists.Go(func() {
			if _, err := r.listPods(ctx, scope); err != nil {
				r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, "the pods that the HPA counts", "list pods", err))
			}
		})
	}
	lists.Wait()
}

// readControllerFlags reads the HPA flags from the kube-controller-manager's pod. A failure adds no gap, because most
// clusters hide that pod and the report says which values it assumes.
func (r *Reading) readControllerFlags(ctx context.Context) {
	for _, key := range []string{"component", "k8s-app"} { // kubeadm uses the first label, kOps and Talos the second.
		var flags *snapshot.ControllerFlags
		scope := Scope{Namespace: metav1.NamespaceSystem, LabelSelector: key + "=kube-controller-manager"}
		err := r.ListPodPages(ctx, scope, func(page *corev1.PodList) error {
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

// addHPAsGap adds the gap for a list of HPAs that failed. It does nothing for a nil error.
func (r *Reading) addHPAsGap(err error) {
	if err != nil {
		const what = "whether an HPA scales these pods"
		r.Facts.AddGap(GapFor(snapshot.TopicHPAs, what, "list horizontalpodautoscalers", err))
	}
}
