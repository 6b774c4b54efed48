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

// raisedText names what a change raises, such as "the limit of app to 600m". It mentions the request only if that is
// set alone, or to the same value as the limit.
func raisedText(c setting.Change) string {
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

// requestReasonTexts has the sentences that explain why a fix sets the request too.
var requestReasonTexts = map[requestReason]string{
	keepRequest:      "Write the request too, as it is: left out, it follows the limit.",
	forExclusiveCPUs: "They stay equal and in whole cores, or it would lose any exclusive CPUs.",
	forQOSClass:      "A resize may not change the QoS class, so they stay equal.",
	forAutopilot:     "Autopilot would cut a higher limit back to the request.",
	forFargate:       "Fargate sizes the pod by its request, so a limit alone gives no more.",
}

// vpaText says which limit a pod really gets if a VPA scales the limit in the template. Otherwise it returns "".
func vpaText(a Advice) string {
	workload := a.Simulation.Before.Workload
	next := workload.Next(a.Change).Container(a.Change.Container)
	if next == nil || next.Limit == nil {
		return ""
	}
	if vpa := workload.Policy.VPAOf(next); vpa != nil && vpa.SetsLimit {
		return fmt.Sprintf("That is in the template: VPA %s keeps its ratio to the request, which gives a pod %s.",
			vpa.Name, cpu.Format(*next.Limit))
	}
	return ""
}

// templateAheadText says that the template already has a slightly higher limit than the pod, if that is so.
func templateAheadText(a Advice) string {
	if a.previous == 0 {
		return ""
	}
	workload := a.Simulation.Before.Workload
	return words.Sentences("The template has "+cpu.Format(a.previous)+" so far, which this pod did not get.",
		WhyNoRollout(workload))
}

// ToBurstable is the warning for a change that costs the pods their Guaranteed QoS class.
const ToBurstable = "The pods go from Guaranteed to Burstable."

// LosesGuaranteed reports whether some pod is Guaranteed before the simulated change, and no pod is after it.
func LosesGuaranteed(simulation *whatif.Simulation) bool {
	guaranteed := func(s *whatif.State) bool {
		return slices.ContainsFunc(s.Workload.Own, func(p *snapshot.Pod) bool { return p.QOS == snapshot.Guaranteed })
	}
	return guaranteed(simulation.Before) && !guaranteed(simulation.After)
}

const lookAgain = "Throttling hides true demand, so look again afterwards."

// qosCaveat returns the caveat for pods that lose their Guaranteed QoS class, or "" if they do not.
func qosCaveat(a Advice) string {
	return words.If(LosesGuaranteed(a.Simulation), lookAgain+" "+ToBurstable)
}

// requestReasonCaveat returns the caveat for a fix that raises the request for this reason, or "" if there is none.
func requestReasonCaveat(reason requestReason) string {
	switch reason {
	case forAutopilot:
		return "Autopilot may raise the memory with it, to 1Gi a core."
	case forExclusiveCPUs, forFargate:
		return "Its true demand is unknown, so look again afterwards."
	}
	return ""
}
