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

// Snapshot returns what has been read. It is called once.
func (c *Collector) Snapshot() (*snapshot.Snapshot, error) {
	if c.saved != nil {
		if c.subjects > 0 {
			return nil, errors.New("a snapshot cannot be read together with other objects")
		}
		c.saved.Given = c.given
		return c.saved, nil
	}
	for _, step := range c.lastSteps {
		step()
	}
	whole := c.assemble(c.direct, func(e *entry) bool { return !c.isDumpedToo(e) })
	for _, unseen := range whole.unseen {
		c.account.Used--
		c.notChecked(unseen.String(), whole.written[unseen.ID()].Place, unseen.because, unseen.next)
	}
	c.account.Written = whole.written
	s := whole.snapshot(c.given)
	if whole.manifestRuns || slices.ContainsFunc(c.entries, c.isDumpedToo) {
		s.Manifests = c.Manifests()
	}
	return s, nil
}

// Manifests returns a snapshot of the manifests alone, as if the input had nothing else.
func (c *Collector) Manifests() *snapshot.Snapshot {
	isManifest := func(e *entry) bool { return e.origin == snapshot.Manifest }
	alone := c.assemble(snapshot.NewBuilder(snapshot.FileSource), isManifest)
	s := alone.snapshot(c.given)
	s.Input = &snapshot.Input{Written: alone.written}
	return s
}

// assembly is one snapshot in the making. It changes only its own copies of the objects.
type assembly struct {
	*snapshot.Builder
	written map[kube.ObjectRef]snapshot.Written
	// lastSteps depend on what else it has.
	lastSteps []func(*assembly)
	// countLeftOut has the manifests that set no replicas.
	countLeftOut sets.Set[*snapshot.Workload]
	unseen       []unseenWorkload
	// manifestRuns says that it has the pods of a workload that it knows by its manifest.
	manifestRuns bool
}

// unseenWorkload is one whose pods cannot be seen.
type unseenWorkload struct {
	snapshot.Object
	maker
}

func (c *Collector) assemble(into *snapshot.Builder, wanted func(*entry) bool) *assembly {
	a := &assembly{
		Builder: into, written: map[kube.ObjectRef]snapshot.Written{}, countLeftOut: sets.New[*snapshot.Workload](),
	}
	for _, e := range c.entries {
		if wanted(e) {
			a.written[e.ObjectRef] = e.written
			e.add(a)
		}
	}
	for _, step := range a.lastSteps {
		step(a)
	}
	index := snapshot.NewIndex(a.Snapshot())
	a.followHPAs(index)
	a.addStandIns(index)
	return a
}

func (a *assembly) addPod(pod *snapshot.Pod) {
	if pod.Origin == snapshot.Manifest {
		pod = new(*pod)
	}
	a.AddPod(pod)
}

func (a *assembly) addWorkload(w *snapshot.Workload, leavesCountOut bool) {
	own := new(*w)
	a.AddWorkload(own)
	if leavesCountOut {
		a.countLeftOut.Insert(own)
	}
}

func (a *assembly) snapshot(given snapshot.Given) *snapshot.Snapshot {
	s := a.Snapshot()
	s.CapturedAt, s.Given = newestTime(s), given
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

// followHPAs links an HPA to a custom kind that it names in lower case. It gives a manifest that leaves its count
// to an HPA the one that it has within seconds: the minimum.
func (a *assembly) followHPAs(index *snapshot.Index) {
	kinds := map[string]string{}
	for _, w := range index.Workloads {
		kinds[strings.ToLower(w.Kind)] = w.Kind
	}
	for _, hpa := range index.HPAs {
		hpa.Target.Kind = cmp.Or(kinds[hpa.Target.Kind], hpa.Target.Kind)
		if w := index.Workload(hpa.TargetID()); a.countLeftOut.Has(w) {
			w.Replicas = new(max(hpa.Min, 1))
		}
	}
}

// addStandIns gives each workload without pods one that stands for those it would create.
func (a *assembly) addStandIns(index *snapshot.Index) {
	lent := sets.New[*snapshot.Workload]()
	for _, w := range index.Workloads {
		if holder := index.TemplateOwner(w); w.Kind == "Rollout" && holder != nil && holder != w {
			w.Selector = cmp.Or(w.Selector, holder.Selector)
			lent.Insert(holder)
		}
	}
	for _, w := range index.Workloads {
		unseen := func(why maker) {
			a.unseen = append(a.unseen, unseenWorkload{w.Object, why})
		}
		hasPods := slices.ContainsFunc(index.OwnPods(w.Namespace, w.Ref), (*snapshot.Pod).Observed)
		ownedByAnother := w.ManagedBy != nil && snapshot.IsBuiltIn(w.Ref) && (w.Kind == "ReplicaSet" || w.Kind == "Job")
		switch holder := index.TemplateOwner(w); {
		case hasPods:
			a.manifestRuns = a.manifestRuns || w.Origin == snapshot.Manifest
		case ownedByAnother, lent.Has(w):
		case holder == nil:
			unseen(maker{"the input lacks " + w.TemplateFrom.String() + ", which has its template",
				"Add that with another -f."})
		case holder.Template == nil && ptr.Deref(w.Replicas, 1) == 0:
		case holder.Template == nil && snapshot.IsBuiltIn(holder.Ref):
			unseen(maker{"it has no containers", "If it is a patch, check what it is applied to."})
		case holder.Template == nil:
			unseen(byOperator)
		default:
			a.AddPod(w.StandIn(holder.Template))
		}
	}
}

// newestTime is "now" for objects that carry no capture time: the newest sample, or else the newest change.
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
