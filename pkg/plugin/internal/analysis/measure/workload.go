package measure

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Workload is those pods of one object that were asked about, or a pod with no owner.
type Workload struct {
	snapshot.Group
	View report.Workload
	// Members are its measured pods, and Serving those that hold CPU and are not on their way out.
	Members, Serving []*Pod
	// Facts is nil if the object itself was not read.
	Facts *snapshot.Workload
	// HPA is the one that scales it, or else the first that counts its pods, or nil.
	HPA *HPA
	// Successor is set if it rests at 0, and only lends its template to this other workload.
	Successor *snapshot.Ref
	// AdmissionFailure is set if its pods are refused.
	AdmissionFailure *AdmissionFailure
	Recent           Recent
}

// Workloads measures the groups by their measured pods. It leaves out one whose pods were all passed over.
func (c *Cluster) Workloads(groups []snapshot.Group, measured []*Pod) (workloads []*Workload) {
	byFacts := make(map[*snapshot.Pod]*Pod, len(measured))
	for _, p := range measured {
		byFacts[p.Pod] = p
	}
	for _, group := range groups {
		w := &Workload{Group: group, Facts: c.Facts.Workload(group.ID())}
		for _, pod := range group.Pods {
			if p := byFacts[pod]; p != nil {
				w.Members = append(w.Members, p)
			}
		}
		if len(w.Members) == 0 && len(group.Pods) > 0 {
			continue
		}
		w.Serving = slicex.Filter(w.Members, func(p *Pod) bool { return !p.Finished() && !p.Deleting })
		w.HPA, w.AdmissionFailure = c.hpaOf(w), c.AdmissionFailure(w.Owner())
		w.Successor = c.Facts.Successor(w.Facts)
		w.measure(c)
		w.Recent = c.recent(w)
		workloads = append(workloads, w)
	}
	return workloads
}

// Owner is the workload itself or, for a pod that was picked from among its replicas, theirs.
func (w *Workload) Owner() snapshot.Object {
	owner := w.Object
	if len(w.Members) > 0 && w.Kind == snapshot.PodKind.Kind {
		owner.Ref = ptr.Deref(w.Members[0].Workload(), owner.Ref)
	}
	return owner
}

// ScaledBy measures what an HPA scales, or is nil if its pods are unknown. It leaves out throttling, which an
// HPA's view reads only for new pods.
func (c *Cluster) ScaledBy(h *HPA, measured []*Pod) *Workload {
	own := slicex.Filter(h.Own, func(pod *snapshot.Pod) bool { return pod.From != snapshot.FromUsage })
	group := snapshot.Group{Object: h.TargetObject(), Pods: own}
	workloads := c.Workloads([]snapshot.Group{group}, measured)
	if len(workloads) == 0 || len(own) == 0 && !h.SamplesKnown {
		return nil
	}
	v := &workloads[0].View
	if v.Throttling = nil; v.Busiest != nil {
		v.Busiest.Throttling = nil
	}
	return workloads[0]
}

func (c *Cluster) hpaOf(w *Workload) *HPA {
	hpa := c.selection.byTarget[w.ID()]
	if hpa != nil && (len(w.Members) == 0 || slices.Contains(c.selection.counters[w.Members[0].Pod].all(), hpa)) {
		return c.HPA(hpa)
	} else if len(w.Members) > 0 {
		return w.Members[0].HPA
	}
	return nil
}

func (w *Workload) measure(c *Cluster) {
	v := &w.View
	v.ObjectRef = w.ID()
	if w.Facts != nil {
		v.DesiredReplicas = w.Facts.Replicas
	}
	for _, p := range w.Serving {
		if !p.View.Template {
			v.Replicas++
		}
		if p.Phase == snapshot.Running {
			v.RunningReplicas++
		}
		v.HPA, v.Throttling = cmp.Or(v.HPA, p.View.HPA), worseThrottling(v.Throttling, p.Focused().Throttling)
		v.Waiting = worseWaiting(v.Waiting, p.Focused().Waiting)
	}
	w.measureUse()
	w.measureRevisions(c.Facts.Revisions)
	w.measureRatios()
}

func (w *Workload) measureUse() {
	v, sampled := &w.View, sampledAmong(w.Serving)
	v.SampledReplicas, v.Usage = len(sampled), meanUse(sampled)
	for _, p := range sampled {
		if figures := p.Focused(); v.Busiest == nil || *figures.Usage > *v.Busiest.Usage {
			v.Busiest = &report.Busiest{Name: p.Name, Figures: figures}
		}
		if ptr.Deref(p.View.WindowSeconds, 0) > ptr.Deref(v.WindowSeconds, 0) {
			v.WindowSeconds = p.View.WindowSeconds
		}
		if v.Timestamp.IsZero() || p.View.Timestamp.Before(v.Timestamp) {
			v.Timestamp = p.View.Timestamp
		}
	}
}

func sampledAmong(pods []*Pod) []*Pod {
	return slicex.Filter(pods, func(p *Pod) bool { return p.Focused().Usage != nil })
}

// meanUse is rounded down, like the HPA's. It is nil if no pod has a sample.
func meanUse(pods []*Pod) *int64 {
	var total, sampled int64
	for _, p := range pods {
		if usage := p.Focused().Usage; usage != nil {
			total, sampled = total+*usage, sampled+1
		}
	}
	if sampled == 0 {
		return nil
	}
	return new(total / sampled)
}

// measureRevisions goes by the ReplicaSets' numbers or, without them, by whose first pod started last.
func (w *Workload) measureRevisions(known []snapshot.Revision) {
	differs := func(p *Pod) bool { return p.Revision() != w.Serving[0].Revision() }
	if !slices.ContainsFunc(w.Serving, differs) {
		return
	}
	revisions := groupBy(w.Serving, (*Pod).Revision)
	number := func(pods []*Pod) int {
		i := slices.IndexFunc(known, func(r snapshot.Revision) bool {
			return r.Namespace == w.Namespace && pods[0].Owner != nil && r.Name == pods[0].Owner.Name
		})
		if i < 0 {
			return 0
		}
		return known[i].Number
	}
	allNumbered := !slices.ContainsFunc(revisions, func(pods []*Pod) bool { return number(pods) == 0 })
	slices.SortStableFunc(revisions, func(x, y []*Pod) int {
		if allNumbered {
			return cmp.Compare(number(y), number(x))
		}
		return firstStart(y).Compare(firstStart(x))
	})
	age := report.NewRevision
	for _, pods := range revisions {
		revision := report.Revision{Hash: pods[0].Revision(), Age: age, Pods: len(pods), Usage: meanUse(pods)}
		w.View.Revisions = append(w.View.Revisions, revision)
		for _, p := range pods {
			p.View.Age = age
		}
		age = report.OldRevision
	}
}

// firstStart takes a pod that has not started as the newest.
func firstStart(pods []*Pod) time.Time {
	first := pods[0].Now
	for _, p := range pods {
		if !p.StartedAt.IsZero() && p.StartedAt.Before(first) {
			first = p.StartedAt
		}
	}
	return first
}

// groupBy keeps the order of first appearance.
func groupBy[T any, K comparable](all []T, key func(T) K) (groups [][]T) {
	place := map[K]int{}
	for _, item := range all {
		k := key(item)
		if _, begun := place[k]; !begun {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], item)
	}
	return groups
}
