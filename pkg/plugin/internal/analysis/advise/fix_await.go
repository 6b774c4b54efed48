package advise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// isAwaiting reports whether a fix has been made already, and has only not reached the pods.
func isAwaiting(k Kind) bool { return k == AwaitNewPods || k == AwaitResize || k == AwaitBoostEnd }

// WhyNoRollout is what keeps a new template from the pods by design. It is empty if nothing does.
func WhyNoRollout(scene whatif.Workload) string {
	w := cmp.Or(scene.Facts, scene.TemplateOwner)
	switch {
	case scene.Object.Kind == "Job" || scene.Object.Kind == "CronJob":
		return "Only a new Job gets it."
	case w == nil || RollsOut(w):
		return ""
	case w.Rollout.Paused:
		return "The rollout is paused, so no pod gets it until it is resumed."
	case w.Strategy.Type == snapshot.OnDelete:
		return "With OnDelete, a pod gets it only once it is deleted."
	case w.Strategy.Partition > 0:
		return fmt.Sprintf("With a partition of %d, the pods below that number do not get it.", w.Strategy.Partition)
	case w.Strategy.Manual:
		return `It has no ConfigChange trigger, so no pod gets it until "oc rollout latest".`
	}
	return "Only new pods get it."
}

func whyOutdated(scene whatif.Workload) string {
	switch w := scene.Facts; {
	case scene.AdmissionFailure != nil:
		return "Its new pods are refused by " + phrase.Refuser(scene.AdmissionFailure.Refusal) + "."
	case w != nil && w.Rollout.Overdue != nil:
		return "Its rollout is stuck: find out why the new pods do not become Ready."
	case slices.ContainsFunc(scene.Own, func(p *snapshot.Pod) bool { return p.Revision() != scene.Own[0].Revision() }):
		return "Let the rollout finish."
	}
	return "Replace the pod. If the new one is the same, a webhook or a VPA changes it as it is made."
}

// AwaitResize waits for a pending in-place resize.
var AwaitResize Kind = awaitResizeFix{}

type awaitResizeFix struct{}

func (awaitResizeFix) Describe(Advice) Text {
	return Text{Step: "Get its pending resize through: its spec has a higher limit already."}
}

// AwaitBoostEnd waits for the end of a VPA's start-up boost.
var AwaitBoostEnd Kind = awaitBoostEndFix{}

type awaitBoostEndFix struct{}

func (awaitBoostEndFix) Describe(Advice) Text {
	return Text{Step: "Change nothing yet: this limit is a VPA's boost for the start-up, " +
		"which would multiply a new one too. Look again once the boost is over."}
}

// AwaitNewPods waits for the pods of a template that has the fix already.
var AwaitNewPods Kind = awaitNewPodsFix{}

type awaitNewPodsFix struct{}

func (awaitNewPodsFix) Describe(a Advice) Text {
	scene := a.Simulation.Before.Workload
	if c := scene.Next(setting.Change{}).Container(a.Change.Container); c != nil && c.Limit != nil {
		if vpa := scene.Policy.VPAOf(c); vpa != nil && vpa.SetsLimit {
			return Text{Step: fmt.Sprintf("VPA %s gives a new pod a limit of %s already. "+
				"Wait for it to update this one, or replace it.", vpa.Name, cpu.Format(*c.Limit))}
		}
	}
	source := "Its template"
	if scene.Template() == nil {
		source = "Its newest pod"
	}
	has := slicex.Map(a.Change.Containers(), func(r setting.Resources) string {
		return setting.Change{Resources: r}.Describe()
	})
	why := cmp.Or(WhyNoRollout(scene), whyOutdated(scene))
	return Text{Step: words.Sentences(source+" already has "+words.List(has)+".", why)}
}
