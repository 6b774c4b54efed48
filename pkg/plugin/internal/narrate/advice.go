package narrate

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// triedAdvice has the first way to make each fix, and then the other ways. remedy stands in for a fix that has no
// words of its own.
func triedAdvice(tried []advise.Advice, remedy string) []report.Advice {
	var first, others []report.Advice
	for i, a := range tried {
		text := words.Sentences(cmp.Or(fixText(a.Fix), remedy), placeText(a))
		direct := report.Advice{Text: text, Command: a.Command, Effect: effect(a)}
		if a.Manager == nil {
			first = append(first, direct)
			continue
		}
		if i > 0 && a.Manager == tried[0].Manager {
			first = append(first, report.Advice{Text: text, Effect: direct.Effect})
			continue
		}
		atSource := fmt.Sprintf("%s Change it in %s, because %s would undo a direct change.",
			text, cmp.Or(a.Manager.Source, "its source"), a.Manager.Tool)
		first = append(first, report.Advice{Text: atSource, Effect: direct.Effect})
		if a.Command != "" {
			direct.Text = "Until the next helm upgrade, change it directly."
			others = append(others, direct)
		}
	}
	return append(first, others...)
}

func fixText(fix advise.Fix) string {
	switch c := fix.Change; fix.Kind {
	case advise.RaiseLimit:
		return fmt.Sprintf("Raise the limit of %s to %s.", c.Container, cpu.Format(*c.Limit))
	case advise.RemoveLimit:
		return "Remove the limit; the request still guarantees its share. " +
			"A LimitRange or a ResourceQuota may not allow that."
	case advise.AddRequests:
		var settings []string
		for _, r := range c.Containers() {
			settings = append(settings, r.Container+" a request of "+cpu.Format(*r.Request))
		}
		return "Give " + words.List(settings) + ", a little above the present use."
	case advise.AddMissingM:
		return "Write " + words.List(paragraphs(amountAs("request", c.Request), amountAs("limit", c.Limit))) + "."
	case advise.RaiseRequest:
		return fmt.Sprintf("Raise the request of %s from %s to %s, which fits what it uses.",
			c.Container, cpu.Format(fix.Was), cpu.Format(*c.Request))
	case advise.RaiseMax:
		return fmt.Sprintf("Raise maxReplicas to %d.", *c.Max)
	case advise.LowerTarget:
		metric := &c.Metric.With
		target := phrase.Reading(metric, *cmp.Or(metric.Target.Utilization, metric.Target.AverageMilli))
		return "Lower the target to " + target + ", which the pods reach before their limit."
	case advise.ScaleOnContainer:
		return "Scale on container " + c.Metric.With.Container + " alone, with a ContainerResource metric."
	case advise.OutwaitSpike:
		return "Have the HPA wait " + words.Duration(c.UpWindow.Duration()) + " before it grows. " +
			"The lasting fix is a startupProbe that covers the start-up."
	}
	return ""
}

func amountAs(field string, amount *int64) string {
	if amount == nil {
		return ""
	}
	return "the " + field + " as " + cpu.Format(*amount)
}

func placeText(a advise.Advice) string {
	switch a.Place {
	case advise.InStaticPod:
		return "It is a static pod: edit its manifest on the node."
	case advise.InBarePod:
		return "It is a bare pod: change its manifest and create it again."
	case advise.InUnreadWorkload:
		return "Name " + a.Trial.Now.Scene.Own[0].Workload().TypeName() + " to get the command."
	case advise.InOwner:
		return "Change it where its pods are defined."
	}
	var injected []string
	for _, name := range a.Injected {
		injected = append(injected, "Container "+name+" is injected, so the template is the wrong place: "+
			"set it in the injector's settings or annotations.")
	}
	return words.Sentences(injected...)
}
