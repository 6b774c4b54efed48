package narrate

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// triedAdvice has the first way to make each fix, and then the other ways.
func triedAdvice(tried []advise.Advice, remedy string) []report.Advice {
	var first, others []report.Advice
	var told string
	for _, a := range tried {
		text := words.Sentences(cmp.Or(adviceText(a), remedy), PlaceText(a))
		direct := report.Advice{Text: text, Command: a.Command, Effect: effect(a), Also: a.Also && len(first) > 0}
		if a.Source == nil {
			first = append(first, direct)
			continue
		}
		atSource := report.Advice{Text: text, Effect: direct.Effect}
		if where := SourceText(a.Source); where != told {
			told, atSource.Text = where, words.Sentences(text, where)
			if a.Command != "" {
				direct.Text = "Until the next helm upgrade, change it directly."
				others = append(others, direct)
			}
		}
		first = append(first, atSource)
	}
	return append(first, others...)
}

// adviceText is empty for a fix that has no words of its own.
func adviceText(a advise.Advice) string {
	switch scene := a.Trial.Now.Scene; {
	case a.Kind.Waits():
		return waitText(a)
	case a.Kind == advise.MoveWall, a.Kind == advise.Blocked:
		return wallText(a.Fix, scene)
	case a.Kind == advise.RaiseLimit:
		return words.Sentences(FixText(a.Fix), cmp.Or(vpaText(a), aheadText(a)))
	case a.Kind == advise.Resize && scene.Holder == nil && scene.Own[0].Workload() == nil:
		return FixText(a.Fix) + " Change its manifest too."
	}
	return FixText(a.Fix)
}

func FixText(fix advise.Fix) string {
	switch c := fix.Change; fix.Kind {
	case advise.RaiseLimit:
		return words.Sentences("Raise "+raised(c)+capClause(fix)+".", ties[fix.Tie])
	case advise.Resize:
		return words.Sentences("Resize pod "+c.InPlace+" in place: raise "+raised(c)+capClause(fix)+".", ties[fix.Tie])
	case advise.RemoveLimit:
		return words.Sentences("Remove the limit; the request still guarantees its share.", ties[fix.Tie])
	case advise.AddRequests:
		var settings []string
		for _, r := range c.Containers() {
			settings = append(settings, r.Container+" a request of "+cpu.Format(*r.Request))
		}
		return "Give " + words.List(settings) + cmp.Or(capClause(fix), ", a little above the present use") + "."
	case advise.AddMissingM:
		return "Write " + words.List(Paragraphs(amountAs("request", c.Request), amountAs("limit", c.Limit))) + "."
	case advise.RaiseRequest:
		return fmt.Sprintf("Raise the request of %s from %s to %s%s.",
			c.Container, cpu.Format(fix.Was), cpu.Format(*c.Request),
			cmp.Or(capClause(fix), ", which fits what it uses"))
	case advise.RaiseShare:
		return fmt.Sprintf("Raise %s%s, which sets its share of a busy node.", raised(c), capClause(fix))
	case advise.Inspect:
		return inspectText(fix.Inspected)
	case advise.RaiseMax:
		return fmt.Sprintf("Raise maxReplicas to %d%s.", *c.Max, capClause(fix))
	case advise.LowerTarget:
		metric := &c.Metric.With
		target := phrase.Reading(metric, *cmp.Or(metric.Target.Utilization, metric.Target.AverageMilli))
		return "Lower the target to " + target + ", which the pods reach before their limit."
	case advise.ScaleOnContainer:
		return "Scale on container " + c.Metric.With.Container + " alone, with a ContainerResource metric."
	case advise.OutwaitSpike:
		return "Have the HPA wait " + words.Duration(c.UpWindow.Duration()) + " before it grows. " +
			"The lasting fix is a startupProbe that covers the start-up."
	case advise.OutwaitDips:
		return "Have the HPA wait " + words.Duration(c.DownWindow.Duration()) + " before it shrinks."
	case advise.Tuned:
		return "Set " + ChangeClause(c) + "."
	case advise.MatchThreads:
		return fmt.Sprintf("Set %s to %d, the limit in whole cores.", c.Runtime.Setting, c.Runtime.Count)
	}
	return ""
}

func inspectText(o snapshot.Object) string {
	if o.Kind == snapshot.NodeKind.Kind {
		return "See what runs on the node, and move work off it."
	}
	key := snapshot.Key{Namespace: o.Namespace, Name: o.Name}
	return fmt.Sprintf("See why %s %s takes so much, and have it stopped, limited or moved.", o.Kind, key)
}

// raised is "the limit of app to 600m". A request that only stays as it is goes untold.
func raised(c whatif.Change) string {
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

var ties = map[advise.Tie]string{
	advise.Pinned:       "Write the request too, as it is: left out, it follows the limit.",
	advise.ForOwnCores:  "They stay equal and whole, or it would lose any cores of its own.",
	advise.ForQOSClass:  "A resize may not change the QoS class, so they stay equal.",
	advise.ForAutopilot: "Autopilot would cut a higher limit back to the request.",
	advise.ForFargate:   "Fargate sizes the pod by its request, so a limit alone gives no more.",
}

// capClause names what kept a figure from being the one wanted. It is empty if nothing did.
func capClause(fix advise.Fix) (clause string) {
	if fix.Tie == advise.ForRatio {
		clause = ", and its request to " + cpu.Format(*fix.Change.Request) +
			" to keep the ratio that a LimitRange allows"
	}
	switch wall := fix.Wall; {
	case wall == nil && fix.AtNodeSize:
		return clause + ", all that its node has"
	case wall == nil:
		return clause
	case fix.Kind == advise.AddRequests && wall.WantsMore():
		return ", the least that " + phrase.Wall(wall) + " allows"
	case wall.By == admission.Quota:
		return clause + ", about the most that " + phrase.Wall(wall) + " has room for"
	case wall.By == admission.Node:
		return clause + ", about the most that fits its nodes"
	case wall.Rule == admission.RequestAboveLimit:
		return clause + ", which is its limit"
	default:
		return clause + ", the most that " + phrase.Wall(wall) + " allows"
	}
}

// vpaText says what a limit in the template comes to, where a VPA scales it.
func vpaText(a advise.Advice) string {
	scene := a.Trial.Now.Scene
	next := scene.Next(a.Change).Container(a.Change.Container)
	if next == nil || next.Limit == nil {
		return ""
	}
	if hold := scene.Around.VPAOf(next); hold != nil && hold.SetsLimit {
		return fmt.Sprintf("That is in the template: VPA %s keeps its ratio to the request, which gives a pod %s.",
			hold.Name, cpu.Format(*next.Limit))
	}
	return ""
}

// aheadText is for a template that has a little more than the pod already.
func aheadText(a advise.Advice) string {
	if a.Was == 0 {
		return ""
	}
	scene := a.Trial.Now.Scene
	return words.Sentences("The template has "+cpu.Format(a.Was)+" so far, which this pod did not get.",
		whyNoRollout(scene))
}

func amountAs(field string, amount *int64) string {
	if amount == nil {
		return ""
	}
	return "the " + field + " as " + cpu.Format(*amount)
}
