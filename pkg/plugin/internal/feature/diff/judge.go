package diff

import (
	"cmp"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// judgeTogether simulates the workloads of one namespace. They share its quotas, so each is charged to those before the
// next is simulated. The workloads that grow most come last, and so get the finding if they do not all fit.
func (c *comparison) judgeTogether(pairs []*pair) {
	rules := pairs[0].later.Policy.Rules
	if len(rules.Quotas) > 0 && len(pairs) > 1 {
		growth := map[*pair]int64{}
		for _, p := range pairs {
			alone := c.simulate(p, rules)
			if requested := alone.requestedAtPresent(); requested != nil {
				growth[p] = requested.After - requested.Before
			} else if alone.podsAreRefused() {
				growth[p] = math.MaxInt64 // It may fit once the others have made room.
			}
		}
		slices.SortStableFunc(pairs, func(x, y *pair) int { return cmp.Compare(growth[x], growth[y]) })
	}
	for _, p := range pairs {
		o := c.simulate(p, rules)
		c.addFindings(o)
		switch {
		case o.touchesCPU():
			c.outcomes = append(c.outcomes, o)
		case p.isNamed:
			c.unchanged = append(c.unchanged, p.object)
		}
		if len(p.differences) > 0 && !o.podsAreRefused() {
			rules = o.chargedTo(rules)
		}
	}
}

// simulate applies a pair's change under the given quotas and LimitRanges.
func (c *comparison) simulate(p *pair, rules admission.Rules) *outcome {
	later := p.later
	later.Policy.Rules = rules
	if unread := unreadPods(p.today); unread > 0 {
		// The quotas count these pods already, and the simulation would add them again.
		later.Policy.Rules = rules.Charged(p.today.Spec(), -unread)
	}
	// Only a change to single settings can fail to fit a workload.
	unchanged, _ := whatif.Simulate(c.today, p.today, setting.Change{})
	sim, _ := unchanged.Replacing(c.after, later, p.change)
	o := &outcome{pair: p, sim: sim, withoutChange: unchanged.Last()}
	if p.onlyWhenReplaced {
		restart, _ := whatif.Simulate(c.today, p.today, setting.Change{Template: p.today.Template()})
		o.withoutChange = restart.Last()
	}
	return o
}

// chargedTo returns the rules once the workload's present pods are gone, and those that it ends up with exist.
func (o *outcome) chargedTo(rules admission.Rules) admission.Rules {
	if o.runsNow() {
		rules = rules.Charged(o.today.Spec(), -podsOf(o.sim.Before))
	}
	if last := o.sim.Last(); last.Workload.Spec() != nil && !o.waitsForSchedule() {
		rules = rules.Charged(last.Workload.Spec(), podsOf(last))
	}
	return rules
}
