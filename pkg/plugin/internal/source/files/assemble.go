package files

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Snapshot returns a snapshot of everything that has been read. It must be called only once.
func (c *Collector) Snapshot() (*snapshot.Snapshot, error) {
	if c.saved != nil {
		if c.subjects > 0 {
			return nil, errors.New("a snapshot cannot be read together with other objects")
		}
		c.saved.Given = c.given
		return c.saved, nil
	}
	for _, step := range c.deferred {
		step()
	}
	all := c.assemble(c.direct, func(e *entry) bool { return !c.hasLiveCounterpart(e) })
	for _, w := range all.unchecked {
		c.summary.Used--
		c.addNotChecked(w.String(), all.written[w.ID()].Place, w.because, w.next)
	}
	c.summary.Written = all.written
	s := all.snapshot(c.given)
	if all.manifestHasLivePods || slices.ContainsFunc(c.entries, c.hasLiveCounterpart) {
		s.Manifests = c.Manifests()
	}
	return s, nil
}

// Manifests returns a snapshot of only the manifests, as if the input had no live objects.
func (c *Collector) Manifests() *snapshot.Snapshot {
	isManifest := func(e *entry) bool { return e.origin == snapshot.Manifest }
	manifests := c.assemble(snapshot.NewBuilder(snapshot.FileSource), isManifest)
	s := manifests.snapshot(c.given)
	s.Input = &snapshot.Input{Written: manifests.written}
	return s
}

// assembly is a snapshot under construction. One Collector can build several, so an assembly modifies only its own
// copies of the objects.
type assembly struct {
	*snapshot.Builder
	written map[kube.ObjectRef]snapshot.Written
	// deferred holds the steps that have to wait until all objects have been added.
	deferred []func(*assembly)
	// withoutReplicas holds the workload manifests that do not set spec.replicas.
	withoutReplicas sets.Set[*snapshot.Workload]
	unchecked       []uncheckedWorkload
	// manifestHasLivePods is true if the input has live pods of a workload that is known only from its manifest.
	manifestHasLivePods bool
}

// uncheckedWorkload is a workload whose pods cannot be derived from the input.
type uncheckedWorkload struct {
	snapshot.Object
	uncheckedReason
}

// assemble adds the wanted ledger entries to a builder, links HPAs to their targets, and adds stand-in pods.
func (c *Collector) assemble(into *snapshot.Builder, wanted func(*entry) bool) *assembly {
	a := &assembly{
		Builder: into, written: map[kube.ObjectRef]snapshot.Written{}, withoutReplicas: sets.New[*snapshot.Workload](),
	}
	for _, e := range c.entries {
		if wanted(e) {
			a.written[e.ObjectRef] = e.written
			e.add(a)
		}
	}
	for _, step := range a.deferred {
		step(a)
	}
	index := snapshot.NewIndex(a.Snapshot())
	a.linkHPAs(index)
	a.addTemplatePods(index)
	return a
}

func (a *assembly) addPod(pod *snapshot.Pod) {
	if pod.Origin == snapshot.Manifest {
		pod = new(*pod)
	}
	a.AddPod(pod)
}

func (a *assembly) addWorkload(w *snapshot.Workload, omitsReplicas bool) {
	own := new(*w)
	a.AddWorkload(own)
	if omitsReplicas {
		a.withoutReplicas.Insert(own)
	}
}

// snapshot finishes the assembly. It assumes that the pods and the pod metrics in the input are complete lists, and
// applies LimitRange defaults to the pods from manifests.
func (a *assembly) snapshot(given snapshot.Given) *snapshot.Snapshot {
	s := a.Snapshot()
	s.CapturedAt = newestTime(s)
	s.Given = given
	assume := func(of snapshot.Listed, shownBy func(*snapshot.Pod) bool) {
		if slices.ContainsFunc(s.Pods, shownBy) {
			s.Complete = append(s.Complete, snapshot.List{Of: of, Assumed: true})
		}
	}
	assume(snapshot.ListedPodMetrics, func(p *snapshot.Pod) bool { return p.Latest() != nil })
	assume(snapshot.ListedPods, (*snapshot.Pod).Observed)
	for _, pod := range s.Pods {
		if pod.Origin == snapshot.Manifest && pod.Latest() != nil {
			pod.Origin = snapshot.Live // Only a pod that exists has a sample.
		}
		if pod.Origin == snapshot.Manifest && len(s.LimitRanges) > 0 {
			pod.PodSpec = *admission.RulesOf(s, pod.Namespace).WithDefaults(&pod.PodSpec)
		}
	}
	return s
}

// linkHPAs corrects the kind of an HPA's target if it names a custom kind in lower case. It also sets the replicas of a
// target manifest without spec.replicas to the HPA's minimum, as the HPA would within seconds.
func (a *assembly) linkHPAs(index *snapshot.Index) {
	kinds := map[string]string{}
	for _, w := range index.Workloads {
		kinds[strings.ToLower(w.Kind)] = w.Kind
	}
	for _, hpa := range index.HPAs {
		hpa.Target.Kind = cmp.Or(kinds[hpa.Target.Kind], hpa.Target.Kind)
		if w := index.Workload(hpa.TargetID()); a.withoutReplicas.Has(w) {
			w.Replicas = new(max(hpa.Min, 1))
		}
	}
}

// addTemplatePods adds a stand-in pod, built from the pod template, for each workload that has no live pods in the
// input. If there is no template to use, it records the workload as unchecked.
func (a *assembly) addTemplatePods(index *snapshot.Index) {
	referencedByRollout := sets.New[*snapshot.Workload]()
	for _, w := range index.Workloads {
		owner := index.TemplateOwner(w)
		if w.Kind == "Rollout" && owner != nil && owner != w {
			w.Selector = cmp.Or(w.Selector, owner.Selector)
			referencedByRollout.Insert(owner)
		}
	}
	for _, w := range index.Workloads {
		skip := func(why uncheckedReason) {
			a.unchecked = append(a.unchecked, uncheckedWorkload{w.Object, why})
		}
		hasPods := slices.ContainsFunc(index.OwnPods(w.Namespace, w.Ref), (*snapshot.Pod).Observed)
		ownedByAnother := w.ManagedBy != nil && snapshot.IsBuiltIn(w.Ref) && (w.Kind == "ReplicaSet" || w.Kind == "Job")
		owner := index.TemplateOwner(w)
		switch {
		case hasPods:
			a.manifestHasLivePods = a.manifestHasLivePods || w.Origin == snapshot.Manifest
		case ownedByAnother, referencedByRollout.Has(w):
		case owner == nil:
			skip(uncheckedReason{"the input lacks " + w.TemplateFrom.String() + ", which has its template",
				"Add that with another -f."})
		case owner.Template == nil && ptr.Deref(w.Replicas, 1) == 0:
		case owner.Template == nil && snapshot.IsBuiltIn(owner.Ref):
			skip(uncheckedReason{"it has no containers", "If it is a patch, check what it is applied to."})
		case owner.Template == nil:
			skip(byOperator)
		default:
			a.AddPod(w.TemplatePod(owner.Template))
		}
	}
}

// newestTime returns the time to treat as the present for objects that come without a capture time. That is the time of
// the newest sample, or else of the newest change.
func newestTime(s *snapshot.Snapshot) time.Time {
	var sampled, changed time.Time
	advance := func(newest *time.Time, t time.Time) {
		if t.After(*newest) {
			*newest = t
		}
	}
	for _, pod := range s.Pods {
		advance(&changed, pod.StartedAt)
		if sample := pod.Latest(); sample != nil {
			advance(&sampled, sample.Time)
		}
	}
	for _, node := range s.Nodes {
		if sample := node.Latest(); sample != nil {
			advance(&sampled, sample.Time)
		}
	}
	for _, hpa := range s.HPAs {
		if hpa.Status != nil {
			advance(&changed, hpa.Status.Changed)
			advance(&changed, hpa.Status.LastScaled)
		}
	}
	return cmp.Or(sampled, changed)
}
