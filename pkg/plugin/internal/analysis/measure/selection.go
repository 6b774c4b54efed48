package measure

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// MaxOverlappingHPAs is how many of an HPA's rivals are looked at. With more, it is replayed pod by pod only if asked about:
// each would take a pass over the pods of all, to the end that its controller stops.
const MaxOverlappingHPAs = 10

// selection is the pods that each HPA counts, and the reverse. What is the same for several is held once, so that
// HPAs which all select each other's pods cost no more than those that do not.
type selection struct {
	ofHPA    map[*snapshot.HPA]*snapshot.Selection
	counters map[*snapshot.Pod]*counters
	// sharing is, for a selection, the HPAs that count any of its pods.
	sharing  map[*snapshot.Selection][]*snapshot.HPA
	byTarget map[kube.ObjectRef]*snapshot.HPA
}

// counters are the HPAs that count a pod, by name.
type counters struct {
	hpas []*snapshot.HPA
	// measured and scaling are worked out on first use.
	measured []*HPA
	scaling  map[*snapshot.Pod]*HPA
}

func byName(x, y *snapshot.HPA) int { return x.Compare(y.Key) }

func selectionOf(facts *snapshot.Index) selection {
	s := selection{
		ofHPA: map[*snapshot.HPA]*snapshot.Selection{}, counters: map[*snapshot.Pod]*counters{},
		sharing: map[*snapshot.Selection][]*snapshot.HPA{}, byTarget: map[kube.ObjectRef]*snapshot.HPA{},
	}
	for _, hpa := range slices.Backward(facts.HPAs) {
		s.ofHPA[hpa] = facts.Selection(hpa.Namespace, hpa.Target)
		s.byTarget[hpa.TargetID()] = hpa
	}
	// Each selector's HPAs join the counters of its pods. Pods that had the same before have the same after.
	for _, alike := range groupBy(facts.HPAs, func(hpa *snapshot.HPA) *snapshot.Selection { return s.ofHPA[hpa] }) {
		after := map[*counters]*counters{}
		for _, pod := range s.ofHPA[alike[0]].Pods {
			before := s.counters[pod]
			if after[before] == nil {
				after[before] = &counters{hpas: slices.Concat(before.all(), alike)}
			}
			s.counters[pod] = after[before]
		}
	}
	for c := range sets.New(slices.Collect(maps.Values(s.counters))...) {
		slices.SortStableFunc(c.hpas, byName)
	}
	return s
}

// all is empty for a pod that none counts.
func (c *counters) all() []*snapshot.HPA {
	if c == nil {
		return nil
	}
	return c.hpas
}

// counting returns the HPAs that count any of the pods, by name. The result is only read.
func (s selection) counting(pods []*snapshot.Pod) (hpas []*snapshot.HPA) {
	distinct := sets.New[*counters]()
	for _, pod := range pods {
		distinct.Insert(s.counters[pod])
	}
	if len(distinct) == 1 {
		return s.counters[pods[0]].all()
	}
	for c := range distinct {
		hpas = append(hpas, c.all()...)
	}
	slices.SortFunc(hpas, byName)
	return slices.Compact(hpas)
}

// rivalsOf returns the first of the other HPAs that select some of its pods, and how many there are.
func (s selection) rivalsOf(hpa *snapshot.HPA) (first []*snapshot.HPA, count int) {
	selected := s.ofHPA[hpa]
	if selected == nil {
		return nil, 0
	}
	sharing, known := s.sharing[selected]
	if !known {
		exists := func(pod *snapshot.Pod) bool { return pod.From != snapshot.FromUsage }
		sharing = s.counting(slicex.Filter(selected.Pods, exists))
		s.sharing[selected] = sharing
	}
	first = slicex.Filter(sharing[:min(len(sharing), MaxOverlappingHPAs+1)], func(other *snapshot.HPA) bool { return other != hpa })
	return first[:min(len(first), MaxOverlappingHPAs)], max(len(sharing)-1, 0)
}

// SelectingHPAs returns the HPAs that count any of the pods, by name.
func (c *Cluster) SelectingHPAs(pods ...*Pod) []*HPA {
	facts := make([]*snapshot.Pod, len(pods))
	for i, pod := range pods {
		facts[i] = pod.Pod
	}
	return c.HPAs(c.selection.counting(facts))
}

// PodsSelectedBy returns the pods that any of the HPAs counts, by name.
func (c *Cluster) PodsSelectedBy(hpas []*snapshot.HPA) (pods []*snapshot.Pod) {
	seen := map[*snapshot.Selection]bool{nil: true}
	for _, hpa := range hpas {
		if selected := c.selection.ofHPA[hpa]; !seen[selected] {
			seen[selected], pods = true, append(pods, selected.Pods...)
		}
	}
	slices.SortFunc(pods, snapshot.ComparePods)
	return slices.Compact(pods)
}

// selectingHPAsOf returns the HPAs that count the pod. Pods with the same ones share the slice.
func (c *Cluster) selectingHPAsOf(pod *snapshot.Pod) []*HPA {
	set := c.selection.counters[pod]
	if set == nil {
		return nil
	} else if set.measured == nil {
		set.measured = c.HPAs(set.hpas)
	}
	return set.measured
}

// HPAScaling returns the HPA that scales the pod's own workload, or nil.
func (c *Cluster) HPAScaling(pod *snapshot.Pod) *HPA {
	set := c.selection.counters[pod]
	if set == nil {
		return nil
	} else if set.scaling == nil {
		set.scaling = map[*snapshot.Pod]*HPA{}
		for _, h := range slices.Backward(c.selectingHPAsOf(pod)) {
			for _, own := range h.Own {
				set.scaling[own] = h
			}
		}
	}
	return set.scaling[pod]
}

func (c *Cluster) FirstSelectingHPA(pod *snapshot.Pod) *HPA {
	if hpas := c.selectingHPAsOf(pod); len(hpas) > 0 {
		return hpas[0]
	}
	return nil
}
