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

// Workload holds the pods of one object that the user asked about, with their figures. A pod without an owner is a
// Workload of its own.
type Workload struct {
	snapshot.Group
	View report.Workload
	// Members are the measured pods. Serving are the members that are neither finished nor terminating.
	Members, Serving []*Pod
	// Facts is the workload object from the snapshot. It is nil if only the pods were read.
	Facts *snapshot.Workload
	// HPA is the HPA that scales the workload, or else the first HPA that selects its pods, or nil.
	HPA *HPA
	// Successor is set if the workload is kept at 0 replicas and only provides the template for another workload, such
	// as a Flagger primary or an Argo Rollout. It names that other workload.
	Successor *snapshot.Ref
	// AdmissionFailure is set if the workload's pods are refused.
	AdmissionFailure *AdmissionFailure
	Recent           Recent
}

// Workloads measures each group from its measured pods. It leaves out a group that has pods if none of them was
// measured.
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
		w.HPA = c.hpaOf(w)
		w.AdmissionFailure = c.AdmissionFailure(w.Owner())
		w.Successor = c.Facts.Successor(w.Facts)
		w.measure(c)
		w.Recent = c.recent(w)
		workloads = append(workloads, w)
	}
	return workloads
}

// Owner returns the workload itself or, if the user picked one pod by name, the workload of that pod.
func (w *Workload) Owner() snapshot.Object {
	owner := w.Object
	if len(w.Members) > 0 && w.Kind == snapshot.PodKind.Kind {
		owner.Ref = ptr.Deref(w.Members[0].Workload(), owner.Ref)
	}
	return owner
}

// ScaledBy measures the workload that an HPA scales, or returns nil if its pods are unknown. It leaves out throttling,
// because the view of an HPA reads counters only for new pods.
func (c *Cluster) ScaledBy(h *HPA, measured []*Pod) *Workload {
	own := slicex.Filter(h.Own, func(pod *snapshot.Pod) bool { return pod.From != snapshot.FromUsage })
	group := snapshot.Group{Object: h.TargetObject(), Pods: own}
	workloads := c.Workloads([]snapshot.Group{group}, measured)
	if len(workloads) == 0 || len(own) == 0 && !h.SamplesKnown {
		return nil
	}
	v := &workloads[0].View
	v.Throttling = nil
	if v.Busiest != nil {
		v.Busiest.Throttling = nil
	}
	return workloads[0]
}

func (c *Cluster) hpaOf(w *Workload) *HPA {
	hpa := c.selection.byTarget[w.ID()]
	if hpa != nil && (len(w.Members) == 0 || slices.Contains(c.selection.ofPod[w.Members[0].Pod].all(), hpa)) {
		return c.HPA(hpa)
	}
	if len(w.Members) > 0 {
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
		v.HPA = cmp.Or(v.HPA, p.View.HPA)
		v.Throttling = worseThrottling(v.Throttling, p.Focused().Throttling)
		v.Waiting = worseWaiting(v.Waiting, p.Focused().Waiting)
	}
	w.measureUsage()
	w.measureRevisions(c.Facts.Revisions)
	w.measureRatios()
}

func (w *Workload) measureUsage() {
	v := &w.View
	sampled := sampledAmong(w.Serving)
	v.SampledReplicas = len(sampled)
	v.Usage = meanUsage(sampled)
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

// meanUsage returns the mean usage of the sampled pods, rounded down as the HPA does. It returns nil if no pod has a
// sample.
func meanUsage(pods []*Pod) *int64 {
	var total, sampled int64
	for _, p := range pods {
		if usage := p.Focused().Usage; usage != nil {
			total += *usage
			sampled++
		}
	}
	if sampled == 0 {
		return nil
	}
	return new(total / sampled)
}

// measureRevisions lists the pods' revisions, newest first, if there are several, and marks each pod as new or old. It
// orders them by the ReplicaSets' revision numbers or, without those, by the start of each revision's first pod.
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
		revision := report.Revision{Hash: pods[0].Revision(), Age: age, Pods: len(pods), Usage: meanUsage(pods)}
		w.View.Revisions = append(w.View.Revisions, revision)
		for _, p := range pods {
			p.View.Age = age
		}
		age = report.OldRevision
	}
}

// firstStart returns the earliest start of the pods. A pod that has not started counts as starting now.
func firstStart(pods []*Pod) time.Time {
	first := pods[0].Now
	for _, p := range pods {
		if !p.StartedAt.IsZero() && p.StartedAt.Before(first) {
			first = p.StartedAt
		}
	}
	return first
}
