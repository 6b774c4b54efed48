package advise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// raised is "the limit of app to 600m". A request that only stays as it is goes untold.
func raised(c setting.Change) string {
	of := " of " + cmp.Or(c.Container, "the pod as a whole") + " to "
	switch {
	case c.Limit == nil:
		return "the request" + of + cpu.Format(*c.Request)
	case c.Request != nil && *c.Request == *c.Limit:
		return "the request and the limit" + of + cpu.Format(*c.Limit)
	case len(c.More) > 0:
		return "the limit" + of + cpu.Format(*c.Limit) + ", and the pod-level limit to " + cpu.Format(*c.More[0].Limit)
	}
	return "the limit" + of + cpu.Format(*c.Limit)
}

var ties = map[Tie]string{
	KeptAsIs:         "Write the request too, as it is: left out, it follows the limit.",
	ForExclusiveCPUs: "They stay equal and whole, or it would lose any cores of its own.",
	ForQOSClass:      "A resize may not change the QoS class, so they stay equal.",
	ForAutopilot:     "Autopilot would cut a higher limit back to the request.",
	ForFargate:       "Fargate sizes the pod by its request, so a limit alone gives no more.",
}

// vpaText says what a limit in the template comes to, where a VPA scales it.
func vpaText(a Advice) string {
	scene := a.Simulation.Before.Workload
	next := scene.Next(a.Change).Container(a.Change.Container)
	if next == nil || next.Limit == nil {
		return ""
	}
	if hold := scene.Policy.VPAOf(next); hold != nil && hold.SetsLimit {
		return fmt.Sprintf("That is in the template: VPA %s keeps its ratio to the request, which gives a pod %s.",
			hold.Name, cpu.Format(*next.Limit))
	}
	return ""
}

// aheadText is for a template that has a little more than the pod already.
func aheadText(a Advice) string {
	if a.Was == 0 {
		return ""
	}
	scene := a.Simulation.Before.Workload
	return words.Sentences("The template has "+cpu.Format(a.Was)+" so far, which this pod did not get.",
		WhyNoRollout(scene))
}

const ToBurstable = "The pods go from Guaranteed to Burstable."

func LosesClass(t *whatif.Simulation) bool {
	guaranteed := func(s *whatif.State) bool {
		return slices.ContainsFunc(s.Workload.Own, func(p *snapshot.Pod) bool { return p.QOS == snapshot.Guaranteed })
	}
	return guaranteed(t.Before) && !guaranteed(t.After)
}

// RaiseLimit raises a limit, and the request with it where they are tied.
var RaiseLimit Kind = raiseLimitFix{}

type raiseLimitFix struct{}

func (raiseLimitFix) Describe(a Advice) Text {
	step := words.Sentences("Raise "+raised(a.Change)+capClause(a.Fix)+".", ties[a.Tie], cmp.Or(vpaText(a), aheadText(a)))
	return Text{Step: step, Caveat: cmp.Or(qosCaveat(a), tieCaveat(a.Tie), lookAgain)}
}

// RemoveLimit removes a limit.
var RemoveLimit Kind = removeLimitFix{}

type removeLimitFix struct{}

func (removeLimitFix) Describe(a Advice) Text {
	step := words.Sentences("Remove the limit; the request still guarantees its share.", ties[a.Tie])
	return Text{Step: step, Caveat: cmp.Or(qosCaveat(a), tieCaveat(a.Tie))}
}

const lookAgain = "Throttling hides true demand, so look again afterwards."

// qosCaveat is empty unless the pods lose their QoS class.
func qosCaveat(a Advice) string {
	return words.If(LosesClass(a.Simulation), lookAgain+" "+ToBurstable)
}

func tieCaveat(tie Tie) string {
	switch tie {
	case ForAutopilot:
		return "Autopilot may raise the memory with it, to 1Gi a core."
	case ForExclusiveCPUs, ForFargate:
		return "Its true demand is unknown, so look again afterwards."
	}
	return ""
}
