package advise

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// adviseWaiting returns the advice to wait if a rollout or a resize is about to raise the limit anyway, or if the limit
// is only a VPA's start-up boost. In these cases the pod's limit is temporary, and a fix based on it could even lower
// the limit in the template.
func (l limitedContainer) adviseWaiting() []candidate {
	specLimit := resourcesIn(&l.pod.PodSpec, l.name).Limit
	vpa := l.vpa()
	switch {
	case vpa != nil && vpa.Unboosted != nil:
		return fixedCandidate(Fix{Kind: waitForBoostEnd, Change: l.change(nil, nil)})
	case ptr.Deref(specLimit, 0) > l.limit:
		return fixedCandidate(Fix{Kind: waitForResize, Change: l.change(nil, nil)})
	case l.next.Limit == nil || *l.next.Limit > l.limit && *l.next.Limit >= min(2*l.limit, l.wanted):
		return fixedCandidate(Fix{Kind: waitForNewPods, Change: l.change(nil, new(ptr.Deref(l.written.Limit, 0)))})
	}
	return nil
}

// waitForBoostEnd waits for the end of a VPA's start-up boost.
var waitForBoostEnd Kind = waitForBoostEndFix{}

type waitForBoostEndFix struct{}

func (waitForBoostEndFix) Describe(Advice) Text {
	return Text{Step: "Change nothing yet: this limit is a VPA's boost for the start-up, " +
		"which would multiply a new one too. Look again once the boost is over."}
}

// waitForResize waits for a pending in-place resize.
var waitForResize Kind = waitForResizeFix{}

type waitForResizeFix struct{}

func (waitForResizeFix) Describe(Advice) Text {
	return Text{Step: "Get its pending resize through: its spec has a higher limit already."}
}

// waitForNewPods waits for the pods of a template that has the fix already.
var waitForNewPods Kind = waitForNewPodsFix{}

type waitForNewPodsFix struct{}

func (waitForNewPodsFix) Describe(a Advice) Text {
	workload := a.Simulation.Before.Workload
	if c := workload.Next(setting.Change{}).Container(a.Change.Container); c != nil && c.Limit != nil {
		if vpa := workload.Policy.VPAOf(c); vpa != nil && vpa.SetsLimit {
			return Text{Step: fmt.Sprintf("VPA %s gives a new pod a limit of %s already. "+
				"Wait for it to update this one, or replace it.", vpa.Name, cpu.Format(*c.Limit))}
		}
	}
	source := "Its template"
	if workload.Template() == nil {
		source = "Its newest pod"
	}
	has := slicex.Map(a.Change.Containers(), func(r setting.Resources) string {
		return setting.Change{Resources: r}.Describe()
	})
	why := cmp.Or(WhyNoRollout(workload), whyOutdated(workload))
	return Text{Step: words.Sentences(source+" already has "+words.List(has)+".", why)}
}

// isWaiting reports whether the kind of fix only waits for a change that is under way already.
func isWaiting(k Kind) bool { return k == waitForNewPods || k == waitForResize || k == waitForBoostEnd }

// WhyNoRollout returns a sentence on why a new template does not reach all pods by itself, such as a paused rollout. It
// returns "" if the workload rolls the template out.
func WhyNoRollout(workload whatif.Workload) string {
	w := cmp.Or(workload.Facts, workload.TemplateOwner)
	switch {
	case workload.Object.Kind == "Job" || workload.Object.Kind == "CronJob":
		return "Only a new Job gets it."
	case w == nil || rollsOut(w):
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

// whyOutdated returns a sentence on why a pod lacks the settings of its template, or on what to do about that.
func whyOutdated(workload whatif.Workload) string {
	w := workload.Facts
	ofOtherRevision := func(p *snapshot.Pod) bool { return p.Revision() != workload.Own[0].Revision() }
	switch {
	case workload.AdmissionFailure != nil:
		return "Its new pods are refused by " + phrase.Refuser(workload.AdmissionFailure.Refusal) + "."
	case w != nil && w.Rollout.Overdue != nil:
		return "Its rollout is stuck: find out why the new pods do not become Ready."
	case slices.ContainsFunc(workload.Own, ofOtherRevision):
		return "Let the rollout finish."
	}
	return "Replace the pod. If the new one is the same, a webhook or a VPA changes it as it is created."
}
