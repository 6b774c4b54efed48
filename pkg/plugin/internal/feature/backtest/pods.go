package backtest

import (
	"slices"
	"sort"
)

// podSet is the simulated pods of a run. They differ only in their age, so only the pods that are starting up are
// tracked by age.
type podSet struct {
	// steady counts the pods whose start-up is over.
	steady int32
	// starting has the pods that are not Ready yet or are still in their start-up spike, oldest first.
	starting []cohort
}

// cohort is a group of pods that become Ready at the same time, in seconds from the start of the run.
type cohort struct {
	readyAt float64
	pods    int32
}

func (p *podSet) size() int32 {
	pods := p.steady
	for _, c := range p.starting {
		pods += c.pods
	}
	return pods
}

// scaleTo adds or removes pods to reach a count. New pods become Ready at readyAt. The youngest pods are removed first,
// as a ReplicaSet does.
func (p *podSet) scaleTo(pods int32, readyAt float64) {
	surplus := p.size() - pods
	if surplus < 0 {
		p.starting = append(p.starting, cohort{readyAt, -surplus})
	}
	for ; surplus > 0 && len(p.starting) > 0; p.starting = p.starting[:len(p.starting)-1] {
		if last := &p.starting[len(p.starting)-1]; last.pods > surplus {
			last.pods -= surplus
			return
		}
		surplus -= p.starting[len(p.starting)-1].pods
	}
	p.steady -= max(surplus, 0)
}

// replace swaps steady pods for pods that have just become Ready.
func (p *podSet) replace(pods int32, now float64) {
	pods = min(pods, p.steady)
	if pods > 0 {
		i := sort.Search(len(p.starting), func(i int) bool { return p.starting[i].readyAt >= now })
		p.steady -= pods
		p.starting = slices.Insert(p.starting, i, cohort{now, pods})
	}
}

// markSteady counts the pods that were Ready by the given time as steady.
func (p *podSet) markSteady(readyBy float64) {
	for len(p.starting) > 0 && p.starting[0].readyAt <= readyBy {
		p.steady += p.starting[0].pods
		p.starting = p.starting[1:]
	}
}
