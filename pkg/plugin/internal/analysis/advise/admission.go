package advise

import (
	"cmp"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// idea is a fix as it would be with no wall in its way.
type idea struct {
	Fix
	// span is nil if it has no figure that can give way.
	span *span
	// lastResort is tried only if no idea before it passes.
	lastResort bool
}

// span is the figures that would still help, in steps, and the change that each gives.
type span struct {
	least, wanted, step int64
	change              func(figure int64) setting.Change
}

func just(fix Fix) []idea { return []idea{{Fix: fix}} }

// sized is nil if the wanted figure would not help.
func sized(fix Fix, s span) []idea {
	if s.wanted < s.least {
		return nil
	}
	fix.Change, s.step = s.change(s.wanted), max(s.step, 1)
	return []idea{{Fix: fix, span: &s}}
}

// admitted cuts each idea down to what the cluster would take. If that leaves no lasting fix, the wall comes first.
func (a *Advisor) admitted(ideas []idea, scene whatif.Workload) (fixes []Fix) {
	var blocked *Fix
	lasts := func(fix Fix) bool { return fix.Kind != Resize && fix.Kind != Inspect }
	for _, i := range ideas {
		if i.lastResort && slices.ContainsFunc(fixes, lasts) {
			continue
		}
		if fix, passes := a.fit(i, scene); passes {
			fixes = append(fixes, fix)
		} else if lasts(fix) {
			blocked = cmp.Or(blocked, &fix)
		}
	}
	if blocked == nil || slices.ContainsFunc(fixes, lasts) {
		return fixes
	}
	wall := Fix{Kind: Blocked, Refusal: blocked.Refusal, Wanted: blocked}
	// Where pods are refused already, that finding has the command.
	if wall.Refusal.PolicyCanChange() && scene.AdmissionFailure == nil {
		wall.Kind, wall.Change.EndsRefusal = ChangePolicy, wall.Refusal
	}
	for i := range fixes {
		fixes[i].Also = true
	}
	return append([]Fix{wall}, fixes...)
}

// fit finds the largest figure that passes. If none does, the fix is the wanted one with its refusal.
func (a *Advisor) fit(i idea, scene whatif.Workload) (_ Fix, passes bool) {
	wall := a.refusal(scene, i.Change)
	if wall == nil || isAwaiting(i.Kind) {
		return i.Fix, true
	}
	if i.Refusal = wall; i.span == nil {
		return i.Fix, false
	}
	s := i.span
	// In steps: high is refused, and low is not or is below the least that helps.
	tooFew := (s.least - 1) / s.step
	low, high := tooFew, (s.wanted+s.step-1)/s.step
	for low+1 < high {
		middle := low + (high-low)/2
		if refusal := a.refusal(scene, s.change(middle*s.step)); refusal != nil {
			high, wall = middle, refusal
		} else {
			low = middle
		}
	}
	if low == tooFew {
		return i.Fix, false
	}
	figure := low * s.step
	if round := twoDigits(figure); s.step == 1 && round >= s.least && a.refusal(scene, s.change(round)) == nil {
		figure = round
	}
	i.Change, i.Refusal, i.AtNodeSize = s.change(figure), wall, false
	return i.Fix, true
}

// twoDigits rounds down: 1666 to 1600.
func twoDigits(figure int64) int64 {
	unit := int64(math.Pow(10, max(math.Floor(math.Log10(float64(figure)))-1, 0)))
	return figure / unit * unit
}

// refusal judges a change at the most pods that it has to work for.
func (a *Advisor) refusal(scene whatif.Workload, change setting.Change) *admission.Refusal {
	switch {
	case change.Max != nil:
		change.Replicas = change.Max
	case !change.EditsPods():
		return nil
	case scene.HPA != nil && change.InPlace == "":
		change.Replicas = new(max(scene.Replicas(), a.Cluster.HPA(scene.HPA).Decision.Desired))
	}
	// A VPA would fit a higher limit into a LimitRange by lowering the request, which helps nothing.
	if change.EditsPods() {
		scene.Policy.VPAs.LimitRanges = nil
	}
	return scene.Refusal(change)
}
