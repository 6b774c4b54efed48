package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// waitText is for a fix that is made already.
func waitText(a advise.Advice) string {
	scene, name := a.Trial.Now.Scene, a.Change.Container
	next := scene.Next(whatif.Change{})
	switch c := next.Container(name); {
	case a.Kind == advise.AwaitResize:
		return "Get its pending resize through: its spec has a higher limit already."
	case a.Kind == advise.AwaitBoostEnd:
		return "Change nothing yet: this limit is a VPA's boost for the start-up, " +
			"which would multiply a new one too. Look again once the boost is over."
	case c != nil && c.Limit != nil && scene.Around.VPAOf(c) != nil && scene.Around.VPAOf(c).SetsLimit:
		return fmt.Sprintf("VPA %s gives a new pod a limit of %s already. "+
			"Wait for it to update this one, or replace it.",
			scene.Around.VPAOf(c).Name, cpu.Format(*c.Limit))
	}
	source := "Its template"
	if scene.Template() == nil {
		source = "Its newest pod"
	}
	has := slicex.Map(a.Change.Containers(), func(r whatif.Resources) string {
		return ChangeClause(whatif.Change{Resources: r})
	})
	return words.Sentences(source+" already has "+words.List(has)+".", cmp.Or(whyNoRollout(scene), whyOutdated(scene)))
}

// whyNoRollout is what keeps a new template from the pods by design. It is empty if nothing does.
func whyNoRollout(scene whatif.Scene) string {
	w := cmp.Or(scene.Workload, scene.Holder)
	switch {
	case scene.Object.Kind == "Job" || scene.Object.Kind == "CronJob":
		return "Only a new Job gets it."
	case w == nil || advise.RollsOut(w):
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

func whyOutdated(scene whatif.Scene) string {
	switch w := scene.Workload; {
	case scene.Supply != nil:
		return "Its new pods are refused by " + phrase.Wall(scene.Supply.Refusal) + "."
	case w != nil && w.Rollout.Overdue != nil:
		return "Its rollout is stuck: find out why the new pods do not become Ready."
	case slices.ContainsFunc(scene.Own, func(p *snapshot.Pod) bool { return p.Revision() != scene.Own[0].Revision() }):
		return "Let the rollout finish."
	}
	return "Replace the pod. If the new one is the same, a webhook or a VPA changes it as it is made."
}
