package measure

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// MaxOverlappingHPAs is how many overlapping HPAs are examined for one HPA. An HPA with more overlaps is replayed pod
// by pod only if the user asked about its workload. Each such replay takes a pass over the pods of all those HPAs, only
// to find that the controller stops because the selector is ambiguous.
const MaxOverlappingHPAs = 10

// selection maps each HPA to the pods that it selects, and each pod to the HPAs that select it. Equal sets are stored
// once, so that HPAs which all select each other's pods cost no more than HPAs that do not overlap.
type selection struct {
	ofHPA map[*snapshot.HPA]*snapshot.Selection
	ofPod map[*snapshot.Pod]*hpaSet
	// sharing caches, for a set of selected pods, the HPAs that select any of those pods.
	sharing  map[*snapshot.Selection][]*snapshot.HPA
	byTarget map[kube.ObjectRef]*snapshot.HPA
}

// hpaSet holds the HPAs that select a pod, sorted by name. Pods that are selected by the same HPAs share one set.
type hpaSet struct {
	hpas []*snapshot.HPA
	// measured holds the replays of the HPAs, and scaling maps a pod to the HPA of its own workload. Both are computed
	// on first use.
	measured []*HPA
	scaling  map[*snapshot.Pod]*HPA
}

func byName(x, y *snapshot.HPA) int { return x.Compare(y.Key) }

func selectionOf(facts *snapshot.Index) selection {
	s := selection{
		ofHPA: map[*snapshot.HPA]*snapshot.Selection{}, ofPod: map[*snapshot.Pod]*hpaSet{},
		sharing: map[*snapshot.Selection][]*snapshot.HPA{}, byTarget: map[kube.ObjectRef]*snapshot.HPA{},
	}
	for _, hpa := range slices.Backward(facts.HPAs) {
		s.ofHPA[hpa] = facts.Selection(hpa.Namespace, hpa.Target)
		s.byTarget[hpa.TargetID()] = hpa
	}
	// The HPAs with one selector are added together to the set of each pod that they select. Pods that shared a set
	// before share the extended set afterwards.
	for _, group := range groupBy(facts.HPAs, func(hpa *snapshot.HPA) *snapshot.Selection { return s.ofHPA[hpa] }) {
		after := map[*hpaSet]*hpaSet{}
		for _, pod := range s.ofHPA[group[0]].Pods {
			before := s.ofPod[pod]
			if after[before] == nil {
				after[before] = &hpaSet{hpas: slices.Concat(before.all(), group)}
			}
			s.ofPod[pod] = after[before]
		}
	}
	for c := range sets.New(slices.Collect(maps.Values(s.ofPod))...) {
		slices.SortStableFunc(c.hpas, byName)
	}
	return s
}

// all returns the HPAs in the set. The receiver is nil for a pod that no HPA selects.
func (c *hpaSet) all() []*snapshot.HPA {
	if c == nil {
		return nil
	}
	return c.hpas
}

// selecting returns the HPAs that select any of the pods, sorted by name. The caller must not modify the result.
func (s selection) selecting(pods []*snapshot.Pod) (hpas []*snapshot.HPA) {
	distinct := sets.New[*hpaSet]()
	for _, pod := range pods {
		distinct.Insert(s.ofPod[pod])
	}
	if len(distinct) == 1 {
		return s.ofPod[pods[0]].all()
	}
	for c := range distinct {
		hpas = append(hpas, c.all()...)
	}
	slices.SortFunc(hpas, byName)
	return slices.Compact(hpas)
}

// overlapping returns up to MaxOverlappingHPAs other HPAs that select some of the HPA's pods, and the number of all
// such HPAs.
func (s selection) overlapping(hpa *snapshot.HPA) (first []*snapshot.HPA, count int) {
	selected := s.ofHPA[hpa]
	if selected == nil {
		return nil, 0
	}
	sharing, known := s.sharing[selected]
	if !known {
		exists := func(pod *snapshot.Pod) bool { return pod.From != snapshot.FromUsage }
		sharing = s.selecting(slicex.Filter(selected.Pods, exists))
		s.sharing[selected] = sharing
	}
	isOther := func(other *snapshot.HPA) bool { return other != hpa }
	first = slicex.Filter(sharing[:min(len(sharing), MaxOverlappingHPAs+1)], isOther)
	return first[:min(len(first), MaxOverlappingHPAs)], max(len(sharing)-1, 0)
}

// SelectingHPAs returns the HPAs that select any of the pods, sorted by name.
func (c *Cluster) SelectingHPAs(pods ...*Pod) []*HPA {
	facts := make([]*snapshot.Pod, len(pods))
	for i, pod := range pods {
		facts[i] = pod.Pod
	}
	return c.HPAs(c.selection.selecting(facts))
}

// PodsSelectedBy returns the pods that any of the HPAs selects, sorted by name.
func (c *Cluster) PodsSelectedBy(hpas []*snapshot.HPA) (pods []*snapshot.Pod) {
	seen := map[*snapshot.Selection]bool{nil: true}
	for _, hpa := range hpas {
		if selected := c.selection.ofHPA[hpa]; !seen[selected] {
			seen[selected] = true
			pods = append(pods, selected.Pods...)
		}
	}
	slices.SortFunc(pods, snapshot.ComparePods)
	return slices.Compact(pods)
}

// selectingHPAsOf returns the HPAs that select the pod. Pods that are selected by the same HPAs share the slice.
func (c *Cluster) selectingHPAsOf(pod *snapshot.Pod) []*HPA {
	set := c.selection.ofPod[pod]
	if set == nil {
		return nil
	}
	if set.measured == nil {
		set.measured = c.HPAs(set.hpas)
	}
	return set.measured
}

// HPAScaling returns the HPA that scales the pod's own workload, or nil.
func (c *Cluster) HPAScaling(pod *snapshot.Pod) *HPA {
	set := c.selection.ofPod[pod]
	if set == nil {
		return nil
	}
	if set.scaling == nil {
		set.scaling = map[*snapshot.Pod]*HPA{}
		for _, h := range slices.Backward(c.selectingHPAsOf(pod)) {
			for _, own := range h.Own {
				set.scaling[own] = h
			}
		}
	}
	return set.scaling[pod]
}

// FirstSelectingHPA returns the first HPA by name that selects the pod, or nil.
func (c *Cluster) FirstSelectingHPA(pod *snapshot.Pod) *HPA {
	if hpas := c.selectingHPAsOf(pod); len(hpas) > 0 {
		return hpas[0]
	}
	return nil
}
