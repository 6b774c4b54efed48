package cluster

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

var (
	vpasAPI          = resource{"autoscaling.k8s.io", "v1", "verticalpodautoscalers", "VerticalPodAutoscaler"}
	scaledObjectsAPI = resource{"keda.sh", "v1alpha1", "scaledobjects", "ScaledObject"}
)

// listIfServed lists a custom resource. It returns an empty list if the cluster does not serve the resource.
func listIfServed[T any](ctx context.Context, c *Client, api resource, namespace string) (all []T, err error) {
	err = listPages(ctx, c, api, Scope{Namespace: namespace}, func(page *jsonList[T]) error {
		all = append(all, page.Items...)
		return nil
	})
	if apierrors.IsForbidden(err) {
		// RBAC denies a request even for a kind that does not exist, so ask discovery, which every user may read.
		if apierrors.IsNotFound(c.discover(ctx, api)) {
			return nil, nil
		}
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return all, err
}

// readVPAs starts to list the VPAs in the background, at most once in a reading. A failure adds a gap under gapTopic.
func (r *Reading) readVPAs(ctx context.Context, namespace string, gapTopic snapshot.Topic) {
	r.vpasRead.Do(func() {
		r.startOptional(ctx, func(ctx context.Context) { r.listVPAs(ctx, namespace, gapTopic) })
	})
}

func (r *Reading) listVPAs(ctx context.Context, namespace string, gapTopic snapshot.Topic) {
	objects, err := listIfServed[convert.VPAObject](ctx, r.Client, vpasAPI, namespace)
	if err != nil {
		r.Facts.AddGap(GapFor(gapTopic, "whether a VPA changes these requests", "list "+vpasAPI.plural, err))
		return
	}
	r.Facts.Update(func(s *snapshot.Snapshot) {
		for i := range objects {
			s.VPAs = append(s.VPAs, convert.VPA(&objects[i]))
		}
	})
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedVPAs, Namespace: namespace})
}

// readScaledObjects is like listScaledObjects, but lists at most once in a reading, and with the short timeout.
func (r *Reading) readScaledObjects(ctx context.Context, namespace string) (deleted []*snapshot.HPA) {
	r.scaledObjectsRead.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, r.ShortTimeout)
		defer cancel()
		r.deletedHPAs = r.listScaledObjects(ctx, namespace)
	})
	return r.deletedHPAs
}

// listScaledObjects adds KEDA's ScaledObjects to the snapshot. It returns the HPAs that KEDA has deleted because their
// ScaledObject is paused.
func (r *Reading) listScaledObjects(ctx context.Context, namespace string) (deleted []*snapshot.HPA) {
	objects, err := listIfServed[convert.KEDAObject](ctx, r.Client, scaledObjectsAPI, namespace)
	if err != nil {
		const what = "whether KEDA has paused scaling, or a trigger fails"
		r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, what, "list "+scaledObjectsAPI.plural, err))
		return nil
	}
	for i := range objects {
		r.Facts.Update(func(s *snapshot.Snapshot) {
			s.ScaledObjects = append(s.ScaledObjects, convert.ScaledObject(&objects[i]))
		})
		if hpa := convert.DeletedHPA(&objects[i]); hpa != nil {
			deleted = append(deleted, hpa)
		}
	}
	return deleted
}

// withDeleted appends the HPAs of paused ScaledObjects to hpas. It skips an HPA that is still in the list because KEDA
// has not deleted it yet.
func withDeleted(hpas, deleted []*snapshot.HPA) []*snapshot.HPA {
	for _, gone := range deleted {
		if !slices.ContainsFunc(hpas, func(hpa *snapshot.HPA) bool { return hpa.Key == gone.Key }) {
			hpas = append(hpas, gone)
		}
	}
	return hpas
}

// addPausedHPAs adds the HPAs that KEDA has deleted for a pause, if they would scale any of the found workloads.
func (r *Reading) addPausedHPAs(ctx context.Context, namespace string, found snapshot.Found) {
	for _, hpa := range r.readScaledObjects(ctx, namespace) {
		scaled := func(g snapshot.Group) bool {
			return g.ID() == hpa.TargetID() ||
				g.Namespace == hpa.Namespace && len(g.Pods) > 0 && g.Pods[0].OwnedBy(hpa.Target)
		}
		if slices.ContainsFunc(found.Groups, scaled) {
			r.Facts.AddHPAUnlessKnown(hpa)
		}
	}
}

// wasAutoscaled reports whether KEDA or the HPA controller last wrote the workload's replica count.
func wasAutoscaled(w *snapshot.Workload) bool {
	return slices.ContainsFunc(w.ReplicasWriters, func(writer string) bool {
		return strings.Contains(writer, "keda") || strings.Contains(writer, "controller-manager")
	})
}
