// Package measure turns facts into figures, by subject: a pod, a workload, an HPA, a node, a component.
// It passes no judgement and writes no sentence. A subject embeds its facts, and its View is the figures that
// the report shows of it.
package measure

import (
	"slices"
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Cluster measures the subjects of one snapshot. Those that many pods share, it measures once.
type Cluster struct {
	Facts    *snapshot.Index
	Settings autoscale.Settings
	// NodeCPUs, unless zero, stands in for the size of a node that the snapshot lacks.
	NodeCPUs int64

	selection        selection
	residents        func() residents
	peers            func() map[report.Object]*Peers
	rollouts         func() []Rollout
	throttlingAlerts func() podAlerts
	hpas             map[*snapshot.HPA]*HPA
	nodes            map[*snapshot.Node]*Node
	rules            map[string]admit.Rules
	manifests        map[string]*manifests
	supplies         map[snapshot.Object]*Supply
}

// New starts on a snapshot that no longer changes.
func New(facts *snapshot.Index, nodeCPUs int64) *Cluster {
	return &Cluster{
		Facts:            facts,
		Settings:         autoscale.SettingsOf(facts.Snapshot),
		NodeCPUs:         nodeCPUs,
		selection:        selectionOf(facts),
		residents:        sync.OnceValue(func() residents { return residentsOf(facts.Snapshot) }),
		peers:            sync.OnceValue(func() map[report.Object]*Peers { return peersOf(facts.Snapshot) }),
		rollouts:         sync.OnceValue(func() []Rollout { return rolloutsIn(facts.Events) }),
		throttlingAlerts: sync.OnceValue(func() podAlerts { return byPod(facts.Terminal.Alerts) }),
		hpas:             map[*snapshot.HPA]*HPA{},
		nodes:            map[*snapshot.Node]*Node{},
		rules:            map[string]admit.Rules{},
		manifests:        map[string]*manifests{},
		supplies:         map[snapshot.Object]*Supply{},
	}
}

// selection is the pods that each HPA counts, and the reverse.
type selection struct {
	pods map[*snapshot.HPA][]*snapshot.Pod
	hpas map[*snapshot.Pod][]*snapshot.HPA
}

func selectionOf(facts *snapshot.Index) selection {
	s := selection{map[*snapshot.HPA][]*snapshot.Pod{}, map[*snapshot.Pod][]*snapshot.HPA{}}
	for _, hpa := range facts.HPAs {
		s.pods[hpa] = facts.Selected(hpa.Namespace, hpa.Target)
		for _, pod := range s.pods[hpa] {
			s.hpas[pod] = append(s.hpas[pod], hpa)
		}
	}
	return s
}

// Counting returns the HPAs that count any of the pods, by name.
func (c *Cluster) Counting(pods ...*Pod) []*HPA {
	var hpas []*snapshot.HPA
	for _, pod := range pods {
		hpas = append(hpas, c.selection.hpas[pod.Pod]...)
	}
	slices.SortFunc(hpas, func(x, y *snapshot.HPA) int { return x.Compare(y.Key) })
	return c.HPAs(slices.Compact(hpas))
}

// CountedBy returns the pods that any of the HPAs counts, by name.
func (c *Cluster) CountedBy(hpas []*snapshot.HPA) []*snapshot.Pod {
	var pods []*snapshot.Pod
	for _, hpa := range hpas {
		pods = append(pods, c.selection.pods[hpa]...)
	}
	slices.SortFunc(pods, func(x, y *snapshot.Pod) int { return x.Compare(y.Key) })
	return slices.Compact(pods)
}

// Scaling returns the HPA that scales the pod's own workload, or nil.
func (c *Cluster) Scaling(pod *snapshot.Pod) *HPA {
	for _, hpa := range c.selection.hpas[pod] {
		if h := c.HPA(hpa); slices.Contains(h.Own, pod) {
			return h
		}
	}
	return nil
}

func (c *Cluster) firstCounting(pod *snapshot.Pod) *HPA {
	if hpas := c.selection.hpas[pod]; len(hpas) > 0 {
		return c.HPA(hpas[0])
	}
	return nil
}
