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

// maxSpeculativeTargets is how many scale targets are read one by one just in case they select the pods in question. If
// there are more, only the targets that are likely to matter are read.
const maxSpeculativeTargets = 20

// hpaTargets holds the HPAs of a namespace, or of the cluster, with the workloads that they scale. An HPA selects pods
// by its target's selector, so only the targets tell which HPAs select a pod.
type hpaTargets struct {
	hpas []*snapshot.HPA

	mu        sync.Mutex
	workloads map[*snapshot.HPA]*snapshot.Workload
	failures  map[*snapshot.HPA]error
}

// record stores the result of reading an HPA's target, and marks the HPA if the target does not exist.
func (targets *hpaTargets) record(hpa *snapshot.HPA, w *snapshot.Workload, err error) {
	targets.mu.Lock()
	defer targets.mu.Unlock()
	targets.workloads[hpa], targets.failures[hpa] = w, err
	hpa.TargetMissing = apierrors.IsNotFound(err) || isUnknownKind(err)
}

// readTargets reads the HPAs' targets that are of a built-in kind, with one list for each kind that has several. If the
// list is forbidden, it gets the targets one by one. If there are too many for that and wanted is not nil, it gets only
// the targets of the wanted HPAs.
func (r *Reading) readTargets(ctx context.Context, namespace string, hpas, wanted []*snapshot.HPA) *hpaTargets {
	targets := &hpaTargets{
		hpas:      hpas,
		workloads: map[*snapshot.HPA]*snapshot.Workload{},
		failures:  map[*snapshot.HPA]error{},
	}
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
			if len(ofKind) > 1 && r.listTargets(ctx, targets, api, namespace, ofKind) {
				return
			}
			if wanted != nil && len(ofKind) > maxSpeculativeTargets {
				ofKind = slices.DeleteFunc(ofKind, unwanted)
			}
			r.getTargets(ctx, targets, ofKind)
		})
	}
	kinds.Wait()
	return targets
}

// listTargets finds the HPAs' targets in one list. It returns false if the list is forbidden, in which case the user
// may still be allowed to get each target.
func (r *Reading) listTargets(
	ctx context.Context, targets *hpaTargets, api resource, namespace string, hpas []*snapshot.HPA,
) bool {
	workloads, err := r.listWorkloadsOnce(ctx, api, namespace)
	if apierrors.IsForbidden(err) {
		return false
	}
	for _, hpa := range hpas {
		w := workloads[snapshot.Key{Namespace: hpa.Namespace, Name: hpa.Target.Name}]
		if w != nil {
			targets.record(hpa, w, nil)
			continue
		}
		targets.record(hpa, nil, err)
		hpa.TargetMissing = err == nil
	}
	return true
}

// readCustomTargets reads the HPAs' targets that are custom resources. Each target costs a request, so if there are
// many, it reads only the targets of the HPAs for which isRelevant returns true.
func (r *Reading) readCustomTargets(ctx context.Context, targets *hpaTargets, isRelevant func(*snapshot.HPA) bool) {
	scalesBuiltIn := func(hpa *snapshot.HPA) bool { return snapshot.IsBuiltIn(hpa.Target) }
	custom := slices.DeleteFunc(slices.Clone(targets.hpas), scalesBuiltIn)
	if len(custom) > maxSpeculativeTargets {
		custom = slices.DeleteFunc(custom, func(hpa *snapshot.HPA) bool { return !isRelevant(hpa) })
	}
	r.getTargets(ctx, targets, custom)
}

// getTargets reads the target of each HPA with a request of its own.
func (r *Reading) getTargets(ctx context.Context, targets *hpaTargets, hpas []*snapshot.HPA) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, hpa := range hpas {
		group.Go(func() error {
			var w *snapshot.Workload
			api, err := r.resourceOf(hpa.Target)
			if err == nil {
				w, err = r.getWorkload(ctx, api, hpa.Namespace, hpa.Target.Name)
			}
			targets.record(hpa, w, err)
			return nil
		})
	}
	_ = group.Wait() // Each failure is recorded with its HPA.
}

// mayScale reports whether the name of the HPA's target is part of any pod's name. That is a good guess at which pods
// the HPA scales, because controllers name the pods that they create after themselves.
func mayScale(hpa *snapshot.HPA, pods []*snapshot.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return pod.Namespace == hpa.Namespace && strings.Contains(pod.Name, hpa.Target.Name)
	})
}

// index returns an index of the given pods and of the targets that were read.
func (targets *hpaTargets) index(pods []*snapshot.Pod) *snapshot.Index {
	facts := &snapshot.Snapshot{Pods: pods}
	for _, w := range targets.workloads {
		if w != nil {
			facts.Workloads = append(facts.Workloads, w)
		}
	}
	return snapshot.NewIndex(facts)
}

// relevantHPAs returns the HPAs that select any of the found pods, or that scale a workload that the user named. Such a
// workload may have no pods.
func (targets *hpaTargets) relevantHPAs(found snapshot.Found) []*snapshot.HPA {
	index := targets.index(found.Pods)
	return slices.DeleteFunc(slices.Clone(targets.hpas), func(hpa *snapshot.HPA) bool {
		return len(index.Selected(hpa.Namespace, hpa.Target)) == 0 && !found.Scales(hpa)
	})
}

// addFlaggerPrimaries adds the primary copy of each target that Flagger keeps at 0 replicas. A primary has its own HPA,
// so it is already among the targets that were read.
func (r *Reading) addFlaggerPrimaries(targets *hpaTargets, hpas []*snapshot.HPA) {
	index := targets.index(nil)
	for _, hpa := range hpas {
		if primary := index.FlaggerPrimary(targets.workloads[hpa]); primary != nil {
			r.Facts.AddWorkload(primary)
		}
	}
}
