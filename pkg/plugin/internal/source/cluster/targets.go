package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxCustomTargets is how many custom workloads are read on the chance that they select the pods in question.
const maxCustomTargets = 20

// autoscalers are a scope's HPAs with the workloads that they scale. An HPA counts pods by its
// target's selector, so only the targets tell which HPAs concern a pod.
type autoscalers struct {
	hpas []*snapshot.HPA

	mu       sync.Mutex
	targets  map[*snapshot.HPA]*snapshot.Workload
	failures map[*snapshot.HPA]error
}

func (a *autoscalers) record(hpa *snapshot.HPA, w *snapshot.Workload, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.targets[hpa], a.failures[hpa] = w, err
	hpa.TargetMissing = apierrors.IsNotFound(err) || isUnknownKind(err)
}

// readTargets reads the built-in targets, with one list for each kind that has several.
// If listing is refused it reads those of the wanted HPAs, or all if wanted is nil.
func (r *Reading) readTargets(ctx context.Context, namespace string, hpas, wanted []*snapshot.HPA) *autoscalers {
	a := &autoscalers{hpas: hpas, targets: map[*snapshot.HPA]*snapshot.Workload{}, failures: map[*snapshot.HPA]error{}}
	byKind := map[resource][]*snapshot.HPA{}
	for _, hpa := range hpas {
		if kind, ok := snapshot.BuiltInOf(hpa.Target); ok {
			byKind[builtIn(kind)] = append(byKind[builtIn(kind)], hpa)
		}
	}
	unwanted := func(hpa *snapshot.HPA) bool { return !slices.Contains(wanted, hpa) }
	var kinds sync.WaitGroup
	for api, ofKind := range byKind {
		kinds.Go(func() {
			if len(ofKind) > 1 && r.listTargets(ctx, a, api, namespace, ofKind) {
				return
			}
			if wanted != nil && len(ofKind) > maxCustomTargets {
				ofKind = slices.DeleteFunc(ofKind, unwanted)
			}
			r.getTargets(ctx, a, ofKind)
		})
	}
	kinds.Wait()
	return a
}

// listTargets reports false if the list is forbidden, where single reads may still be allowed.
func (r *Reading) listTargets(
	ctx context.Context, a *autoscalers, api resource, namespace string, hpas []*snapshot.HPA,
) bool {
	workloads, err := r.workloadsOf(ctx, api, namespace)
	if apierrors.IsForbidden(err) {
		return false
	}
	for _, hpa := range hpas {
		w := workloads[snapshot.Key{Namespace: hpa.Namespace, Name: hpa.Target.Name}]
		if w != nil {
			a.record(hpa, w, nil)
			continue
		}
		a.record(hpa, nil, err)
		hpa.TargetMissing = err == nil
	}
	return true
}

// readCustomTargets costs a call for each, so where there are many it reads only those that matter.
func (r *Reading) readCustomTargets(ctx context.Context, a *autoscalers, matters func(*snapshot.HPA) bool) {
	scalesBuiltIn := func(hpa *snapshot.HPA) bool { return snapshot.IsBuiltIn(hpa.Target) }
	custom := slices.DeleteFunc(slices.Clone(a.hpas), scalesBuiltIn)
	if len(custom) > maxCustomTargets {
		custom = slices.DeleteFunc(custom, func(hpa *snapshot.HPA) bool { return !matters(hpa) })
	}
	r.getTargets(ctx, a, custom)
}

func (r *Reading) getTargets(ctx context.Context, a *autoscalers, hpas []*snapshot.HPA) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, hpa := range hpas {
		group.Go(func() error {
			var w *snapshot.Workload
			api, err := r.resourceOf(hpa.Target)
			if err == nil {
				w, err = r.getWorkload(ctx, api, hpa.Namespace, hpa.Target.Name)
			}
			a.record(hpa, w, err)
			return nil
		})
	}
	_ = group.Wait() // each failure is recorded with its HPA
}

// mayScale guesses from names, which controllers pass down to the pods that they create.
func mayScale(hpa *snapshot.HPA, pods []*snapshot.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return pod.Namespace == hpa.Namespace && strings.Contains(pod.Name, hpa.Target.Name)
	})
}

// index has the workloads that were read, and the pods.
func (a *autoscalers) index(pods []*snapshot.Pod) *snapshot.Index {
	among := &snapshot.Snapshot{Pods: pods}
	for _, w := range a.targets {
		if w != nil {
			among.Workloads = append(among.Workloads, w)
		}
	}
	return snapshot.NewIndex(among)
}

// concerning returns the HPAs that count any of the pods, or that scale a named workload, which may have none.
func (a *autoscalers) concerning(found snapshot.Found) []*snapshot.HPA {
	index := a.index(found.Pods)
	return slices.DeleteFunc(slices.Clone(a.hpas), func(hpa *snapshot.HPA) bool {
		return len(index.Selected(hpa.Namespace, hpa.Target)) == 0 && !found.Scales(hpa)
	})
}

// addPrimaries adds Flagger's copies of the HPAs' workloads that rest at 0. Each has an HPA too, so it has been read.
func (r *Reading) addPrimaries(a *autoscalers, hpas []*snapshot.HPA) {
	index := a.index(nil)
	for _, hpa := range hpas {
		if primary := index.FlaggerPrimary(a.targets[hpa]); primary != nil {
			r.Facts.AddWorkload(primary)
		}
	}
}
