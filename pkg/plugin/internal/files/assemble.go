package files

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit"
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
	for _, e := range c.entries {
		e.add()
	}
	for _, step := range c.lastSteps {
		step()
	}
	index := snapshot.NewIndex(c.builder.Snapshot())
	c.followHPAs(index)
	c.addTemplatePods(index)

	s := c.builder.Snapshot()
	s.CapturedAt, s.Given = newestTime(s), c.given
	assume := func(of snapshot.Listed, shownBy func(*snapshot.Pod) bool) {
		if slices.ContainsFunc(s.Pods, shownBy) {
			s.Complete = append(s.Complete, snapshot.List{Of: of, Assumed: true})
		}
	}
	assume(snapshot.ListedPodMetrics, func(p *snapshot.Pod) bool { return p.Latest() != nil })
	assume(snapshot.ListedPods, func(p *snapshot.Pod) bool { return p.Phase != "" })
	for _, pod := range s.Pods {
		if admitted := pod.Phase != ""; !admitted && len(s.LimitRanges) > 0 {
			pod.PodSpec = *admit.RulesOf(s, pod.Namespace).WithDefaults(&pod.PodSpec)
		}
	}
	return s, nil
}

// followHPAs links an HPA to a custom kind that it names in lower case. It gives a manifest that leaves its count
// to an HPA the one that it has within seconds: the minimum.
func (c *Collector) followHPAs(index *snapshot.Index) {
	leftOut, kinds := sets.New(c.countLeftOut...), map[string]string{}
	for _, w := range index.Workloads {
		kinds[strings.ToLower(w.Kind)] = w.Kind
	}
	for _, hpa := range index.HPAs {
		hpa.Target.Kind = cmp.Or(kinds[hpa.Target.Kind], hpa.Target.Kind)
		if w := index.Workload(hpa.Namespace, hpa.Target); leftOut.Has(w) && w.StatusReplicas == nil {
			w.Replicas = new(max(hpa.Min, 1))
		}
	}
}

// addTemplatePods gives each workload without pods one that stands for those it would create.
func (c *Collector) addTemplatePods(index *snapshot.Index) {
	lent := sets.New[*snapshot.Workload]()
	for _, w := range index.Workloads {
		if holder := index.TemplateHolder(w); w.Kind == "Rollout" && holder != nil && holder != w {
			w.Selector = cmp.Or(w.Selector, holder.Selector)
			lent.Insert(holder)
		}
	}
	for _, w := range index.Workloads {
		own := index.OwnPods(w.Namespace, w.Ref)
		hasPods := slices.ContainsFunc(own, func(p *snapshot.Pod) bool { return p.Phase != "" })
		ownedByAnother := w.Manager != nil && snapshot.IsBuiltIn(w.Ref) && (w.Kind == "ReplicaSet" || w.Kind == "Job")
		switch holder := index.TemplateHolder(w); {
		case hasPods, ownedByAnother, lent.Has(w):
		case holder == nil:
			c.takeBack(w, "the input lacks "+w.TemplateFrom.String()+", which has its template",
				"Add that with another -f.")
		case holder.Template == nil && ptr.Deref(w.Replicas, 1) == 0:
		case holder.Template == nil && snapshot.IsBuiltIn(holder.Ref):
			c.takeBack(w, "it has no containers", "If it is a patch, check what it is applied to.")
		case holder.Template == nil:
			c.takeBack(w, byOperator.because, byOperator.next)
		default:
			c.builder.AddPod(&snapshot.Pod{
				Key:    snapshot.Key{Namespace: w.Namespace, Name: strings.ToLower(w.Kind) + "/" + w.Name},
				Origin: snapshot.FromTemplate, Labels: holder.Template.Labels, Owner: &w.Ref,
				PodSpec: *holder.Template.Clone(),
			})
		}
	}
}

// takeBack is for a workload whose pods cannot be seen.
func (c *Collector) takeBack(w *snapshot.Workload, because, next string) {
	c.account.Used--
	written := c.account.Written[snapshot.Object{Namespace: w.Namespace, Ref: w.Ref}.Ungrouped()]
	c.notChecked(w.String(), written.Place, because, next)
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
